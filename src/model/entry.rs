//! Entries: everything that a client needs, as values at addresses in files.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use memchr::memchr;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::item::words;
use super::{Client, Digest, Kind, Span};

/// Keys from the root of a JSON or TOML document.
pub type KeyPath = Vec<String>;

pub fn key_path(keys: &[&str]) -> KeyPath {
    keys.iter().map(|&key| key.to_owned()).collect()
}

words! {
    /// Whether a change is committed for the team or stays with one person.
    Scope { Shared, Personal }
}

/// A file that ctx writes, named so that the name survives a move of the project. Relative paths use `/`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// Below the folder of `ctx.kdl`. The only kind that `ctx.lock` holds.
    Project(String),
    /// Below the main checkout, so worktrees and nested profiles share it.
    Repository(String),
    /// Below git's common folder.
    Git(String),
    /// One of the user's own files, by absolute path.
    User(PathBuf),
}

impl Target {
    /// Whether it belongs to one checkout alone.
    pub fn is_in_project(&self) -> bool {
        matches!(self, Self::Project(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Address {
    File,
    Key(KeyPath),
    /// The member of the array at this path whose [`Digest::of_value`] is given.
    Member(KeyPath, Digest),
}

impl Address {
    pub fn member(path: KeyPath, value: &Value) -> Self {
        Self::Member(path, Digest::of_value(value))
    }

    pub fn path(&self) -> &[String] {
        match self {
            Self::File => &[],
            Self::Key(path) | Self::Member(path, _) => path,
        }
    }
}

/// The unit of ownership.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub target: Target,
    pub address: Address,
}

/// How a target leads to its real file. What ctx owns is that file, whatever a link may make of the name later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// Version 1 of the lock, the state and the journal does not say.
    #[default]
    Unknown,
    Direct,
    /// Through a link to this path: from where the target starts, or absolute for one of the user's files.
    Linked(String),
}

/// The content of a whole file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub bytes: Arc<Vec<u8>>,
    pub executable: bool,
    /// Only its owner can read it, so a copy must be as closed.
    pub private: bool,
}

impl Blob {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: Arc::new(bytes.into()), executable: false, private: false }
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok()
    }

    /// The bytes with LF line ends, so that every checkout agrees. Binary content stays as it is.
    pub fn normalised(&self) -> Cow<'_, [u8]> {
        if memchr(b'\r', &self.bytes).is_none() || self.bytes.contains(&0) {
            return Cow::Borrowed(&self.bytes);
        }
        let lines = self.bytes.split_inclusive(|&byte| byte == b'\n');
        let parts = lines.flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |line| [line, b"\n"]));
        Cow::Owned(parts.flatten().copied().collect())
    }

    /// `text` with CRLF line ends if this file has them.
    pub fn with_same_line_ends(&self, text: &str) -> String {
        let crlf = self.bytes.split(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"));
        if crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.normalised())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    File(Blob),
    Value(Value),
}

words! {
    /// What an entry does for its item.
    Verb { Define, Disable, Enable, Approve, Ignore }
}

/// What an entry is about. It prints as in a plan: `server github`, `disable agent Explore`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Subject {
    pub verb: Verb,
    /// Nothing for a plain setting, or a single tool.
    pub kind: Option<Kind>,
    pub name: String,
}

impl Subject {
    pub fn item(verb: Verb, kind: Kind, name: impl Into<String>) -> Self {
        Self { verb, kind: Some(kind), name: name.into() }
    }

    pub fn setting(name: impl Into<String>) -> Self {
        Self { verb: Verb::Define, kind: None, name: name.into() }
    }

    pub fn is_setting(&self) -> bool {
        self.verb == Verb::Define && self.kind.is_none()
    }

    pub fn kind_word(&self) -> &'static str {
        self.kind.map_or(if self.verb == Verb::Disable { "tool" } else { "setting" }, Into::into)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verb {
            Verb::Define => write!(f, "{} {}", self.kind_word(), self.name),
            Verb::Ignore => write!(f, "ignore {}", self.name),
            verb => write!(f, "{verb} {} {}", self.kind_word(), self.name),
        }
    }
}

/// One thing that the profile wants in a client's file.
#[derive(Clone, Debug)]
pub struct Entry {
    pub slot: Slot,
    pub content: Content,
    pub subject: Subject,
    /// Nothing for git's own files.
    pub client: Option<Client>,
    /// The profile text that asked for it.
    pub asked_by: Option<Span>,
    /// The file that a copy is made from, as users see it.
    pub copy_of: Option<String>,
}
