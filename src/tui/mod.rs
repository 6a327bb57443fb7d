//! The terminal interface. It edits drafts and writes nothing: the caller applies what the user has reviewed.

mod actions;
mod draw;
mod keys;
mod rows;
mod session;
mod uses;
mod view;

pub use actions::Reviewed;
pub use session::{Screen, run};
