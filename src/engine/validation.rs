//! Every problem of a profile, whichever `profile` block a person chooses.

use super::{Request, Resolution, Snapshot};
use crate::model::Diagnostics;

impl Snapshot {
    /// Resolves the profile as it is, then with each other block active, since a block's faults would otherwise show
    /// only for whoever switches to it. `inspect` gets each resolution that succeeds.
    pub fn validate(&mut self, request: &Request, mut inspect: impl FnMut(Resolution)) -> Diagnostics {
        let mut first = match self.resolve(request).and_then(|it| Ok(it.require_profile()?)) {
            Ok(resolution) => resolution,
            Err(errors) => return errors,
        };
        let (mut problems, program) = (std::mem::take(&mut first.diagnostics), first.program.clone());
        inspect(first);
        let active = self.saved.active_profile.clone();
        for block in program.blocks.iter().filter(|&block| active.as_ref() != Some(block)) {
            self.saved.active_profile = Some(block.value.clone());
            match self.resolve_loaded(program.clone(), Diagnostics::default(), request).without_errors() {
                Ok(mut resolution) => {
                    problems.extend(std::mem::take(&mut resolution.diagnostics));
                    inspect(resolution);
                }
                Err(errors) => problems.extend(errors),
            }
        }
        self.saved.active_profile = active;
        problems.deduplicate();
        problems
    }
}
