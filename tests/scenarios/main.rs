//! What users do, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod apply;
mod copies;
mod editing;
mod manual;
mod overlaps;
mod personal;
mod gateway;
mod relay;
mod remote;
mod toolbox;
mod wrap;
mod doctor;
mod formatting;
mod gate;
mod git_presets;
mod monorepo;
mod saved_plans;
mod sequences;
mod manage;
mod integrate;
mod session;
mod lsp;
mod shells;
mod import;
mod init;
mod edge;
mod faults;
mod limits;
mod masking;
mod survival;
mod undo;
