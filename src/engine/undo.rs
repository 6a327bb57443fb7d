//! The inverse of the last apply, under the rule that a source is never deleted.

use super::untracked::Untracked;
use super::{Request, Snapshot};
use crate::apply::{OnConflict, Reversal, Session, Undo};
use crate::clients;
use crate::files::{Ignores, Project};
use crate::model::{Diagnostics, Scope};
use crate::presets::Fetch;

/// Nothing if there is no apply to take back. It needs no valid profile, and fetches nothing.
pub fn plan_undo(session: &Session, project: &Project, force: bool) -> Result<Option<Undo>, Diagnostics> {
    let on_conflict = if force { OnConflict::Overwrite } else { OnConflict::Keep };
    let Some(mut undo) = session.plan_undo(on_conflict)? else { return Ok(None) };
    let deletes_copy = |Reversal { write, .. }: &Reversal| {
        write.after.is_none() && write.edits.is_empty() && clients::owner_of(project, &write.target).is_some()
    };
    let mut request = Request::default();
    request.presets.fetch = Fetch::Offline;
    if undo.files.iter().any(deletes_copy)
        && let Ok(snapshot) = Snapshot::take(project.clone(), Scope::Personal)
    {
        let (program, mut problems) = snapshot.load(&request);
        let steps: Vec<_> = snapshot.active_steps(&program).collect();
        let (ignores, untracked) = (Ignores::of(project), Untracked::new(&program.untracked));
        let sources = snapshot.read_sources(&steps, &ignores, &untracked, &request, &mut problems);
        let sources = sources.paths();
        undo.files.retain(|file| !deletes_copy(file) || !sources.contains_key(file.write.path.as_path()));
    }
    Ok(Some(undo))
}
