//! Starts a real client in a sandbox, and reports what its model is shown.
//!
//! ```ignore
//! let seen = Claude::new(&sandbox).cwd("sub").env("TOKEN", "x").call("mcp__db__ping", json!({})).run();
//! let seen = Codex::new(&sandbox).trusted().through("ctx run codex --").run();
//! ```
#![allow(dead_code, unused_imports, reason = "each test uses its own part")]

mod administrator;
mod claude;
mod codex;
mod launch;
mod network;
mod servers;
mod tmux;
mod web;

pub use crate::support::plugins::{install_claude_plugin, install_codex_plugin};
pub use administrator::Administrator;
pub use claude::Claude;
pub use codex::Codex;
pub use launch::Seen;
pub use network::seal;
pub use servers::{HttpServer, Launched, launches, tiny_mcp};
pub use tmux::Tmux;
