//! What a plan hands to the code that writes.

use std::path::PathBuf;

use super::{Blob, Target};

/// One file's whole change.
#[derive(Clone, Debug)]
pub struct Write {
    pub target: Target,
    /// Where the bytes go: absolute, with links resolved and checked against the repository's edge.
    pub path: PathBuf,
    /// What the plan saw, or nothing for a new file. A file that has changed since is never overwritten.
    pub before: Option<Blob>,
    /// Nothing deletes the file.
    pub after: Option<Blob>,
}
