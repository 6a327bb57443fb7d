//! What an insertion did besides adding its value, so that a removal can take that back too.

use std::collections::BTreeMap;

use crate::model::KeyPath;

/// The containers of one file that ctx created or filled. The empty path is the file itself.
pub type Scaffolding = BTreeMap<KeyPath, Before>;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Before {
    /// ctx created it, and removes it once it is empty.
    Absent,
    /// It was empty and written like this, such as `{ }`, which the last removal restores. Line ends are LF.
    Blank(String),
}
