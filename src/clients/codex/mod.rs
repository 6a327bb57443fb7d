//! Codex.

mod discover;
mod home;
pub mod tokens;

pub use discover::discover;
pub use home::Home;
