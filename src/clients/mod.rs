//! One folder per client: find what it loads, and turn a context into its entries.

pub mod runtime;
mod search;

pub use search::Search;
