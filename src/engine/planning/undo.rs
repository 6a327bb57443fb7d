//! The inverse of the last apply, under the rule that a source is never deleted.

use crate::apply::{OnConflict, Session, Undo};
use crate::engine::resolve::{Reading, load};
use crate::engine::{Request, Snapshot};
use crate::files::Project;
use crate::model::{Diagnostics, Scope};
use crate::presets::Fetch;

/// Nothing if there is no apply to take back. It needs no valid profile, and fetches nothing.
pub fn plan_undo(session: &Session, project: &Project, force: bool) -> Result<Option<Undo>, Diagnostics> {
    let on_conflict = if force { OnConflict::Overwrite } else { OnConflict::Keep };
    let mut request = Request::default();
    request.presets.fetch = Fetch::Offline;
    let sources = Snapshot::take(project.clone(), Scope::Personal).map(|snapshot| {
        let (program, mut problems) = load(&snapshot, &request);
        let reading = Reading::new(&snapshot, &request, &program);
        reading.sources(&reading.steps(snapshot.saved.active_profile.as_deref()), &mut problems)
    });
    session.plan_undo(on_conflict, sources.unwrap_or_default().paths())
}
