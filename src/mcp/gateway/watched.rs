//! The offer, kept in step with the files that decide it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::mcp::Profiles;
use crate::mcp::offer::{Namespace, Offer};

/// A file's time can lag behind the clock by this much.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct Watched {
    /// The last one that could be read.
    pub offer: Arc<Offer>,
    /// Why the files give no offer at present.
    pub problem: Option<String>,
    files: Vec<PathBuf>,
    stamps: Option<Vec<Stamp>>,
}

impl Watched {
    /// Reads `profiles` again if a file has changed, and tells whether it did.
    pub fn refresh(&mut self, profiles: &Profiles) -> bool {
        if self.stamps.as_ref().is_some_and(|stamps| *stamps == self.stamp()) {
            return false;
        }
        let started = SystemTime::now() - CLOCK_SLACK;
        let (offer, problem, files) = profiles.read(&self.offer);
        self.files.retain(|file| problem.is_some() && !files.contains(file));
        self.files.extend(files);
        (self.offer, self.problem) = (Arc::new(offer), problem);
        // A file that was written during the reading may have been read in its old state.
        let (stamps, reading) = (self.stamp(), started..=SystemTime::now());
        self.stamps = (!stamps.iter().flatten().any(|(time, _)| reading.contains(time))).then_some(stamps);
        true
    }

    /// Has the next [`Self::refresh`] read them in any case.
    pub fn expire(&mut self) {
        self.stamps = None;
    }

    /// The namespace `name` if it may start. If not, a broken profile is the likeliest cause.
    pub fn startable(&self, name: &str) -> Result<&Namespace, String> {
        self.offer.startable(name).map_err(|cause| self.problem.clone().unwrap_or(cause))
    }

    fn stamp(&self) -> Vec<Stamp> {
        let stamp = |file: &PathBuf| file.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
        self.files.iter().map(stamp).collect()
    }
}
