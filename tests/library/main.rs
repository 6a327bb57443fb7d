//! Edge cases and seeded property tests, through the library.

#[path = "../support/mod.rs"]
mod support;
mod lock;
mod personal;
mod secrets;
mod apply;
mod discovery;
mod front_matter;
mod git_presets;
mod presets;
mod editors;
mod language;
mod gallery;
mod fmt;
mod profile_edits;
mod interface;
