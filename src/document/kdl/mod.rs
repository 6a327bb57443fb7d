//! KDL v2 text as a tree of nodes with byte ranges.

mod node;
mod quote;
mod read;
mod splice;

pub use node::{Block, Literal, Node, Property, Value};
pub use quote::{quote, quote_raw, word};
pub use read::read;
pub use splice::{INDENT, Splicer, splice};
