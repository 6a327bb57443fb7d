//! Codex.

mod adapter;
mod config;
mod copies;
mod discover;
mod home;
mod instructions;
mod integrations;
mod servers;
pub mod tokens;

pub use adapter::Codex;
pub use config::trust_entry;
pub use discover::discover;
pub use home::Home;
