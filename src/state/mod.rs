//! What ctx remembers: the committed lock, and each person's ownership, choices and approvals.

mod folder;
mod guard;
mod ledger;
mod lock;
mod memo;
mod personal;
mod shelf;

pub use folder::Folder;
pub use guard::{GuardRule, GuardRules};
pub use ledger::{Ledger, Pin, PinKey, Record};
pub use lock::has_conflict_markers;
pub use memo::remembered;
pub use personal::{Personal, Saved};
pub use shelf::Shelf;
