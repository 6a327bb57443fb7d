//! Every problem of a profile, whichever `profile` block a person chooses.

use super::resolve_program;
use crate::engine::{Request, Resolution, Snapshot};
use crate::model::Diagnostics;

/// Resolves the profile as it is, then with each other block active, since a block's faults would otherwise show
/// only for whoever switches to it. `inspect` gets each resolution that succeeds.
pub fn validate(snapshot: &Snapshot, request: &Request, mut inspect: impl FnMut(Resolution)) -> Diagnostics {
    let first = match snapshot.resolve(request).and_then(|it| Ok(it.require_profile()?)) {
        Ok(resolution) => resolution,
        Err(errors) => return errors,
    };
    let (mut problems, program) = (first.diagnostics.clone(), first.program.clone());
    inspect(first);
    for block in program.blocks.iter().filter(|&block| snapshot.saved.active_profile.as_ref() != Some(block)) {
        let block = Some(block.as_str()).filter(|_| snapshot.is_personal());
        let resolution = resolve_program(snapshot, request, program.clone(), block, Diagnostics::default());
        problems.extend(resolution.diagnostics.iter().cloned());
        if !resolution.diagnostics.has_errors() {
            inspect(resolution);
        }
    }
    problems.deduplicate();
    problems
}
