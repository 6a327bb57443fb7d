//! One folder per client: find what it loads, and turn a context into its entries.

pub mod runtime;
pub mod claude;
pub mod codex;
mod finder;
mod search;

pub use search::Search;
