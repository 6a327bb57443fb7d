//! What the clients find in the repository, with no file left out.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::Snapshot;
use crate::clients::{Search, adapter};
use crate::context::Sighting;
use crate::model::{Client, Diagnostics, Found, Kind, Scope};

pub struct Census {
    pub items: Vec<Arc<Found>>,
    pub problems: Diagnostics,
    /// Every path that the search came by.
    paths: Vec<PathBuf>,
}

impl Snapshot {
    /// For the global profile, it covers the home.
    pub fn census(&self, client: Client) -> &Census {
        self.census[client as usize].get_or_init(|| {
            let paths = Mutex::new(Vec::new());
            let skip = |path: &Path| {
                paths.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
                false
            };
            let search = Search { project: &self.project, scope: Scope::Shared, kinds: Kind::ALL, skip: &skip };
            let inventory = adapter(client).discover(&search);
            let paths = paths.into_inner().unwrap_or_else(PoisonError::into_inner);
            Census { items: inventory.items.into_iter().map(Arc::new).collect(), problems: inventory.problems, paths }
        })
    }

    /// The committed items, if a census has found them already: ctx owns none, and no file was to be skipped.
    pub(super) fn items_from_census(
        &self,
        clients: &[Client],
        kinds: &[Kind],
        skip: &dyn Fn(&Path) -> bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Sighting>> {
        let taken = clients.iter().map(|&client| self.census[client as usize].get()).collect::<Option<Vec<_>>>()?;
        if !self.lock.records.is_empty() || taken.iter().flat_map(|it| &it.paths).any(|path| skip(path)) {
            return None;
        }
        diagnostics.extend(taken.iter().flat_map(|it| it.problems.iter()).cloned());
        let items = taken.iter().flat_map(|it| &it.items).filter(|found| kinds.contains(&found.kind));
        let sight = |found: &Arc<Found>| Sighting {
            found: found.clone(),
            owned: false,
            foreign_switches: found.switches.clone(),
        };
        Some(items.map(sight).collect())
    }
}
