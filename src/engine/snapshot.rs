//! What ctx remembers of a project, read once.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::Supplies;
use super::census::Census;
use super::inventory::Inherited;
use crate::clients;
use crate::files::{LOCK, Project, to_source};
use crate::model::{Blob, Client, Diagnostic, Diagnostics, Scope, limits};
use crate::state::{Ledger, Personal, Saved};

pub struct Snapshot {
    pub project: Project,
    /// `Shared` keeps to the committed files. `Personal` covers both worlds.
    pub scope: Scope,
    pub lock: Ledger,
    /// As it is on disk.
    pub(super) stored_lock: Ledger,
    /// Where `ctx.lock` really is, and its content.
    pub(super) lock_file: (PathBuf, Option<Blob>),
    /// As it is on disk.
    pub personal: Personal,
    /// The person's own entries outside a repository, where no `info/exclude` tells them from the team's.
    pub(super) unignored: Ledger,
    /// The person's choices as they are to be: change the active profile or the approvals here, then resolve.
    pub saved: Saved,
    /// Kept, so that a front end can resolve again and again without looking at the home each time.
    pub(super) inherited: [OnceLock<Inherited>; Client::ALL.len()],
    pub(super) census: [OnceLock<Census>; Client::ALL.len()],
    supplies: OnceLock<Arc<Supplies>>,
}

impl Snapshot {
    pub fn take(project: Project, scope: Scope) -> Result<Self, Diagnostics> {
        // The global profile has no committed side.
        let scope = if project.global { Scope::Personal } else { scope };
        let (path, blob) = project.tree().read(LOCK, limits::FILE_BYTES)?;
        let lock = match blob.clone() {
            Some(blob) => Ledger::from_lock(&to_source(blob, &path, LOCK)?)?,
            None => Ledger::default(),
        };
        let mut targets = lock.records.keys().map(|slot| &slot.target).chain(lock.scaffolding.keys());
        if let Some(stray) = targets.find(|target| clients::owner_of(&project, target).is_none()) {
            let message = format!("{LOCK} claims {}, which is not a client's file", project.name(stray));
            let problem = Diagnostic::error("invalid_lock", message).in_file(LOCK);
            return Err(problem.with_help("remove that line: ctx writes and deletes only the clients' files").into());
        }
        let personal = if scope == Scope::Personal { Personal::open(&project)? } else { Personal::default() };
        let unignored = project.repository.is_none() && !project.global;
        let unignored = unignored.then(|| Personal::open(&project).ok()).flatten().unwrap_or_default().saved.ledger;
        let mut saved = personal.saved.clone();
        saved
            .ledger
            .rename(|target| Client::ALL.iter().find_map(|&it| clients::adapter(it).successor(&project, target)));
        let (inherited, census) = Default::default();
        Ok(Self {
            project,
            scope,
            stored_lock: lock.clone(),
            lock,
            lock_file: (path, blob),
            personal,
            unignored,
            saved,
            inherited,
            census,
            supplies: OnceLock::new(),
        })
    }

    /// The shared world has none.
    pub fn supplies(&self) -> &Arc<Supplies> {
        self.supplies.get_or_init(|| {
            Arc::new(if self.is_personal() { Supplies::of(&self.project) } else { Supplies::default() })
        })
    }

    pub fn is_personal(&self) -> bool {
        self.scope == Scope::Personal
    }
}
