//! The inverse of the last apply, under the rule that a source is never deleted.

use super::untracked::Untracked;
use super::{Request, Snapshot};
use crate::apply::{OnConflict, Session, Undo};
use crate::files::{Git, Project};
use crate::model::{Diagnostics, Scope};
use crate::presets::Fetch;

/// Nothing if there is no apply to take back. It needs no valid profile, and fetches nothing.
pub fn plan_undo(session: &Session, project: &Project, force: bool) -> Result<Option<Undo>, Diagnostics> {
    let on_conflict = if force { OnConflict::Overwrite } else { OnConflict::Keep };
    let mut request = Request::default();
    request.presets.fetch = Fetch::Offline;
    let sources = Snapshot::take(project.clone(), Scope::Personal).map(|snapshot| {
        let (program, mut problems) = snapshot.load(&request);
        let steps: Vec<_> = snapshot.active_steps(&program).collect();
        snapshot.read_sources(&steps, &Git::of(project), &Untracked::new(&program.untracked), &request, &mut problems)
    });
    session.plan_undo(on_conflict, sources.unwrap_or_default().paths())
}
