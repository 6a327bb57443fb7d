//! What an item adds to Codex's first request. `docs/tokens.md` gives the method and its error.

use crate::clients::Costs;
use crate::clients::common::copies::pointer;
use crate::clients::finder::tokens;

pub const COSTS: Costs =
    Costs { server, memory, conditional_memory: |name, when| memory(&pointer(name, when)), agent, skill };

/// Tools are deferred: a server costs one line, however many it has.
pub fn server(name: &str) -> u32 {
    tokens("- mcp__\n".len() + name.len())
}

pub fn memory(text: &str) -> u32 {
    tokens(text.len())
}

pub fn agent(name: &str, description: &str) -> u32 {
    tokens(": {\n\n}\n".len() + name.len() + description.len())
}

/// The default model is shown a skill's name and path, but no description.
pub fn skill(name: &str, _description: &str) -> u32 {
    tokens("- : (file: r1//SKILL.md)\n".len() + 2 * name.len())
}
