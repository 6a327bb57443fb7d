//! `ctx.kdl`: its vocabulary, the typed profile that it decodes to, and edits to its text.

mod types;

pub use types::*;
