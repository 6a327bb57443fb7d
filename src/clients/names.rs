//! The clients' names. `model` includes this file, so that any module can pass a client on while none names one.

use super::item::words;

words! {
    /// A coding agent that ctx configures.
    Client { Claude, Codex, Gemini, OpenCode, Copilot, Cursor }
}

impl Client {
    /// What a profile without a `clients` line means. It never changes, so that an upgrade adds no file to a project.
    pub const DEFAULT: [Self; 2] = [Self::Claude, Self::Codex];

    /// The client that `ctx apply` has a trust flag of its own for, and that flag.
    pub const OWN_TRUST_FLAG: (Self, &str) = (Self::Codex, "trust-codex");

    /// The product's name, for sentences.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
            Self::Copilot => "Copilot",
            Self::Cursor => "Cursor",
        }
    }

    /// The program that starts it in a terminal.
    pub fn program(self) -> &'static str {
        if self == Self::Cursor { "agent" } else { self.into() }
    }

    /// What people call it by habit.
    pub fn synonyms(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["claude-code", "anthropic"],
            Self::Codex => &["codex-cli", "openai"],
            Self::Gemini => &["gemini-cli", "geminicli", "google"],
            Self::OpenCode => &["open-code"],
            Self::Copilot => &["copilot-cli", "github-copilot", "github", "vscode"],
            Self::Cursor => &["cursor-agent", "cursor-cli"],
        }
    }

    /// The flag of `ctx apply` that marks the project as trusted in it, without its dashes.
    pub fn trust_flag(self) -> &'static str {
        if self == Self::OWN_TRUST_FLAG.0 { Self::OWN_TRUST_FLAG.1 } else { "trust" }
    }
}
