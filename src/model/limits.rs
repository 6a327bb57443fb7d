//! The most that ctx accepts. Each limit lies well above real use, and input past it gets a quick refusal.

const MIB: u64 = 1024 * 1024;

/// A profile or preset.
pub const PROFILE_BYTES: u64 = MIB;
/// Blocks within blocks in a profile.
pub const PROFILE_DEPTH: usize = 16;
/// Any other file.
pub const FILE_BYTES: u64 = 64 * MIB;
/// The values in a JSON or TOML file, each of which takes far more memory than text.
pub const JSON_VALUES: usize = 3_000_000;
pub const TOML_VALUES: usize = 1_000_000;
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
/// The applies that `undo` can take back.
pub const UNDO_STEPS: usize = 20;
/// What their journals take together, besides the newest.
pub const UNDO_BYTES: u64 = 64 * MIB;
/// A server's handshake, unless it sets a timeout.
pub const STARTUP_SECONDS: f64 = 30.0;
/// A variable's command, unless its server sets a start-up timeout. It ends while the client still waits for the cause.
pub const VARIABLE_SECONDS: f64 = 20.0;
/// One MCP message, or all that a toolbox's command prints.
pub const MESSAGE_BYTES: usize = 32 * MIB as usize;
/// What the model gets of each output stream of a toolbox's command.
pub const TOOL_OUTPUT_BYTES: usize = 256 * 1024;
/// Lines and messages other than answers that a server may send within ten seconds.
pub const UNASKED_MESSAGES: usize = 20_000;
/// The pages of one server's tool list.
pub const TOOL_PAGES: usize = 1_000;
/// A shell line that the guard reads. It asks about a longer one.
pub const SHELL_LINE_BYTES: usize = MIB as usize;
/// Shells within shells in such a line.
pub const SHELL_DEPTH: usize = 8;
/// One line of a client's session log.
pub const LOG_LINE_BYTES: usize = 32 * MIB as usize;
/// The problems reported for one profile.
pub const PROBLEMS: usize = 100;
