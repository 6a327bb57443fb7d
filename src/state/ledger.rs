//! What ctx last applied. `ctx.lock` holds the shared ledger, and each checkout has a personal one.

use std::collections::BTreeMap;

use crate::document::Scaffolding;
use crate::model::{Digest, Slot, Subject, Target};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub pins: BTreeMap<PinKey, Pin>,
    pub records: BTreeMap<Slot, Record>,
    pub scaffolding: BTreeMap<Target, Scaffolding>,
}

/// One entry that ctx owns.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub subject: Subject,
    /// Of the content as last applied. A lock in a merge conflict has one from each side.
    pub digests: Vec<Digest>,
    /// It was there before ctx, so `destroy` leaves it.
    pub adopted: bool,
    pub executable: bool,
    /// The keys of a server's table that ctx owns through `extra`.
    pub extra_keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PinKey {
    pub url: String,
    pub reference: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    pub commit: String,
    /// A whole SHA-256 of the checkout's content.
    pub digest: String,
}
