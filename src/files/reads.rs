//! Reading a file once, for a command that comes back to it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::Tree;
use crate::model::{Blob, Result, limits};

/// Where a file really is, and its content if it exists.
type Read = (PathBuf, Option<Blob>);

/// The sources and clients' files that were read so far. By default none is kept, so each read sees the disk.
#[derive(Clone, Debug, Default)]
pub struct Reads(Option<Arc<Mutex<HashMap<PathBuf, Read>>>>);

impl Reads {
    pub fn kept() -> Self {
        Self(Some(Arc::default()))
    }

    /// Like [`Tree::read`].
    pub fn read(&self, tree: &Tree, relative: &str) -> Result<Read> {
        let Some(kept) = &self.0 else { return tree.read(relative, limits::FILE_BYTES) };
        let (kept, path) = (|| kept.lock().unwrap_or_else(PoisonError::into_inner), tree.locate(relative));
        // It may have been read through a tree with a wider edge.
        if let Some(read) = kept().get(&path).filter(|(real, _)| tree.holds(real)) {
            return Ok(read.clone());
        }
        let read = tree.read(relative, limits::FILE_BYTES)?;
        kept().insert(path, read.clone());
        Ok(read)
    }
}
