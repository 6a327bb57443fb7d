//! What users do, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod apply;
mod copies;
mod personal;
