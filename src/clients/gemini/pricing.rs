//! Gemini CLI sends each tool whole, and gives it one more parameter.

use super::Probe;
use crate::clients::probe::{Driver, Price, Pricing};
use crate::model::{Offer, Server};

/// `wait_for_previous`, with its description.
const ADDED_PARAMETER: usize = 267;
const INSTRUCTIONS_FRAME: usize = 210;

impl Pricing for Probe {
    fn price(&self, server: &Server, offer: &Offer, _: bool) -> Price {
        let frame = r#"{"name":"","description":"","parametersJsonSchema":},"#.len() + ADDED_PARAMETER;
        let instructions = offer.instruction_bytes(INSTRUCTIONS_FRAME + server.name.len());
        Price::of_whole_tools(offer, frame + self.tool_prefix(&server.name).len(), instructions)
    }

    fn plugin_root_variable(&self) -> Option<&'static str> {
        Some("extensionPath")
    }
}
