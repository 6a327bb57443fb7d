//! Where Claude Code keeps the user's own files.

use std::path::PathBuf;

use crate::files::{Machine, Project, Repository, slashed};

const RELOCATION: &str = "CLAUDE_CONFIG_DIR";

#[derive(Clone, Debug)]
pub struct Home {
    /// `~/.claude`.
    pub dir: PathBuf,
    /// `~/.claude.json`, which holds the user's servers and a table for each project.
    pub state_file: PathBuf,
}

impl Home {
    pub fn folder(machine: &Machine) -> PathBuf {
        machine.folder(RELOCATION, ".claude")
    }

    pub fn of(machine: &Machine) -> Self {
        let dir = Self::folder(machine);
        let legacy = dir.join(".config.json");
        let beside = if machine.variable(RELOCATION).is_some() { &dir } else { &machine.home };
        Self { state_file: if legacy.exists() { legacy } else { beside.join(".claude.json") }, dir }
    }
}

/// The project's key under `projects` in the state file. Subfolders and worktrees share it.
pub fn project_key(project: &Project) -> String {
    // To Claude Code, a home that is a repository is one like any other.
    let repository = project.repository.clone().or_else(|| Repository::find(&project.root));
    slashed(repository.as_ref().map_or(&project.root, Repository::origin))
}
