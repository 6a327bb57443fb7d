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
pub use config::{PROJECT_FILE, trust_entry, user_file};
pub use discover::discover;
pub use home::Home;
pub use instructions::sections;
