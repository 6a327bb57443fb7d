//! The one place that runs load → resolve → plan → apply. Every front end goes through it.
//!
//! A [`Snapshot`] reads what ctx remembers. [`Snapshot::resolve`] makes a [`Resolution`]: what is on, and the entries
//! that bring it about. [`Resolution::plan`] compares those with the files, and [`Resolution::commit`] writes.

mod adding;
mod all;
mod authoring;
mod behind;
mod removing;
mod review;
mod approval;
mod blocks;
mod catch_up;
mod census;
mod claims;
mod copies;
mod edits;
mod exposure;
mod exclusion;
mod findings;
mod formatting;
mod inputs;
mod inventory;
mod lines;
mod launch;
mod leftovers;
mod names;
mod nesting;
mod observe;
mod own_files;
mod planning;
mod portability;
mod resolution;
mod saved;
mod servers;
mod snapshot;
mod supplies;
mod undo;
mod untracked;
mod update;
mod validation;
mod worlds;

pub use adding::{Asked, Offer, Terms};
pub use all::projects_below;
pub use approval::Startable;
pub use edits::{Draft, Toggle};
pub use exclusion::exclusion;
pub use findings::{Stale, Usage};
pub use formatting::plan_formatting;
pub use inputs::fixed_inputs;
pub use nesting::PlannedLocks;
pub use resolution::{Request, Resolution};
pub use review::{Move, Review, Runs};
pub use saved::SavedPlan;
pub use servers::{OwnSwitches, Servers, restrictions};
pub use snapshot::Snapshot;
pub use supplies::{Means, Provider, Supplies};
pub use undo::plan_undo;
pub use update::Newer;
