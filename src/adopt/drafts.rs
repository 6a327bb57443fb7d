//! The profiles that an import edits.

use crate::engine::{Draft, Request, Snapshot};
use crate::files::{LOCAL_PROFILE, PROFILE};
use crate::model::{Result, Scope};

pub fn profile_of(snapshot: &Snapshot, scope: Scope) -> &'static str {
    if scope == Scope::Shared || snapshot.project.global { PROFILE } else { LOCAL_PROFILE }
}

/// Takes the draft of `file` out of `request`, or starts one.
pub fn take_draft(snapshot: &Snapshot, request: &mut Request, file: &'static str) -> Result<Draft> {
    let earlier = request.drafts.iter().position(|draft| draft.file == file);
    earlier.map_or_else(|| Draft::of(&snapshot.project, file), |at| Ok(request.drafts.remove(at)))
}
