//! The part of a plan that is about ctx's own files, not a client's.

use super::Resolution;
use crate::files::LOCK;
use crate::model::{Blob, Result, Scope, Subject, Target, Write};
use crate::plan::{Action, Change, Goal, Plan};
use crate::state::has_conflict_markers;

impl Resolution<'_> {
    /// Adds the edited profiles and sources, which are written first, and the lock, which is written last.
    pub(super) fn add_own_files(&self, plan: &mut Plan, goal: Goal) -> Result<()> {
        let project = &self.snapshot.project;
        plan.writes.splice(..0, self.rewrites.iter().cloned());
        for draft in self.drafts.iter().filter(|draft| draft.is_changed()) {
            plan.writes.insert(0, draft.write(project)?);
        }
        if goal == Goal::Converge {
            plan.shared.pins.clone_from(&self.program.shared_pins);
            plan.personal.pins.clone_from(&self.program.personal_pins);
            plan.rules = self.personal.as_ref().map(|_| self.disabling_rules()).unwrap_or_default();
        }
        let (path, before) = self.snapshot.lock_file.clone();
        let is_needed = plan.shared != Default::default();
        let is_sound = |old: &Blob| is_needed && !old.text().is_some_and(has_conflict_markers);
        if before
            .as_ref()
            .map_or(!is_needed, |old| is_sound(old) && plan.shared.agrees_with(&self.snapshot.stored_lock))
        {
            return Ok(());
        }
        let text = is_needed.then(|| plan.shared.to_lock());
        let after =
            text.map(|text| Blob::new(before.as_ref().map_or(text.clone(), |old| old.with_same_line_ends(&text))));
        if !plan.changes.iter().any(|change| change.scope == Scope::Shared) {
            plan.changes.insert(0, lock_change(before.is_some(), after.is_some()));
        }
        plan.writes.push(Write::whole(Target::Project(LOCK.into()), path, before, after));
        Ok(())
    }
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
