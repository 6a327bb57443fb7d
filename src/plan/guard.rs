//! Whether a real file, or an entry in it, is still ctx's to take back. Apply, destroy, undo and recovery all ask here.

use std::path::Path;

use foldhash::HashMap;

use crate::model::{Address, Route, Slot};
use crate::state::{Ledger, Record};

#[derive(Default)]
pub struct Guard<'a> {
    /// The personal ledgers of other checkouts, which share some files with this one.
    pub others: &'a [Ledger],
    /// The sources by their real paths, with their names.
    pub sources: HashMap<&'a Path, &'a str>,
}

/// Why something stays that ctx no longer wants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spared {
    /// A link has made its name lead to another file.
    Relinked,
    Source,
    WantedElsewhere,
    /// It was there before ctx.
    Borrowed,
}

impl Guard<'_> {
    /// What speaks against taking back `slot`, which was written by way of `then`, and `now` leads to `real`.
    pub fn spares(&self, slot: &Slot, then: &Route, now: &Route, real: &Path) -> Option<Spared> {
        let is_whole = slot.address == Address::File;
        // Where nobody knows whether the link is new, a whole file is too much to stake on it.
        if is_relinked(then, now) || (is_whole && *then == Route::Unknown && *now != Route::Direct) {
            Some(Spared::Relinked)
        } else if is_whole && self.sources.contains_key(real) {
            Some(Spared::Source)
        } else {
            self.held_elsewhere(slot).map(|_| Spared::WantedElsewhere)
        }
    }

    pub fn held_elsewhere(&self, slot: &Slot) -> Option<&Record> {
        self.others.iter().filter(|_| !slot.target.is_in_project()).find_map(|ledger| ledger.records.get(slot))
    }
}

/// Whether a name that led to its file by way of `then` is known to lead to another one `now`.
pub fn is_relinked(then: &Route, now: &Route) -> bool {
    *then != Route::Unknown && then != now
}
