//! What `ctx run` starts a client with.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::Rendered;
use crate::context::Context;
use crate::files::Project;
use crate::model::{Blob, Target, Write};

pub struct Launch<'a> {
    pub project: &'a Project,
    /// Where the client starts.
    pub folder: &'a Path,
    /// The user's own arguments for it.
    pub args: &'a [OsString],
    pub overrides: Map<String, Value>,
    /// From the widest profile to the project's own.
    pub held: Vec<Held>,
    pub unwritten: Unwritten<'a>,
}

/// Tells the gateway and the wrappers of one session which `profile` block that has.
pub const SESSION_PROFILE: &str = "CTX_PROFILE";

/// What this session wants, and what an apply would write for that.
pub struct Unwritten<'a> {
    pub context: &'a Context,
    pub entries: &'a Rendered,
    /// Those of the client's personal files. There are none without a `profile` block for just this session.
    pub writes: Vec<&'a Write>,
}

/// What a client is started with, besides the user's own arguments and variables.
#[derive(Default)]
pub struct Invocation {
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Files that `args` name, by their absolute paths. They are private, and lie in the cache.
    pub files: Vec<(PathBuf, Blob)>,
    /// The files whose unwritten changes it makes up for.
    pub carries: Vec<Target>,
    /// Where it starts, if not where the user is.
    pub folder: Option<PathBuf>,
}

/// The settings of one profile that could replace a stricter one of the user's, and so stand in no file.
pub struct Held {
    /// Where their relative paths start.
    pub root: PathBuf,
    pub settings: Map<String, Value>,
}
