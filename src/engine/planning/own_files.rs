//! The part of a plan that is about ctx's own files, not a client's.

use super::catch_up::disabling_rules;
use crate::engine::Resolution;
use crate::files::LOCK;
use crate::model::{Blob, Result, Scope, Subject, Target, Write};
use crate::plan::{Action, Change, Goal, Plan};
use crate::state::has_conflict_markers;

/// Adds the edited profiles and sources, which are written first, and the lock, which is written last.
pub fn add_own_files(resolution: &Resolution, plan: &mut Plan) -> Result<()> {
    let project = &resolution.snapshot.project;
    plan.writes.splice(..0, resolution.request.rewrites.iter().cloned());
    for draft in resolution.request.drafts.iter().filter(|draft| draft.is_changed()) {
        plan.writes.insert(0, draft.write(project)?);
    }
    if resolution.request.goal == Goal::Converge {
        plan.told = resolution.personal.as_ref().map(|_| crate::engine::query::told(resolution)).unwrap_or_default();
        plan.shared.pins.clone_from(&resolution.program.shared_pins);
        plan.personal.pins.clone_from(&resolution.program.personal_pins);
        plan.rules = resolution.personal.as_ref().map(|_| disabling_rules(resolution)).unwrap_or_default();
    }
    let (path, before) = resolution.snapshot.lock_file.clone();
    let is_needed = plan.shared != Default::default();
    let is_sound = |old: &Blob| is_needed && !old.text().is_some_and(has_conflict_markers);
    if before
        .as_ref()
        .map_or(!is_needed, |old| is_sound(old) && plan.shared.agrees_with(&resolution.snapshot.stored_lock))
    {
        return Ok(());
    }
    let text = is_needed.then(|| plan.shared.to_lock());
    let after = text.map(|text| Blob::new(before.as_ref().map_or(text.clone(), |old| old.with_same_line_ends(&text))));
    if !plan.changes.iter().any(|change| change.scope == Scope::Shared) {
        plan.changes.insert(0, lock_change(before.is_some(), after.is_some()));
    }
    plan.writes.push(Write::whole(Target::Project(LOCK.into()), path, before, after));
    Ok(())
}

/// The lock can be behind while no entry is: after a merge, or when a pin moves.
fn lock_change(existed: bool, remains: bool) -> Change {
    let action = match (existed, remains) {
        (false, _) => Action::Create,
        (true, true) => Action::Update,
        (true, false) => Action::Delete,
    };
    Change::of_file(action, Scope::Shared, Target::Project(LOCK.into()), LOCK, Subject::setting("lock"))
}
