//! Claude Code.

mod adapter;
mod copies;
mod discover;
mod flaws;
mod home;
mod integrations;
mod nested;
mod probe;
mod protections;
mod servers;
pub mod settings;
pub mod tokens;
mod validity;

pub use adapter::Claude;
pub use discover::discover;
pub use home::{Home, project_key};
pub use integrations::{STATUS_LINE, landmarks};
pub use nested::nested_memory;
pub use probe::Probe;
