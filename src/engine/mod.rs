//! The one place that runs load → resolve → plan → apply. Every front end goes through it.
//!
//! A [`Snapshot`] reads what ctx remembers. [`Snapshot::resolve`] makes a [`Resolution`]: what is on, and the entries
//! that bring it about. [`Resolution::plan`] compares those with the files, and [`Resolution::commit`] writes.

mod approval;
mod findings;
mod inventory;
mod names;
mod nesting;
mod observe;
mod planning;
mod portability;
mod resolution;
mod snapshot;
mod undo;
mod untracked;

pub use approval::Startable;
pub use findings::{Stale, Usage};
pub use resolution::{Draft, Request, Resolution};
pub use snapshot::Snapshot;
pub use undo::plan_undo;
