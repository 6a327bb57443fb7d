//! `use` lines, followed: built-in presets, local files and git repositories.

mod program;

pub use program::{Base, Layer, Program, Step};
