//! One folder per client: find what it loads, and turn a context into its entries.

mod search;

pub use search::Search;
