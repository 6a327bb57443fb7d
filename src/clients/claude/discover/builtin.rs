//! What Claude Code 2.1.358 brings along: each name, what it is for, and the bytes of its line in the request.

use crate::clients::finder::{Finder, tokens};
use crate::model::{Found, Kind, Origin};

type Builtin = (&'static str, &'static str, usize);

pub const AGENTS: &[Builtin] = &[
    ("claude", "Takes any task", 135),
    ("Explore", "Searches many files, read-only", 540),
    ("general-purpose", "Researches and carries out longer tasks", 320),
    ("Plan", "Designs an implementation", 375),
    ("statusline-setup", "Configures the status line", 113),
];

/// Offered in the terminal, but not under `claude -p`.
pub const INTERACTIVE_AGENTS: &[Builtin] = &[("claude-code-guide", "Answers questions about Claude Code", 900)];

pub const SKILLS: &[Builtin] = &[
    ("claude-api", "Reference for the Claude API", 1200),
    ("code-review", "Reviews a change for bugs", 1080),
    ("dataviz", "Draws charts", 1450),
    ("fewer-permission-prompts", "Allows common read-only commands", 190),
    ("init", "Writes a first CLAUDE.md", 68),
    ("keybindings-help", "Changes keyboard shortcuts", 250),
    ("loop", "Repeats a prompt at intervals", 350),
    ("plugin-authoring", "Changes Claude's own interface", 270),
    ("run", "Starts the project's app", 370),
    ("security-review", "Reviews a branch for security faults", 92),
    ("simplify", "Tidies changed code", 192),
    ("update-config", "Edits Claude's settings", 710),
    ("workflow-authoring", "Reference for workflow scripts", 255),
];

/// The one skill that `disableBundledSkills` leaves.
pub const UNBUNDLED_SKILL: &str = "plugin-authoring";

pub fn items<'a>(finder: &'a Finder, kind: Kind, table: &'a [Builtin]) -> impl Iterator<Item = Found> {
    table.iter().filter(|_| finder.is_personal()).map(move |&(name, description, bytes)| Found {
        description: description.to_owned(),
        tokens: tokens(bytes),
        ..finder.item(kind, name, Origin::Builtin)
    })
}
