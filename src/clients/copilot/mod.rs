//! GitHub Copilot.

mod probe;

pub use probe::Probe;
