//! Strict JSON, as Claude Code reads it.

mod focus;
mod node;
mod read;
mod rewrite;
mod scan;
mod style;

pub use focus::Focus;
pub use node::Node;
pub use read::read;
pub use rewrite::rewrite;
