//! What users do, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod apply;
mod copies;
mod doctor;
mod dropped;
mod edge;
mod editing;
mod faults;
mod formatting;
mod gate;
mod gateway;
mod git_presets;
mod https;
mod import;
mod init;
mod init_notes;
mod init_share;
mod integrate;
mod large;
mod limits;
mod lsp;
mod manage;
mod manual;
mod masking;
mod monorepo;
mod overlaps;
mod personal;
mod relay;
mod remote;
mod restrictions;
mod saved_plans;
mod sequences;
mod session;
mod shells;
mod survival;
mod toolbox;
mod undo;
mod usage;
mod wrap;
