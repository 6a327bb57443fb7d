//! The text of `ctx.lock`. Every line stands alone, so that git merges it well and a conflict can be read.
//!
//! ```text
//! version 2
//! pin https://example.com/presets.git COMMIT DIGEST ref=v2
//! .claude/agents/tester.md - agent tester DIGEST
//! .claude/settings.json /permissions/deny[] disable agent Explore DIGEST borrowed
//! .claude/skills/pdf/SKILL.md - skill pdf DIGEST at=shared/skills/pdf/SKILL.md
//! .mcp.json /mcpServers created
//! .mcp.json /mcpServers/github server github DIGEST adopted
//! ```

mod read;
mod words;
mod write;

pub use read::has_conflict_markers;

/// Version 1 has neither `borrowed` nor `at=`.
const VERSION: u64 = 2;
/// The address of a whole file.
const WHOLE: &str = "-";
