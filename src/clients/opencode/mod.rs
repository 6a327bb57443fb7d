//! OpenCode.

mod probe;

pub use probe::Probe;
