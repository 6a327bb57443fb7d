//! Every problem of a profile, whichever `profile` block a person chooses.

use super::{Request, Resolution, Snapshot};
use crate::model::Diagnostics;

impl Snapshot {
    /// Resolves the profile as it is, then with each other block active, since a block's faults would otherwise show
    /// only for whoever switches to it. `inspect` gets each resolution that succeeds.
    pub fn validate(&mut self, request: &Request, mut inspect: impl FnMut(Resolution)) -> Diagnostics {
        let mut problems = Diagnostics::default();
        let mut attempt = |snapshot: &Self| match snapshot.resolve(request).and_then(|it| Ok(it.require_profile()?)) {
            Ok(mut resolution) => {
                problems.extend(std::mem::take(&mut resolution.diagnostics));
                let blocks = resolution.program.blocks.clone();
                inspect(resolution);
                blocks
            }
            Err(errors) => {
                problems.extend(errors);
                Vec::new()
            }
        };
        let active = self.saved.active_profile.clone();
        for block in attempt(self).into_iter().filter(|block| active.as_ref() != Some(block)) {
            self.saved.active_profile = Some(block.value);
            attempt(self);
        }
        self.saved.active_profile = active;
        problems.deduplicate();
        problems
    }
}
