//! What a running server offers, and what that costs in one client.

use serde::{Deserialize, Serialize};

/// Only names and sizes, so that it can be stored whatever the server says. Sizes are those in JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Offer {
    pub tools: Vec<OfferedTool>,
    /// The bytes of each line of its instructions.
    pub instructions: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OfferedTool {
    pub name: String,
    pub description_bytes: usize,
    pub schema_bytes: usize,
    /// Whether its schema says what holds for other properties.
    pub is_closed: bool,
}

impl Offer {
    /// The instructions, with `frame` bytes around them if there are any.
    pub fn instruction_bytes(&self, frame: usize) -> usize {
        self.instructions.iter().map(|line| line + r"\n".len()).reduce(|a, b| a + b).map_or(0, |bytes| bytes + frame)
    }
}

/// The size of `text` inside a JSON string.
pub fn escaped_len(text: &str) -> usize {
    serde_json::Value::from(text).to_string().len() - 2
}

/// An item's cost, where it follows from a measurement.
#[derive(Clone, Debug, Default)]
pub struct Measured {
    /// With the tools that the client's files let through now.
    pub tokens_now: u32,
    pub tools: Vec<ToolShare>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct ToolShare {
    pub name: String,
    /// What it adds unless it is denied.
    pub tokens: u32,
    /// Whether the profile or the client's settings deny it.
    pub denied: bool,
}
