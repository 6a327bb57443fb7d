//! Small records of one person that hold in all their projects, each in a file named by the digest of what it is about.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{self, Machine};
use crate::model::{Diagnostic, Result, limits};
use crate::platform;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record<T> {
    version: u32,
    value: T,
}

pub struct Shelf {
    pub folder: PathBuf,
}

impl Shelf {
    /// What servers offer, and what plugins' hooks print.
    pub fn of_measurements(machine: &Machine) -> Self {
        Self { folder: machine.state_dir().join("measured") }
    }

    /// The servers and hooks outside any profile that ctx may run to measure them.
    pub fn of_approvals(machine: &Machine) -> Self {
        Self { folder: machine.state_dir().join("approved") }
    }

    /// A record that cannot be read counts as none, and is made again.
    pub fn get<T: DeserializeOwned>(&self, digest: &str) -> Option<T> {
        let blob = files::read(&self.file(digest), "", limits::FILE_BYTES).ok()??;
        serde_json::from_slice::<Record<T>>(&blob.bytes).ok().filter(|it| it.version == VERSION).map(|it| it.value)
    }

    pub fn put(&self, digest: &str, value: &impl Serialize) -> Result<()> {
        let write = || {
            platform::create_private_folder(&self.folder)?;
            files::replace(&self.file(digest), &serde_json::to_vec(&Record { version: VERSION, value })?)
        };
        write().map_err(|cause| Diagnostic::io("write to", self.folder.display(), &cause))
    }

    fn file(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{digest}.json"))
    }
}
