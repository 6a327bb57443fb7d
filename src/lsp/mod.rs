//! The language server: an editor's questions about a profile, answered by the engine.

mod analysis;
mod buffer;
mod completion;
mod cursor;
mod definition;
mod diagnostics;
mod hover;
mod nodes;
mod server;
mod uri;
mod workspace;

pub use server::serve;
