//! Gemini CLI.

mod adapter;
mod approvals;
mod copies;
mod discover;
mod hooks;
mod permissions;
mod isolation;
mod pricing;
mod probe;
mod servers;
mod settings;
mod surfaces;

pub use adapter::Gemini;
pub use probe::Probe;
