//! What a plan hands to the code that writes.

use std::path::PathBuf;

use serde_json::Value;

use super::{Address, Blob, Target};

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
    /// For a document, the same change value by value. It still applies after somebody else rewrites the file.
    pub edits: Vec<Edit>,
    /// The folder that a running client creates to lock this file while it rewrites it.
    pub client_lock: Option<PathBuf>,
}

impl Write {
    /// A file that is replaced as a whole.
    pub fn whole(target: Target, path: PathBuf, before: Option<Blob>, after: Option<Blob>) -> Self {
        Self { target, path, before, after, edits: Vec::new(), client_lock: None }
    }
}

/// A change to one key or array member of a document. Nothing stands for absent.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Edit {
    pub address: Address,
    pub before: Option<Value>,
    pub after: Option<Value>,
    #[serde(default)]
    pub placement: Placement,
}

impl Edit {
    pub fn new(address: Address, before: Option<Value>, after: Option<Value>) -> Self {
        Self { address, before, after, placement: Placement::Last }
    }
}

/// Where a new key goes in its JSON object, for clients to which the order matters. Several that go to the same end
/// keep the order of their edits. A key that is there already stays where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    First,
    #[default]
    Last,
}
