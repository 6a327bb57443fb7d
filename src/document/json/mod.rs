//! Strict JSON, and JSONC, which adds comments and trailing commas.

mod focus;
mod node;
mod read;
mod rewrite;
mod style;
mod tokens;

pub use focus::Focus;
pub use node::Node;
pub use read::{read, trailing_comma};
pub use rewrite::rewrite;
