//! Results as text, JSON or annotations.

pub mod diagnostics;
mod excerpt;
pub mod terminal;
