//! What `ctx run` starts a client with.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::files::Project;

pub struct Launch<'a> {
    pub project: &'a Project,
    /// Where the client starts.
    pub folder: &'a Path,
    /// The user's own arguments for it.
    pub args: &'a [OsString],
    pub overrides: Map<String, Value>,
    /// From the widest profile to the project's own.
    pub held: Vec<Held>,
}

/// What a client is started with, besides the user's own arguments and variables.
#[derive(Default)]
pub struct Invocation {
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Where it starts, if not where the user is.
    pub folder: Option<PathBuf>,
}

/// The settings of one profile that could replace a stricter one of the user's, and so stand in no file.
pub struct Held {
    /// Where their relative paths start.
    pub root: PathBuf,
    pub settings: Map<String, Value>,
}
