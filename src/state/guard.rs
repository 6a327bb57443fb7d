//! The rules that an apply leaves for `ctx guard`: a small file for each project and client, so that a call reads no more.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Ledger;
use super::folder::identity;
use crate::files::{self, Machine, Project};
use crate::model::{Client, Permission, Subject, Target, limits};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct GuardRules {
    version: u32,
    pub rules: Vec<GuardRule>,
}

#[derive(Serialize, Deserialize)]
pub struct GuardRule {
    pub permission: Permission,
    /// The client has it too, and so sees to the calls that show plainly what they do.
    pub is_native: bool,
}

impl GuardRules {
    pub fn new(rules: Vec<GuardRule>) -> Self {
        Self { version: VERSION, rules }
    }

    /// What the entries of the guard are about.
    pub fn subject() -> Subject {
        Subject::setting("guard")
    }

    /// `root` is a project's, or nothing for the global profile. The name survives a move of the project.
    pub fn file(machine: &Machine, root: Option<&Path>, client: Client) -> PathBuf {
        let owner = root.map_or("global".to_owned(), |root| identity(root).to_string());
        folder(machine).join(format!("{owner}-{client}.json"))
    }

    pub fn read(machine: &Machine, root: Option<&Path>, client: Client) -> Result<Option<Self>, String> {
        let path = Self::file(machine, root, client);
        let name = machine.display(&path);
        let Some(blob) = files::read(&path, &name, limits::FILE_BYTES).map_err(|it| it.message.clone())? else {
            return Ok(None);
        };
        let rules = serde_json::from_slice::<Self>(&blob.bytes).ok().filter(|it| it.version <= VERSION);
        rules.map(Some).ok_or_else(|| format!("{name} is damaged, or from a newer ctx"))
    }
}

/// One entry in a user's settings starts the guard for all projects. These are the records of `own` that others need.
pub(super) fn held_by_other_projects(project: &Project, own: &Ledger) -> Option<Ledger> {
    let (folder, subject) = (folder(&project.machine), GuardRules::subject());
    let records = own.records.iter().filter(|(_, record)| record.subject == subject);
    let (rules, entries): (Vec<_>, Vec<_>) = records
        .filter(|(slot, _)| matches!(slot.target, Target::User(_)))
        .partition(|(slot, _)| project.locate(&slot.target).starts_with(&folder));
    let mut files =
        entries.first().and_then(|_| folder.read_dir().ok())?.flatten().map(|entry| Target::User(entry.path()));
    let records = entries.into_iter().map(|(slot, record)| (slot.clone(), record.clone())).collect();
    files.any(|file| rules.iter().all(|(slot, _)| slot.target != file)).then(|| Ledger { records, ..Ledger::default() })
}

fn folder(machine: &Machine) -> PathBuf {
    machine.state_dir().join("guard")
}
