//! `ctx.kdl`: its vocabulary, the typed profile that it decodes to, and edits to its text.

mod decode;
pub mod edit;
mod types;
pub mod vocabulary;

pub use decode::{Inputs, Role, parse, placeholders};
pub use types::*;

pub use crate::document::kdl::format;
