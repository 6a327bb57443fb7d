//! `use` lines, followed: built-in presets, local files and git repositories.

pub mod builtin;
mod flatten;
mod git;
mod options;
mod pins;
mod program;
mod reader;

pub use flatten::load;
pub use git::{Checkouts, short_name};
pub use options::{Fetch, Options};
pub use program::{Base, Layer, Program, Step};
