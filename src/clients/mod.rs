//! One folder per client: find what it loads, and turn a context into its entries.
