//! Gemini CLI.

mod probe;

pub use probe::Probe;
