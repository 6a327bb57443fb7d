//! OpenCode sends each tool whole, and indents the instructions.

use super::Probe;
use crate::clients::probe::{Driver, Price, Pricing, chat};
use crate::model::{Offer, Server};

const INSTRUCTIONS_FRAME: usize = 75;
/// Each schema is closed, which those that are closed already do not pay for.
const CLOSING: &str = r#","additionalProperties":false"#;

impl Pricing for Probe {
    fn price(&self, server: &Server, offer: &Offer, _: bool) -> Price {
        let instructions =
            offer.instruction_bytes(INSTRUCTIONS_FRAME + server.name.len()) + 4 * offer.instructions.len();
        let mut price =
            Price::of_whole_tools(offer, chat::TOOL_FRAME + self.tool_prefix(&server.name).len(), instructions);
        for (bytes, _) in price.tools.iter_mut().zip(&offer.tools).filter(|(_, tool)| !tool.is_closed) {
            *bytes += CLOSING.len();
        }
        price
    }
}
