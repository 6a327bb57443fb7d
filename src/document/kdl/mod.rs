//! KDL v2 text as a tree of nodes with byte ranges.
//!
//! A scan finds the nodes, because it can explain a mistake in the words of whoever made it, and go on with what was
//! meant. The `kdl` crate reads the escapes, numbers and multi-line strings, and in tests it judges whole documents.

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
