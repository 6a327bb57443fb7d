//! The text of `ctx.lock`. Every line stands alone, so that git merges it well and a conflict can be read.
//!
//! ```text
//! version 1
//! pin https://example.com/presets.git COMMIT DIGEST ref=v2
//! .claude/agents/tester.md - agent tester DIGEST
//! .claude/settings.json /permissions/deny[] disable agent Explore DIGEST
//! .mcp.json /mcpServers created
//! .mcp.json /mcpServers/github server github DIGEST adopted
//! ```

mod read;
mod words;
mod write;

const VERSION: u64 = 1;
/// The address of a whole file.
const WHOLE: &str = "-";
