//! What an item adds to Claude Code's first request. `docs/tokens.md` gives the method and its error.

use crate::clients::Costs;
use crate::clients::finder::tokens;
use crate::document::markdown;

pub const COSTS: Costs = Costs { server, memory, conditional_memory: |_, _| 0, agent, skill };

/// Only a running server knows its tools, so it is taken to have this many, with names of this length.
const TOOLS: usize = 12;
const TOOL_NAME: usize = 16;
/// The line that names a memory file, with a path of the usual length.
const MEMORY_HEADER: usize = 115;
/// Claude cuts a skill's description here.
const DESCRIPTION_CHARS: usize = 1536;
/// The most that all skills together cost, with the default model.
pub const SKILL_LISTING: u32 = 7500;

/// Schemas are deferred: each tool costs one line with its name.
pub fn server(name: &str) -> u32 {
    tokens(TOOLS * ("mcp____\n".len() + name.len() + TOOL_NAME))
}

/// Front matter and comments are not sent, and neither is a file that holds nothing else.
pub fn memory(text: &str) -> u32 {
    match markdown::visible(text).trim().len() {
        0 => 0,
        bytes => tokens(MEMORY_HEADER + bytes),
    }
}

pub fn agent(name: &str, description: &str) -> u32 {
    tokens("- :  (Tools: All tools)\n".len() + name.len() + description.len())
}

pub fn skill(name: &str, description: &str) -> u32 {
    let listed = description.char_indices().nth(DESCRIPTION_CHARS).map_or(description.len(), |(at, _)| at);
    tokens("- : \n".len() + name.len() + listed)
}
