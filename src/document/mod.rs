//! JSON, TOML, Markdown and KDL text: read a value with its span, splice one.

pub mod markdown;
mod compare;
mod edit;
mod intent;
mod json;
mod lines;
mod list;
mod parsed;
pub mod kdl;
mod scaffolding;
mod text;
mod toml;

pub use edit::edit;
pub use parsed::{Document, Format};
pub use scaffolding::{Before, Scaffolding};
pub use toml::{inline_toml, to_toml};
