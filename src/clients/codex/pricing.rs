//! Codex defers a server's tools altogether: it sends one line, with the first of the instructions.

use super::Probe;
use crate::clients::probe::{Price, Pricing};
use crate::model::{Offer, Server};

/// Codex cuts the line here.
const SUMMARY_BYTES: usize = 250;

impl Pricing for Probe {
    fn price(&self, server: &Server, offer: &Offer, _: bool) -> Price {
        let summary = offer.instructions.first().map_or(0, |&line| ": ".len() + line.min(SUMMARY_BYTES));
        Price { base: r"- mcp__\n".len() + server.name.len() + summary, tools: vec![0; offer.tools.len()] }
    }
}
