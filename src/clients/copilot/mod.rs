//! GitHub Copilot: its CLI, and VS Code.

mod adapter;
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

pub use adapter::Copilot;
pub use probe::Probe;
