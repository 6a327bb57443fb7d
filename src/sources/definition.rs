//! What a source file defines, in no client's format.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Link, Memory, SKILL_FILE};
use crate::document::Document;
use crate::document::markdown::{self, Markdown};
use crate::model::{Blob, Client, Clients, Kind, Span};

#[derive(Debug)]
pub struct Definition {
    pub kind: Kind,
    pub name: String,
    pub description: String,
    /// For a skill, its `SKILL.md`.
    pub file: File,
    pub body: Body,
    /// The pattern that matched it.
    pub span: Span,
    /// Whether that pattern spells out its path, and has no wildcard.
    pub is_named: bool,
    /// The clients that get it, if not all do.
    pub client: Option<Clients>,
    /// The `as=` that gave it its name. `body` then has that name too, while `file` is as it was read.
    pub renamed_at: Option<Span>,
    /// It is somebody else's and certain to be off, so only enough was read to list it.
    pub is_sketch: bool,
    /// Its links to files that are no part of it.
    pub links: Vec<Link>,
}

#[derive(Clone, Debug)]
pub struct File {
    /// From the root of the repository, or after the name of its preset. The same on every machine.
    pub name: String,
    /// Where it really is, unless it is built in.
    pub real: Option<PathBuf>,
    /// Whether it lies in the user's repository, where they can edit it and a model can read it.
    pub in_repository: bool,
    pub blob: Blob,
}

#[derive(Debug)]
pub enum Body {
    /// `when` holds the globs of the files that it is loaded for; none means always.
    Memory {
        memory: Arc<Memory>,
        when: Vec<String>,
    },
    Agent(Agent),
    /// An agent in Codex's own TOML.
    NativeAgent {
        text: String,
        instructions: String,
        /// Whether Codex keeps it from writing.
        is_sandboxed: bool,
    },
    Skill(Skill),
    /// `path` is its place below the client's folder of commands.
    Command {
        path: String,
        text: String,
        markdown: Markdown,
    },
}

#[derive(Debug)]
pub struct Agent {
    /// With LF line ends and no byte order mark.
    pub text: String,
    pub markdown: Markdown,
}

#[derive(Debug)]
pub struct Skill {
    /// The front matter of its `SKILL.md`.
    pub fields: Map<String, Value>,
    /// By path from the skill's folder.
    pub files: Vec<(String, File)>,
}

/// A `settings` file.
pub struct Fragment {
    pub client: Client,
    pub document: Document,
    /// See [`File::in_repository`].
    pub in_repository: bool,
    pub span: Span,
}

impl Definition {
    pub fn is_for(&self, client: Client) -> bool {
        self.client.is_none_or(|only| only.has(client))
    }

    /// The name in a skill's front matter, where that is not its folder's.
    pub fn alias(&self) -> Option<String> {
        let Body::Skill(skill) = &self.body else { return None };
        markdown::text_of(skill.fields.get("name")?).filter(|name| *name != self.name)
    }

    /// The `SKILL.md` files further down in a skill.
    pub fn inner_skills(&self) -> impl Iterator<Item = &(String, File)> {
        let files = if let Body::Skill(skill) = &self.body { &skill.files[..] } else { &[] };
        files.iter().filter(|(path, _)| path.strip_suffix(SKILL_FILE).is_some_and(|folder| folder.ends_with('/')))
    }

    /// Every file that it is made from.
    pub fn files(&self) -> Vec<&File> {
        match &self.body {
            Body::Skill(skill) => skill.files.iter().map(|(_, file)| file).collect(),
            _ => vec![&self.file],
        }
    }
}
