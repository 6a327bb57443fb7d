//! The most that ctx accepts. Each limit lies well above real use, and input past it gets a quick refusal.

const MIB: u64 = 1024 * 1024;

/// A profile or preset.
pub const PROFILE_BYTES: u64 = MIB;
/// Any other file.
pub const FILE_BYTES: u64 = 64 * MIB;
/// All the sources of one project together.
pub const SOURCE_BYTES: u64 = 512 * MIB;
/// The files that one pattern or skill folder yields.
pub const FILES: usize = 100_000;
/// Levels of nesting in a document, a folder tree or a chain of presets or imports.
pub const DEPTH: usize = 64;
/// Front matter that is read as YAML. In a longer one, every value is plain text.
pub const FRONT_MATTER_BYTES: usize = 256 * 1024;
/// A tool call through the gateway, unless its server or tool sets a timeout.
pub const TOOL_SECONDS: f64 = 60.0;
/// The problems reported for one profile.
pub const PROBLEMS: usize = 100;
