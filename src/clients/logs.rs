//! What a client's session logs say was used. Only names and times leave a reader.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::value::RawValue;

use crate::files::Machine;
use crate::model::{Found, limits};

/// A log is a file with one JSON object on each line.
pub trait Logs: Sync {
    /// The logs that may be of sessions in or below `roots`.
    fn files(&self, machine: &Machine, roots: &[PathBuf]) -> Vec<PathBuf>;

    /// Each line that tells of a use holds one of these, so that the others need no parsing.
    fn marks(&self) -> &'static [&'static str];

    /// `is_marked` says whether it holds one of the marks.
    fn read(&self, line: &[u8], is_marked: bool) -> serde_json::Result<Line>;

    /// Whether turning this item off would cost more than it saves.
    fn is_better_on(&self, _found: &Found) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Line {
    /// Whether the client is known to write such lines.
    pub is_known: bool,
    /// Where the session runs.
    pub folder: Option<PathBuf>,
    pub time: Option<Timestamp>,
    /// It is the model's, in the format that the reader knows. Only then does a lack of uses mean anything.
    pub is_answer: bool,
    /// The log is an agent's, and so no session of its own.
    pub is_aside: bool,
    pub uses: Vec<Used>,
    /// Other lines may tell of the same uses.
    pub is_echo: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Used {
    /// By the name that the model sees. The prefix alone stands for another use of its server.
    Tool(String),
    Agent(String),
    Skill(String),
    /// The name of a folder whose `SKILL.md` was read.
    SkillFolder(String),
}

pub fn time(value: Option<&RawValue>) -> Option<Timestamp> {
    value?.get().trim_matches('"').parse().ok()
}

/// The files below `folder` whose names hold `extension`, so compressed ones too.
pub fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|it| it.is_dir()) && depth < limits::DEPTH {
                folders.push((entry.path(), depth + 1));
            } else if entry.file_name().to_string_lossy().contains(extension) {
                files.push(entry.path());
            }
        }
    }
    files
}
