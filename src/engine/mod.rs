//! The one way from the profiles to the clients' files. Every front end takes it, and holds no policy of its own.
//!
//! A [`Snapshot`] reads what ctx remembers. [`Snapshot::resolve`] turns it and a [`Request`] into a [`Resolution`]: what
//! is on, and the entries that bring it about. [`Resolution::plan`] compares those with the files, and [`commit`]
//! writes. [`Convergence`] is all of that, with the user's say in between.

mod edit;
mod planning;
mod query;
mod request;
mod resolution;
mod resolve;
mod snapshot;

pub use edit::*;
pub use planning::*;
pub use query::*;
pub use request::{Overwrite, Request};
pub use resolution::Resolution;
pub use resolve::{Means, PlannedLocks, Provider, Supplies, own_presets, validate, validate_presets};
pub use snapshot::Snapshot;
