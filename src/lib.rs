//! ctx compiles a `ctx.kdl` into the configuration of coding agents.
//!
//! Data flows down this list, and no module imports one below it.

#![forbid(unsafe_code)]

pub mod model;
pub mod platform;
pub mod files;
pub mod document;
pub mod state;
pub mod profile;
pub mod presets;
pub mod sources;
pub mod context;
pub mod clients;
pub mod hooks;
pub mod plan;
pub mod policy;
pub mod apply;
pub mod engine;
pub mod adopt;
pub mod measure;
pub mod report;
pub mod mcp;
pub mod tui;
pub mod lsp;
pub mod cli;
