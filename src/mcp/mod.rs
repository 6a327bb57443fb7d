//! The MCP runtime: the gateway, the wrapper and the health check.
//!
//! Messages are relayed as raw JSON, so that fields unknown to ctx survive. A `Backend` keeps one server alive over
//! any `transport`; [`wrap`] puts one of them behind the client's `Upstream`, and the [`gateway`] any number.

mod backend;
mod calls;
pub mod doctor;
pub mod gateway;
mod launch;
mod lines;
mod manage;
mod message;
mod probe;
mod profiles;
pub mod restart;
mod toolbox;
mod transport;
mod upstream;
pub mod wrap;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use launch::Host;
pub use profiles::Profiles;
pub use upstream::{Service, Upstream};

/// How often idle threads look at clocks and files.
const TICK: Duration = Duration::from_millis(100);

/// One thread's panic must not take the other servers down.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A profile's timeout, short enough to add to any instant.
fn duration(seconds: f64) -> Duration {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    Duration::try_from_secs_f64(seconds).map_or(YEAR, |duration| duration.min(YEAR))
}
