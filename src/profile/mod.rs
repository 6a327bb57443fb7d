//! `ctx.kdl`: its vocabulary, the typed profile that it decodes to, and edits to its text.

mod decode;
pub mod edit;
mod policy;
mod types;
pub mod vocabulary;

pub use decode::{Inputs, Role, parse, placeholders};
pub use policy::{Policy, Requirement};
pub use types::*;

pub use crate::document::kdl::format;
