//! Results as text, JSON or annotations.

pub mod adoption;
pub mod check;
pub mod diagnostics;
mod excerpt;
pub mod fields;
pub mod github;
pub mod items;
pub mod json;
pub mod notes;
pub mod plan;
pub mod session;
pub mod status;
pub mod style;
pub mod terminal;
pub mod undo;
pub mod update;

/// After this long, a diff settles for a result that is correct but not the shortest.
const DIFF_TIME: std::time::Duration = std::time::Duration::from_secs(1);
