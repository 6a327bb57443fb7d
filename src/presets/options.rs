//! What a caller decides about loading.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Checkouts;
use crate::model::Scope;
use crate::state::{Pin, PinKey};

#[derive(Clone, Debug)]
pub struct Options {
    /// `Shared` never reads `ctx.local.kdl`.
    pub scope: Scope,
    /// The pins of `ctx.lock`. A repository without one is pinned to where its ref is now.
    pub pins: BTreeMap<PinKey, Pin>,
    /// One person's pins, which count for `ctx.local.kdl` alone.
    pub personal_pins: BTreeMap<PinKey, Pin>,
    pub fetch: Fetch,
    /// Text that stands in for a profile file, existing or not, by absolute path.
    pub drafts: BTreeMap<PathBuf, String>,
    /// A preset of the project's, to be read on its own in place of the profiles.
    pub only_preset: Option<String>,
    /// Those from outside the project. No repository that they refuse is fetched.
    pub policies: Vec<crate::profile::Policy>,
    /// Whether somebody is at the terminal, so that git may ask for a password.
    pub attended: bool,
    /// Told of each step that waits for the network.
    pub progress: fn(&str),
    /// Clones of these options share it, so that many projects fetch and verify a repository once.
    pub checkouts: Checkouts,
}

/// Whether a repository that the cache lacks may be fetched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fetch {
    #[default]
    Allowed,
    /// The user said `--offline`.
    Offline,
    /// A client or an editor is waiting for the answer.
    Never,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            scope: Scope::Personal,
            pins: BTreeMap::new(),
            personal_pins: BTreeMap::new(),
            fetch: Fetch::default(),
            drafts: BTreeMap::new(),
            only_preset: None,
            policies: Vec::new(),
            attended: false,
            progress: |_| {},
            checkouts: Checkouts::default(),
        }
    }
}
