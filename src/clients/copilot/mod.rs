//! GitHub Copilot.

mod isolation;
mod pricing;
mod probe;

pub use probe::Probe;
