//! The profiles that `init` and `import` add to.

use super::Notes;
use super::node::Node;
use super::proposal::Proposal;
use crate::engine::{Draft, Request, Snapshot};
use crate::files::{LOCAL_PROFILE, PROFILE};
use crate::model::{Diagnostics, Result, Scope};

pub fn profile_of(snapshot: &Snapshot, scope: Scope) -> &'static str {
    if scope == Scope::Shared || snapshot.project.global { PROFILE } else { LOCAL_PROFILE }
}

/// Takes the draft of `file` out of `request`, or starts one.
pub fn take_draft(snapshot: &Snapshot, request: &mut Request, file: &'static str) -> Result<Draft> {
    let earlier = request.drafts.iter().position(|draft| draft.file == file);
    let draft = earlier.map_or_else(|| Draft::of(&snapshot.project, file), |at| Ok(request.drafts.remove(at)))?;
    // It may get credentials from a file that others cannot read.
    Ok(Draft { is_closed: draft.is_closed || file == LOCAL_PROFILE, ..draft })
}

/// Adds those of `nodes` that hold to the draft of `file` in `request`.
pub fn append(
    snapshot: &Snapshot,
    request: &mut Request,
    file: &'static str,
    nodes: Vec<Node>,
    notes: &mut Notes,
) -> Result<(), Diagnostics> {
    let mut draft = take_draft(snapshot, request, file)?;
    if !nodes.is_empty() {
        let base = draft.clone().edit(|_| Ok(()))?;
        let (longer, _) = Proposal { snapshot, base: base.clone(), commented: false, nodes }.settle(request, notes)?;
        // Where none holds, no profile is started for them.
        draft = if longer.text == base.text { draft } else { longer };
    }
    request.drafts.push(draft);
    Ok(())
}
