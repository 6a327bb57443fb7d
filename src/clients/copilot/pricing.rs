//! Copilot sends each tool whole, and no instructions but those of a few servers of its own.

use super::Probe;
use crate::clients::probe::{Driver, Price, Pricing, chat};
use crate::model::{Offer, Server};

impl Pricing for Probe {
    fn price(&self, server: &Server, offer: &Offer, _: bool) -> Price {
        Price::of_whole_tools(offer, chat::TOOL_FRAME + self.tool_prefix(&server.name).len(), 0)
    }

    fn plugin_root_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PLUGIN_ROOT")
    }
}
