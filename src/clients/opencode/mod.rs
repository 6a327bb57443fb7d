//! OpenCode.

mod adapter;
mod config;
mod copies;
mod discover;
mod hooks;
mod permissions;
mod isolation;
mod pricing;
mod probe;
mod servers;
mod surfaces;

pub use adapter::OpenCode;
pub use probe::Probe;
