//! The real Claude Code and Codex, against mock model APIs. `.ci/run` installs them and runs these tests;
//! with both on `PATH`, so does `cargo test --test clients -- --ignored`.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod concurrency;
mod harness;
mod world;

mod compile;
mod corners;
mod differential;
mod discovery;
mod probes;
mod readme;
mod tokens;
mod everything;
mod runtime;
mod nested;
mod presets;
mod integrations;
mod terminal;
mod adopt;
