//! From a resolution to a plan, and from a plan to the disk.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::claims::{Claim, Claims};
use super::lines::Lines;
use super::observe::{Folders, observe};
use super::portability::unportable;
use super::{Request, Resolution, Snapshot};
use crate::apply::{Batch, Session};
use crate::clients::adapter;
use crate::files::map_in_parallel;
use crate::model::{Address, Diagnostic, Diagnostics, Entry, Result, Scope, Slot, Target};
use crate::plan::{Goal, Guard, Observed, Part, Plan, Planner, is_relinked};
use crate::state::Saved;

/// A file in which something is wanted or owned.
struct Output<'a> {
    target: &'a Target,
    entries: Vec<(Scope, &'a Entry)>,
    is_document: bool,
}

/// The documents that have been read already.
type Read<'a> = HashMap<&'a Target, Result<Observed>>;

impl Snapshot {
    /// Resolves and plans in one go, which lets the documents that ctx writes in be parsed in the meantime.
    pub fn plan(&self, request: &Request, goal: Goal, force: bool) -> Result<(Resolution<'_>, Plan), Diagnostics> {
        let documents = || {
            let mut read = Read::default();
            for Slot { target, .. } in self.owned_slots().filter(|slot| slot.address != Address::File) {
                read.entry(target).or_insert_with(|| observe(&self.project, target, true));
            }
            read
        };
        let resolve = || match goal {
            Goal::Converge => self.resolve(request).and_then(|it| Ok(it.require_profile()?)),
            Goal::Destroy | Goal::Release => self.resolve_to_leave(request, goal == Goal::Destroy),
        };
        let (resolution, read) = (resolve()?, documents());
        let plan = resolution.plan_from(&read, goal, force)?;
        Ok((resolution, plan))
    }

    pub(super) fn owned_slots(&self) -> impl Iterator<Item = &Slot> {
        self.lock.records.keys().chain(self.saved.ledger.records.keys())
    }
}

impl Resolution<'_> {
    /// Compares the entries with the files. With `force` the profile wins every conflict.
    pub fn plan(&self, goal: Goal, force: bool) -> Result<Plan, Diagnostics> {
        self.plan_from(&Read::default(), goal, force)
    }

    fn plan_from(&self, read: &Read, goal: Goal, force: bool) -> Result<Plan, Diagnostics> {
        let (snapshot, project) = (self.snapshot, &self.snapshot.project);
        let (outputs, sources) = (self.outputs(goal), self.sources.paths());
        let (shared, personal, others) = (&snapshot.lock, &snapshot.saved.ledger, &snapshot.personal.others);
        let (guard, lines) = (&Guard { others, sources }, Lines::of(&self.program));
        let is_named = &|scope, entry: &Entry| lines.names(project, scope, entry);
        let planner = Planner { goal, force, shared, personal, guard, is_named, trusts_modes: self.git.trusts_modes() };
        let mut diagnostics =
            Diagnostics::from_iter(unportable(outputs.iter().filter_map(|it| Some(it.entries.first()?.1))));
        diagnostics.check()?;
        let files = map_in_parallel(&outputs, |output| self.read_and_plan(&planner, output, read));
        let (claims, parts): (Vec<_>, Vec<_>) = files.into_iter().filter_map(|file| diagnostics.keep(file)).unzip();
        let admitted = Claims::of(&claims);
        let parts = claims.iter().zip(parts).filter_map(|(claim, part)| {
            diagnostics.keep(admitted.admit(project, claim)).filter(|&is_first| is_first)?;
            part.map_err(|problems| diagnostics.extend(problems)).ok()
        });
        let mut plan: Plan = parts.collect();
        diagnostics.extend(Folders::obstacles(project, &plan.writes));
        diagnostics.keep(self.add_own_files(&mut plan, goal));
        diagnostics.extend(self.exposed_writes(&plan, &lines));
        diagnostics.check().map(|()| plan)
    }

    /// In order.
    fn outputs(&self, goal: Goal) -> Vec<Output<'_>> {
        let worlds = [(Scope::Shared, &self.shared_entries), (Scope::Personal, &self.personal_entries)];
        let wanted = worlds.into_iter().filter(|_| goal == Goal::Converge).flat_map(|(scope, rendered)| {
            let own = rendered.entries.values().filter(|entry| !rendered.inherited.contains(&entry.slot));
            own.map(move |entry| (&entry.slot, Some((scope, entry))))
        });
        let mut outputs = IndexMap::with_capacity_and_hasher(self.shared_entries.entries.len(), RandomState::default());
        for (Slot { target, address }, entry) in self.snapshot.owned_slots().map(|slot| (slot, None)).chain(wanted) {
            let output = outputs.entry(target).or_insert(Output { target, entries: Vec::new(), is_document: false });
            output.entries.extend(entry);
            output.is_document |= *address != Address::File;
        }
        let mut outputs = Vec::from_iter(outputs.into_values());
        outputs.sort_unstable_by_key(|output| output.target);
        outputs
    }

    /// In one go, so that no more files than threads are in memory at a time.
    fn read_and_plan<'a>(
        &self,
        planner: &Planner,
        &Output { target, ref entries, is_document }: &Output<'a>,
        read: &Read,
    ) -> Result<(Claim<'a>, Result<Part, Diagnostics>)> {
        let file = match read.get(target) {
            Some(file) => file.as_ref().map_err(Clone::clone)?,
            None => &observe(&self.snapshot.project, target, is_document)?,
        };
        // A client that reads a source, or another client's copy, through a link needs no copy of its own.
        let source = planner.guard.sources.get(file.path.as_path()).copied();
        let mut entries = entries.clone();
        entries.retain(|(_, entry)| source.is_none() || entry.copy_of.as_deref() != source);
        let copy_of = entries.first().and_then(|&(_, entry)| entry.copy_of.as_deref());
        let mut faults = Diagnostics::from_iter(self.reasons_to_discard(file, &entries));
        let part = faults.check().and_then(|()| Ok(planner.plan(file, &entries)?));
        let slot = Slot { target: target.clone(), address: Address::File };
        let record = planner.shared.records.get(&slot).or_else(|| planner.personal.records.get(&slot));
        let is_rightful = record.is_some_and(|record| !is_relinked(&record.route, &file.route));
        Ok((Claim { name: file.name.clone(), path: file.path.clone(), is_document, copy_of, is_rightful }, part))
    }

    /// An entry in a file that the client discards would be a dead setting, unless an entry mends the file.
    fn reasons_to_discard(&self, file: &Observed, entries: &[(Scope, &Entry)]) -> Vec<Diagnostic> {
        let (Some(client), Some(document), false) = (file.client, &file.document, entries.is_empty()) else {
            return Vec::new();
        };
        let faults = adapter(client).faults(&self.snapshot.project, &file.target, document).into_iter();
        let is_mended = |path: &[String]| entries.iter().any(|(_, entry)| entry.slot.address.path() == path);
        faults.filter(|(path, _)| !is_mended(path)).map(|(_, problem)| problem).collect()
    }

    /// What the person's state is to become, if that differs from what it is.
    pub fn saved_after(&self, plan: &Plan) -> Option<Saved> {
        let old = &self.snapshot.saved;
        let follows = if plan.is_empty() { old.follows } else { Some(self.committed_digest(plan)) };
        let saved = Saved { ledger: plan.personal.clone(), applied_rules: plan.rules.clone(), follows, ..old.clone() };
        (self.snapshot.is_personal() && saved != self.snapshot.personal.saved).then_some(saved)
    }

    /// Writes `plan`, whole or not at all. `session` must have begun before the snapshot was taken.
    pub fn commit(&self, session: &Session, plan: Plan) -> Result<()> {
        let saved = self.saved_after(&plan);
        let mut summary: Vec<_> =
            plan.changes.iter().map(|it| format!("{} {} in {}", it.action, it.subject, it.file)).collect();
        summary.dedup();
        session.commit(Batch { writes: plan.writes, saved, summary })
    }
}
