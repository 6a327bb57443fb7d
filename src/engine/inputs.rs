//! The files and folders whose change can change a plan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Resolution;
use crate::clients::claude;
use crate::files::{LOCAL_PROFILE, LOCK, PROFILE, Project};
use crate::state::Folder;

/// Those that count whatever the profile says.
pub fn fixed_inputs(project: &Project) -> Vec<PathBuf> {
    let own = [PROFILE, LOCAL_PROFILE, LOCK].map(|name| project.root.join(name));
    own.into_iter().chain([Folder::of(project).path]).chain(claude::landmarks(project)).collect()
}

impl Resolution<'_> {
    /// The presets, the sources with the folders in which more may turn up, and the outputs.
    pub fn inputs(&self) -> BTreeSet<PathBuf> {
        let (snapshot, project) = (self.snapshot, &self.snapshot.project);
        let fragments = self.context().fragments.iter().map(|fragment| fragment.document.source());
        let texts = self.program.sources.iter().chain(fragments).filter_map(|source| source.path.as_deref());
        let sources = self.sources.paths().into_keys().flat_map(Path::ancestors);
        let sources = sources.filter(|path| path.starts_with(project.checkout()));
        let owned = snapshot.owned_slots();
        let slots = self.shared_entries.entries.keys().chain(self.personal_entries.entries.keys()).chain(owned);
        texts.chain(sources).map(Path::to_owned).chain(slots.map(|slot| project.locate(&slot.target))).collect()
    }
}
