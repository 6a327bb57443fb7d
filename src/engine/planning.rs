//! From a resolution to a plan, and from a plan to the disk.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::observe::{Folders, observe};
use super::portability::unportable;
use super::{Request, Resolution, Snapshot};
use crate::apply::{Batch, Session};
use crate::clients::adapter;
use crate::files::{LOCK, map_in_parallel, side_by_side};
use crate::model::{
    Address, Blob, Content, Diagnostic, Diagnostics, Entry, Result, Scope, Slot, Subject, Target, Write,
};
use crate::plan::{Action, Change, Goal, Observed, Plan, Planner};
use crate::state::Saved;

/// What is wanted in one file.
#[derive(Default)]
struct Wanted<'a> {
    entries: Vec<(Scope, &'a Entry)>,
    is_document: bool,
}

impl Wanted<'_> {
    /// Most copies are as wanted, and need not be held twice.
    fn share_bytes(&self, mut file: Observed) -> Box<Observed> {
        if let ([(_, Entry { content: Content::File(wanted), .. })], Some(actual)) = (&self.entries[..], &mut file.blob)
            && wanted.bytes == actual.bytes
        {
            actual.bytes = Arc::clone(&wanted.bytes);
        }
        Box::new(file)
    }
}

/// The documents that have been read already.
type Read<'a> = HashMap<&'a Target, Result<Box<Observed>>>;

impl Snapshot {
    /// Resolves and plans in one go, which lets the documents that ctx writes in be parsed in the meantime.
    pub fn plan(&self, request: &Request, goal: Goal, force: bool) -> Result<(Resolution<'_>, Plan), Diagnostics> {
        let documents = || -> Read {
            let targets = self.owned_files().into_iter().filter(|(_, it)| it.is_document).map(|(target, _)| target);
            targets.map(|target| (target, observe(&self.project, target, true).map(Box::new))).collect()
        };
        let resolve = || match goal {
            Goal::Converge => self.resolve(request).and_then(|it| Ok(it.require_profile()?)),
            Goal::Destroy | Goal::Release => Ok(self.resolve_to_leave(request)),
        };
        let (resolution, read) = side_by_side(self.lock.records.len(), resolve, documents);
        let resolution = resolution?;
        let plan = resolution.plan_from(read, goal, force)?;
        Ok((resolution, plan))
    }

    fn owned_files(&self) -> BTreeMap<&Target, Wanted<'_>> {
        let mut files: BTreeMap<_, Wanted> = BTreeMap::new();
        for slot in self.lock.records.keys().chain(self.saved.ledger.records.keys()) {
            files.entry(&slot.target).or_default().is_document |= slot.address != Address::File;
        }
        files
    }
}

impl Resolution<'_> {
    /// Compares the entries with the files. With `force` the profile wins every conflict.
    pub fn plan(&self, goal: Goal, force: bool) -> Result<Plan, Diagnostics> {
        self.plan_from(Read::new(), goal, force)
    }

    fn plan_from(&self, read: Read, goal: Goal, force: bool) -> Result<Plan, Diagnostics> {
        let (snapshot, sources) = (self.snapshot, Self::source_paths(&self.sources));
        let mut diagnostics = Diagnostics::default();
        let mut wanted: Vec<_> = self.wanted(goal).into_iter().collect();
        diagnostics.extend(unportable(wanted.iter().filter_map(|(_, it)| Some(it.entries.first()?.1))));
        diagnostics.check()?;
        let observed = self.observe(&wanted, read).filter_map(|result| diagnostics.keep(result));
        let observed: Vec<_> = observed.collect();
        diagnostics.check()?;
        let mut seen = HashMap::new();
        let mut jobs = Vec::new();
        for (file, (_, wanted)) in observed.iter().zip(&mut wanted) {
            // A client that reads a source, or another client's copy, through a link needs no copy of its own.
            wanted.entries.retain(|(_, it)| {
                it.copy_of.is_none() || it.copy_of.as_deref() != sources.get(file.path.as_path()).copied()
            });
            diagnostics.extend(self.reasons_to_discard(file, wanted));
            let is_first = diagnostics.keep(self.claim(file, wanted, &mut seen)).unwrap_or(false);
            jobs.extend(is_first.then_some((file, &*wanted)));
        }
        let (shared, personal, others) = (&snapshot.lock, &snapshot.saved.ledger, &snapshot.personal.others);
        let planner = Planner { goal, force, shared, personal, others, sources: &sources };
        let parts = map_in_parallel(&jobs, |(file, wanted)| planner.plan(file, &wanted.entries));
        let mut plan: Plan = parts.into_iter().filter_map(|part| diagnostics.keep(part)).collect();
        let mut folders = Folders::default();
        for folder in plan.writes.iter().filter(|write| write.before.is_none()).filter_map(|write| write.path.parent())
        {
            diagnostics.keep(folders.check(&snapshot.project, folder));
        }
        diagnostics.keep(self.add_own_files(&mut plan, goal));
        diagnostics.check().map(|()| plan)
    }

    /// Each of the `wanted` files, in order.
    fn observe(&self, wanted: &[(&Target, Wanted)], mut read: Read) -> impl Iterator<Item = Result<Box<Observed>>> {
        let fresh = map_in_parallel(wanted, |(target, it)| {
            let observe = || observe(&self.snapshot.project, target, it.is_document).map(|file| it.share_bytes(file));
            (!read.contains_key(target)).then(observe)
        });
        wanted.iter().zip(fresh).filter_map(move |((target, _), fresh)| fresh.or_else(|| read.remove(*target)))
    }

    fn wanted(&self, goal: Goal) -> BTreeMap<&Target, Wanted<'_>> {
        let mut files = self.snapshot.owned_files();
        let worlds = [(Scope::Shared, &self.shared_entries), (Scope::Personal, &self.personal_entries)];
        for (scope, rendered) in worlds.into_iter().filter(|_| goal == Goal::Converge) {
            for entry in rendered.entries.values().filter(|entry| !rendered.inherited.contains(&entry.slot)) {
                let file = files.entry(&entry.slot.target).or_default();
                file.entries.push((scope, entry));
                file.is_document |= entry.slot.address != Address::File;
            }
        }

        files
    }

    /// An entry in a file that the client discards would be a dead setting, unless an entry mends the file.
    fn reasons_to_discard(&self, file: &Observed, wanted: &Wanted) -> Vec<Diagnostic> {
        let (Some(client), Some(document), false) = (file.client, &file.document, wanted.entries.is_empty()) else {
            return Vec::new();
        };
        let faults = adapter(client).faults(&self.snapshot.project, &file.target, document).into_iter();
        let is_mended = |path: &[String]| wanted.entries.iter().any(|(_, entry)| entry.slot.address.path() == path);
        faults.filter(|(path, _)| !is_mended(path)).map(|(_, problem)| problem).collect()
    }

    /// Whether `file` is the first to lead to its real place. Links can make two outputs one file.
    fn claim<'a>(
        &self,
        file: &'a Observed,
        wanted: &Wanted,
        seen: &mut HashMap<&'a Path, (&'a str, Option<String>)>,
    ) -> Result<bool> {
        let is_protected = ["CLAUDE.md", "AGENTS.md", "ctx.kdl", LOCK]
            .iter()
            .any(|it| file.path.ends_with(it) && !file.name.ends_with(it));
        let source =
            wanted.entries.first().and_then(|(_, entry)| entry.copy_of.clone()).filter(|_| !wanted.is_document);
        let other = match seen.get(file.path.as_path()) {
            _ if is_protected => self.snapshot.project.display(&file.path),
            Some((_, first)) if !wanted.is_document && (source.is_none() || source == *first) => return Ok(false),
            Some((first, _)) => (*first).to_owned(),
            None => return Ok(seen.insert(&file.path, (&file.name, source)).is_none()),
        };
        let message = format!("a link makes {} and {other} the same file, which cannot be both", file.name);
        Err(Diagnostic::error("same_file", message).in_file(&file.name).with_help("remove the link"))
    }

    /// Adds the edited profiles and sources, which are written first, and the lock, which is written last.
    fn add_own_files(&self, plan: &mut Plan, goal: Goal) -> Result<()> {
        let project = &self.snapshot.project;
        plan.writes.splice(..0, self.rewrites.iter().cloned());
        for draft in self.drafts.iter().filter(|draft| draft.is_changed()) {
            let after =
                Blob { bytes: draft.text.clone().into_bytes().into(), ..draft.before.clone().unwrap_or(Blob::new([])) };
            let path = project.tree().resolve(draft.file)?;
            plan.writes
                .insert(0, Write::whole(Target::Project(draft.file.into()), path, draft.before.clone(), Some(after)));
        }
        if goal == Goal::Converge {
            plan.shared.pins.clone_from(&self.program.shared_pins);
            plan.personal.pins.clone_from(&self.program.personal_pins);
            plan.rules = self.personal.as_ref().map(|_| self.disabling_rules()).unwrap_or_default();
        }
        let (path, before) = self.snapshot.lock_file.clone();
        let text = (plan.shared != Default::default()).then(|| plan.shared.to_lock());
        // Editors add marks and white space that mean nothing.
        let lines = |text: &str| {
            Vec::from_iter(text.trim_start_matches('\u{feff}').trim_end().lines().map(|it| it.trim_end().to_owned()))
        };
        if before.as_ref().map(|old| lines(old.text().unwrap_or_default())) == text.as_deref().map(lines) {
            return Ok(());
        }
        let after =
            text.map(|text| Blob::new(before.as_ref().map_or(text.clone(), |old| old.with_same_line_ends(&text))));
        if !plan.changes.iter().any(|change| change.scope == Scope::Shared) {
            plan.changes.insert(0, lock_change(before.is_some(), after.is_some()));
        }
        plan.writes.push(Write::whole(Target::Project(LOCK.into()), path, before, after));
        Ok(())
    }

    /// What the person's state is to become, if that differs from what it is.
    pub fn saved_after(&self, plan: &Plan) -> Option<Saved> {
        let saved =
            Saved { ledger: plan.personal.clone(), applied_rules: plan.rules.clone(), ..self.snapshot.saved.clone() };
        (self.snapshot.is_personal() && saved != self.snapshot.personal.saved).then_some(saved)
    }

    /// Writes `plan`, whole or not at all. `session` must have begun before the snapshot was taken.
    pub fn commit(&self, session: &Session, plan: Plan) -> Result<()> {
        let saved = self.saved_after(&plan);
        if plan.writes.is_empty() && saved.is_none() {
            return Ok(());
        }
        let mut summary: Vec<_> =
            plan.changes.iter().map(|it| format!("{} {} in {}", it.action, it.subject, it.file)).collect();
        summary.dedup();
        session.commit(Batch { writes: plan.writes, saved, summary })
    }
}

/// The lock can be behind while no entry is: after a merge, or when a pin moves.
fn lock_change(existed: bool, remains: bool) -> Change {
    Change {
        action: if !existed {
            Action::Create
        } else if remains {
            Action::Update
        } else {
            Action::Delete
        },
        scope: Scope::Shared,
        slot: Slot { target: Target::Project(LOCK.into()), address: Address::File },
        file: LOCK.to_owned(),
        subject: Subject::setting("lock"),
        client: None,
        asked_by: None,
        copy_of: None,
        position: None,
        owned: true,
        before: None,
        after: None,
    }
}
