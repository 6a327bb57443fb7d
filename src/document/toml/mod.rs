//! TOML, as Codex reads it. What is written is TOML 1.0.

mod inline;
mod node;
mod page;
mod read;
mod render;
mod rewrite;
mod string;

pub use node::Node;
pub use read::read;
pub use render::{can_hold, inline_toml, to_toml};
pub use rewrite::rewrite;
