//! What users do, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod apply;
mod copies;
mod personal;
mod gateway;
mod relay;
mod remote;
mod toolbox;
mod wrap;
mod doctor;
