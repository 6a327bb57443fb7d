//! JSON, TOML, Markdown and KDL text: read a value with its span, splice one.

pub mod markdown;
pub mod kdl;
mod scaffolding;

pub use scaffolding::{Before, Scaffolding};
