//! Edge cases and seeded property tests, through the library.

mod apply;
mod discovery;
mod editors;
mod fmt;
mod front_matter;
mod gallery;
mod git_presets;
mod interface;
mod language;
mod lock;
mod personal;
mod presets;
mod profile_edits;
mod secrets;
#[path = "../support/mod.rs"]
mod support;
