//! What ctx last applied. `ctx.lock` holds the shared ledger, and each checkout has a personal one.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::document::{Before, Scaffolding};
use crate::model::{Digest, KeyPath, Route, Slot, Subject, Target};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct Ledger {
    pub pins: BTreeMap<PinKey, Pin>,
    pub records: BTreeMap<Slot, Record>,
    pub scaffolding: BTreeMap<Target, Scaffolding>,
}

/// One entry that ctx owns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub subject: Subject,
    /// Of the content as last applied. A lock in a merge conflict has one from each side.
    pub digests: Vec<Digest>,
    /// The same apart from layout, for a file that a formatter may go over.
    #[serde(default)]
    pub meanings: Vec<Digest>,
    /// It was there before ctx, so `destroy` leaves it.
    pub adopted: bool,
    /// It was there before ctx, and no line of the project's own profile names it. It merely equals what is wanted, so
    /// ctx neither changes nor removes it.
    #[serde(default)]
    pub borrowed: bool,
    #[serde(default)]
    pub route: Route,
    pub executable: bool,
    /// The keys of a server's table that ctx owns through `extra`.
    pub extra_keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PinKey {
    pub url: String,
    pub reference: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pin {
    pub commit: String,
    /// Only a pin of version 1 has it: a SHA-256 of the whole repository's content.
    pub digest: Option<String>,
}

impl Ledger {
    /// Whether this says the same as the `older` ledger, whatever the version of its format.
    pub fn agrees_with(&self, older: &Self) -> bool {
        let mut pairs = self.records.iter().zip(&older.records);
        (&self.pins, &self.scaffolding, self.records.len()) == (&older.pins, &older.scaffolding, older.records.len())
            && pairs.all(|(new, old)| new.0 == old.0 && new.1.agrees_with(old.1))
    }
    /// Moves what is recorded of a file to the name that `renamed` gives it, if it gives one.
    pub fn rename(&mut self, renamed: impl Fn(&Target) -> Option<Target>) {
        let current = |target: Target| renamed(&target).unwrap_or(target);
        let (records, scaffolding) = (std::mem::take(&mut self.records), std::mem::take(&mut self.scaffolding));
        self.records.extend(records.into_iter().map(|(slot, it)| (Slot { target: current(slot.target), ..slot }, it)));
        self.scaffolding.extend(scaffolding.into_iter().map(|(target, notes)| (current(target), notes)));
    }
}

impl Record {
    /// For an entry that ctx has written.
    pub fn new(subject: Subject, digest: Digest) -> Self {
        let (digests, route, extra_keys) = (vec![digest], Route::Unknown, Vec::new());
        Self {
            subject,
            digests,
            meanings: Vec::new(),
            adopted: false,
            borrowed: false,
            route,
            executable: false,
            extra_keys,
        }
    }

    /// Whether this says the same as the `older` record, which may be from before routes were noted.
    pub fn agrees_with(&self, older: &Self) -> bool {
        self == older || (older.route == Route::Unknown && *self == Self { route: self.route.clone(), ..older.clone() })
    }

    /// Takes in the other side of a merge.
    pub(super) fn unite(&mut self, other: &Self) {
        if self.route == Route::Unknown {
            self.route = other.route.clone();
        }
        self.adopted |= other.adopted;
        self.borrowed |= other.borrowed;
        self.executable |= other.executable;
        unite(&mut self.digests, &other.digests);
        unite(&mut self.meanings, &other.meanings);
        unite(&mut self.extra_keys, &other.extra_keys);
    }
}

fn unite<T: Clone + Ord>(ours: &mut Vec<T>, theirs: &[T]) {
    if ours != theirs {
        ours.extend_from_slice(theirs);
        ours.sort();
        ours.dedup();
    }
}

/// A [`Ledger`] in lists, since JSON has no maps with structured keys.
#[derive(Serialize, Deserialize)]
struct Listed {
    pins: Vec<(PinKey, Pin)>,
    records: Vec<(Slot, Record)>,
    scaffolding: Vec<(Target, Vec<(KeyPath, Before)>)>,
}

impl From<Ledger> for Listed {
    fn from(Ledger { pins, records, scaffolding }: Ledger) -> Self {
        let scaffolding = scaffolding.into_iter().map(|(target, notes)| (target, Vec::from_iter(notes))).collect();
        Self { pins: Vec::from_iter(pins), records: Vec::from_iter(records), scaffolding }
    }
}

impl From<Listed> for Ledger {
    fn from(Listed { pins, records, scaffolding }: Listed) -> Self {
        let scaffolding = scaffolding.into_iter().map(|(target, notes)| (target, BTreeMap::from_iter(notes))).collect();
        Self { pins: BTreeMap::from_iter(pins), records: BTreeMap::from_iter(records), scaffolding }
    }
}

impl fmt::Display for PinKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)?;
        self.reference.as_ref().map_or(Ok(()), |reference| write!(f, " at {reference}"))
    }
}

impl Pin {
    /// The start of the commit's id, for messages.
    pub fn short(&self) -> &str {
        self.commit.get(..12).unwrap_or(&self.commit)
    }
}
