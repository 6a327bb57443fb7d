//! The files and folders whose change can change a plan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::clients::adapter;
use crate::engine::Resolution;
use crate::files::{LOCAL_PROFILE, LOCK, PROFILE, Project};
use crate::model::Client;
use crate::state::{Folder, Shelf};

/// Those that count whatever the profile says.
pub fn fixed_inputs(project: &Project) -> Vec<PathBuf> {
    let own = [PROFILE, LOCAL_PROFILE, LOCK].map(|name| project.root.join(name));
    let landmarks = Client::ALL.iter().flat_map(|&client| adapter(client).landmarks(project));
    own.into_iter()
        .chain([Folder::of(project).path, Shelf::of_measurements(&project.machine).folder])
        .chain(landmarks)
        .collect()
}

/// The presets, the sources with the folders in which more may turn up, and the outputs.
pub fn inputs(resolution: &Resolution) -> BTreeSet<PathBuf> {
    let (snapshot, project) = (resolution.snapshot, &resolution.snapshot.project);
    let fragments = resolution.context().fragments.iter().map(|fragment| fragment.document.source());
    let texts = resolution.program.sources.iter().chain(fragments).filter_map(|source| source.path.as_deref());
    let sources = resolution.sources.paths().into_keys().flat_map(Path::ancestors);
    let sources = sources.filter(|path| path.starts_with(project.checkout()));
    let slots = resolution.entries().map(|entry| &entry.slot).chain(snapshot.records().map(|(slot, _)| slot));
    texts.chain(sources).map(Path::to_owned).chain(slots.map(|slot| project.locate(&slot.target))).collect()
}
