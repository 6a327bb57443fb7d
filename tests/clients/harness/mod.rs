//! Starts a real client in a sandbox, and reports what its model is shown.
//!
//! ```ignore
//! let seen = Claude::new(&sandbox).cwd("sub").env("TOKEN", "x").call("mcp__db__ping", json!({})).run();
//! let seen = Codex::new(&sandbox).trusted().through("ctx run codex --").run();
//! let seen = Launch::of(client, &sandbox).trusted().shell("ls").edit("a.txt", "old", "new").agent("critic").run();
//! ```
#![allow(dead_code, unused_imports, reason = "each test uses its own part")]

mod administrator;

mod launch;
mod network;
mod servers;
mod tmux;
mod web;

pub use crate::support::plugins::{install_claude_plugin, install_codex_plugin};
pub use administrator::Administrator;
pub use ctx::clients::probe::{Call, Seen};
pub use launch::{COPILOT_CACHE, Claude, Codex, Copilot, Gemini, Launch, OpenCode};
pub use network::seal;
pub use servers::{HttpServer, Launched, launches, tiny_mcp};
pub use tmux::Tmux;
