//! Codex.

mod adapter;
mod carriers;
mod config;
mod copies;
mod discover;
mod flaws;
mod fragments;
mod home;
mod instructions;
mod integrations;
mod launch;
mod permissions;
mod probe;
mod protections;
mod servers;
mod validity;
pub mod tokens;

pub use adapter::Codex;
pub use config::{PROJECT_FILE, trust_entry, user_file};
pub use discover::discover;
pub use home::Home;
pub use instructions::sections;
pub use probe::Probe;
