//! Where Codex keeps the user's own files.

use std::path::PathBuf;

use crate::files::Machine;

#[derive(Clone, Debug)]
pub struct Home {
    /// `~/.codex`.
    pub dir: PathBuf,
}

impl Home {
    pub fn of(machine: &Machine) -> Self {
        Self { dir: machine.folder("CODEX_HOME", ".codex") }
    }
}
