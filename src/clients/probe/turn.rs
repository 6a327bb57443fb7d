//! What is asked of a client in one turn.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

/// What an agent is told to do.
pub const ERRAND: &str = "Say ok.";

#[derive(Clone, Debug)]
pub struct Turn {
    pub prompt: String,
    /// What the model does, in order.
    pub calls: Vec<Call>,
    /// Whether to answer the client's default questions about the calls with yes. A denial still holds.
    pub allows_calls: bool,
    /// The project to trust for this run alone.
    pub trusted: Option<PathBuf>,
    /// More of the client's own arguments.
    pub args: Vec<String>,
    /// Names that servers are known to have, since a tool's name does not always show where its server's ends.
    pub servers: Vec<String>,
    /// What the user answers to a server's question, in a client that can pass one on without a terminal.
    pub user_answer: Value,
    /// Whether the client writes its session log, where that can be chosen.
    pub keeps_log: bool,
    /// How long the client may take.
    pub patience: Duration,
}

impl Default for Turn {
    fn default() -> Self {
        Self {
            prompt: "hi".to_owned(),
            calls: Vec::new(),
            allows_calls: true,
            trusted: None,
            args: Vec::new(),
            servers: Vec::new(),
            user_answer: json!({ "action": "decline" }),
            keeps_log: false,
            patience: Duration::from_secs(120),
        }
    }
}

/// Something that the model does, in words that suit every client. Paths start where the client does.
#[derive(Clone, Debug)]
pub enum Call {
    Shell(String),
    Read(PathBuf),
    /// Creates a file. Copilot refuses one that exists.
    Write {
        path: PathBuf,
        text: String,
    },
    /// Replaces the line `old`.
    Edit {
        path: PathBuf,
        old: String,
        new: String,
    },
    Tool {
        server: String,
        tool: String,
        arguments: Value,
    },
    /// Sends an agent on the [`ERRAND`], and waits for it.
    Agent(String),
    Skill(String),
    /// Any tool, by the name that the model sees.
    Native(String, Value),
}
