//! A nested project does not repeat what its client already loads from an outer one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::clients::{Rendered, is_memory_copy, surface_of};
use crate::context::Context;
use crate::files::{LOCK, Project, read_source};
use crate::model::{Entry, Kind, Target, Verb, limits};
use crate::plan::wanted_digest;
use crate::state::Ledger;

/// Locks that are planned but not written yet, by their project's root.
pub type PlannedLocks = HashMap<PathBuf, Arc<Ledger>>;

/// Drops each definition whose entries an outer project's lock holds as they are. Its `parent` item stands for it.
pub fn without_outer_entries(
    project: &Project,
    planned: &PlannedLocks,
    mut context: Context,
    mut rendered: Rendered,
    committed: &Rendered,
) -> (Context, Rendered) {
    let folders = project.root.ancestors().skip(1).take_while(|folder| folder.starts_with(project.checkout()));
    // A broken outer lock is reported by its own project.
    let read =
        |folder: &Path| Ledger::from_lock(&read_source(&folder.join(LOCK), LOCK, limits::FILE_BYTES).ok()??).ok();
    let outer: Vec<_> = folders.filter_map(|it| planned.get(it).cloned().or_else(|| read(it).map(Arc::new))).collect();
    if outer.is_empty() {
        return (context, rendered);
    }
    let is_above = |entry: &Entry| {
        let (Target::Project(path), Some((_, surface))) = (&entry.slot.target, surface_of(project, &entry.slot.target))
        else {
            return false;
        };
        let digests = [wanted_digest(project, entry)];
        if entry.subject.kind == Some(Kind::Memory) && is_memory_copy(path) {
            // Such a copy names its source, and loads under any name.
            return outer.iter().flat_map(|ledger| ledger.records.values()).any(|record| record.digests == digests);
        }
        let nearest = outer.iter().find_map(|ledger| ledger.records.get(&entry.slot));
        surface.is_read_from_above && nearest.is_some_and(|record| record.digests == digests)
    };
    let mut whole = HashMap::default();
    for entry in rendered.entries.values().filter(|entry| entry.subject.verb == Verb::Define) {
        *whole.entry((entry.client, entry.subject.clone())).or_insert(true) &= is_above(entry);
    }
    let mut left: HashSet<_> = whole.into_iter().filter_map(|(subject, above)| above.then_some(subject)).collect();
    rendered.inherited = rendered
        .entries
        .iter()
        .filter(|(_, it)| left.contains(&(it.client, it.subject.clone())))
        .map(|(slot, _)| slot.clone())
        .collect();
    let inherited = committed.inherited.iter().filter_map(|slot| committed.entries.get(slot));
    left.extend(inherited.map(|entry| (entry.client, entry.subject.clone())));
    context.items.retain(|item| {
        let subject = crate::model::Subject::item(Verb::Define, item.kind, &item.name);
        item.defined.is_none() || item.found.is_some() || !left.contains(&(Some(item.client), subject))
    });
    (context, rendered)
}
