//! What ctx remembers: the committed lock, and each person's ownership, choices and approvals.

mod ledger;

pub use ledger::{Ledger, Pin, PinKey, Record};
