//! What ctx remembers of a project, read once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::{Request, Resolution, Supplies, resolve};
use crate::clients;
use crate::files::{LOCK, Project, to_source};
use crate::model::{Blob, Client, Code, Diagnostic, Diagnostics, Inventory, Kind, Place, Scope, Slot, limits};
use crate::state::{Ledger, Personal, Pin, PinKey, Record, Saved};

pub struct Snapshot {
    pub project: Project,
    /// `Shared` keeps to the committed files. `Personal` covers both worlds.
    pub scope: Scope,
    /// Those of the items that are looked at. Only a snapshot of all kinds can be planned.
    pub kinds: &'static [Kind],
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
    inventories: [OnceLock<Inventory>; Client::ALL.len()],
    supplies: OnceLock<Supplies>,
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
        let is_shared = |target| clients::surface_of(&project, target).is_some_and(|(_, it)| it.scope == Scope::Shared);
        if let Some(stray) = targets.find(|target| !is_shared(target)) {
            let message = format!("{LOCK} claims {}, which is not a client's file", project.name(stray));
            let problem = Diagnostic::error(Code::InvalidLock, message).in_file(LOCK);
            return Err(problem.with_help("remove that line: ctx writes and deletes only the clients' files").into());
        }
        let personal = if scope == Scope::Personal { Personal::open(&project)? } else { Personal::default() };
        let unignored = project.repository.is_none() && !project.global;
        let unignored = unignored.then(|| Personal::open(&project).ok()).flatten().unwrap_or_default().saved.ledger;
        let mut saved = personal.saved.clone();
        saved
            .ledger
            .rename(|target| Client::ALL.iter().find_map(|&it| clients::adapter(it).successor(&project, target)));
        let (kinds, stored_lock, lock_file, inventories) = (Kind::ALL, lock.clone(), (path, blob), Default::default());
        Ok(Self {
            project,
            scope,
            kinds,
            stored_lock,
            lock,
            lock_file,
            personal,
            unignored,
            saved,
            inventories,
            supplies: OnceLock::new(),
        })
    }

    /// One person's servers and toolboxes, which is all that the runtime needs. No source file is read for them.
    pub fn of_servers(project: Project) -> Result<Self, Diagnostics> {
        let session = project.machine.variable(clients::SESSION_PROFILE).filter(|_| !project.global);
        let session = session.map(|name| name.to_string_lossy().into_owned());
        let mut snapshot = Self { kinds: &[Kind::Server], ..Self::take(project, Scope::Personal)? };
        snapshot.saved.active_profile = session.or(snapshot.saved.active_profile);
        Ok(snapshot)
    }

    /// Fails with every problem that it can find. A project without a profile resolves as an empty one.
    pub fn resolve(&self, request: &Request) -> Result<Resolution<'_>, Diagnostics> {
        resolve::resolve(self, request)
    }

    pub fn is_personal(&self) -> bool {
        self.scope == Scope::Personal
    }

    /// Everything that `client` would load here, from any source.
    pub fn inventory(&self, client: Client) -> &Inventory {
        self.inventories[client as usize].get_or_init(|| resolve::personal_inventory(self, client))
    }

    /// The shared world has none.
    pub fn supplies(&self) -> &Supplies {
        self.supplies.get_or_init(|| if self.is_personal() { Supplies::of(&self.project) } else { Supplies::default() })
    }

    /// What ctx owns, in both ledgers.
    pub fn records(&self) -> impl Iterator<Item = (&Slot, &Record)> + Clone {
        self.lock.records.iter().chain(&self.saved.ledger.records)
    }

    pub fn record(&self, slot: &Slot) -> Option<&Record> {
        self.lock.records.get(slot).or_else(|| self.saved.ledger.records.get(slot))
    }

    pub fn place(&self, slot: &Slot) -> Place {
        Place { file: self.project.locate(&slot.target), address: slot.address.clone() }
    }

    pub fn pins(&self) -> BTreeMap<PinKey, Pin> {
        self.saved.ledger.pins.clone().into_iter().chain(self.lock.pins.clone()).collect()
    }
}
