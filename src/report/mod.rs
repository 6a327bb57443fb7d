//! Results as text, JSON or annotations.

pub mod adoption;
pub mod check;
pub mod diagnostics;
pub mod diff;
mod excerpt;
mod fields;
pub mod github;
pub mod items;
pub mod json;
pub mod masker;
pub mod notes;
pub mod plan;
mod private_profile;
mod public;
pub mod quotes;
pub mod runs;
pub mod session;
pub mod status;
pub mod style;
pub mod terminal;
pub mod trim;
pub mod undo;
pub mod verify;
pub mod review;
pub mod estate;
pub mod holdings;
pub mod within;
