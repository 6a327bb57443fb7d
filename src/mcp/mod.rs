//! The MCP runtime: the gateway, the wrapper and the health check.
//!
//! Messages are relayed as raw JSON, so that fields unknown to ctx survive. A `Backend` keeps one server alive over
//! any `transport`; [`wrap`] puts one of them behind the client's `Upstream`, and the [`gateway`] any number.
//! Inside, everything is a session; `stateless` says how the revision without sessions is translated at either end.
//! No module imports one below it in this list.

mod object;
mod message;
mod protocol;
mod stateless;
mod lines;
mod calls;
mod upstream;
mod masking;
mod run;
mod defined;
mod launch;
mod entries;
mod approval;
mod vault;
pub mod restart;
mod web;
mod download;
mod oauth;
mod transport;
mod backend;
mod toolbox;
pub mod login;
pub mod wrap;
mod offer;
mod profiles;
pub mod doctor;
mod manage;
pub mod gateway;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use download::download;
pub use launch::{Caller, Host};
pub use profiles::Profiles;
pub use upstream::{Service, Upstream};

/// A release build aborts on a panic, so poison needs no handling.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A profile's timeout, short enough to add to any instant.
fn duration(seconds: f64) -> Duration {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    Duration::try_from_secs_f64(seconds).map_or(YEAR, |duration| duration.min(YEAR))
}
