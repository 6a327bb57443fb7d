//! What users do, through the binary.

#[path = "../support/mod.rs"]
mod support;
