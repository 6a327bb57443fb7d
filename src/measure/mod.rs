//! What the clients really do: `verify` asks a running one, and `trim` reads their logs.

mod compare;
mod history;
mod hooks;
mod memory;
mod trim;
mod verify;

pub use compare::{Difference, Named};
pub use history::{History, Tally, days_ago};
pub use hooks::{HookReport, StartHook};
pub use trim::{DEFAULT_DAYS, Fate, LEAST_SESSIONS, Row, Trim};
pub use verify::{Outcome, Trial, Verdict};
