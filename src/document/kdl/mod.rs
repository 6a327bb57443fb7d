//! KDL v2 text as a tree of nodes with byte ranges.
//!
//! The `kdl` crate parses it, but never sees the text as it was saved. A scan goes first, which explains mistakes in
//! the words of whoever made them, and hands on what was meant: without comments, and one top-level node at a time.

mod foreign;
mod format;
mod literals;
mod node;
mod quote;
mod read;
mod scan;
mod splice;
pub mod tokens;

pub use format::format;
pub use node::{Block, Literal, Node, Property, Value};
pub use quote::{quote, quote_raw, word};
pub use read::read;
pub use splice::{INDENT, Splicer, splice};
