//! A client's file, read.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use serde_json::Value;

use super::{json, lines, toml};
use crate::model::{Address, Client, Code, Diagnostic, Digest, KeyPath, Result, Source, Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    Toml,
    /// Plain lines, read as a root array of strings.
    Lines,
}

/// A valid file, with its values and their positions. Whatever can wait is worked out on first use.
#[derive(Debug)]
pub struct Document {
    source: Arc<Source>,
    pub(super) tree: Tree,
    /// For each array that was searched, the index of each member.
    members: Mutex<HashMap<KeyPath, HashMap<Digest, usize>>>,
}

#[derive(Debug)]
pub(super) enum Tree {
    Json(json::Node),
    Toml(Value, OnceLock<toml::Node>),
    Lines(Value),
}

impl Document {
    pub fn parse(format: Format, source: Arc<Source>) -> Result<Self> {
        let tree = match format {
            Format::Json | Format::Jsonc => Tree::Json(json::read(&source, format)?),
            Format::Toml => Tree::Toml(toml::read(&source)?, OnceLock::new()),
            Format::Lines => Tree::Lines(lines::read(&source.text)),
        };
        Ok(Self { source, tree, members: Mutex::default() })
    }

    /// The two sides of the merge conflict in `source`, if it has one and both are valid.
    pub fn parse_sides(format: Format, source: &Source) -> Option<[Self; 2]> {
        let [ours, theirs] =
            super::sides(&source.text)?.map(|text| Self::parse(format, source.revised(&source.name, text)));
        Some([ours.ok()?, theirs.ok()?])
    }

    /// Like [`Self::parse`], for a file of `client`. An error that looks harmless says what the client makes of it.
    pub fn parse_for(client: Client, format: Format, source: Arc<Source>) -> Result<Self> {
        Self::parse(format, source).map_err(|problem| match problem.code {
            Code::JsonComment | Code::JsonTrailingComma => {
                problem.so(format_args!("{} discards the whole file", client.title()))
            }
            _ => problem,
        })
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The whole file's value. For a part of a large file, [`Self::get`] is much cheaper.
    pub fn value(&self) -> &Value {
        match &self.tree {
            Tree::Json(root) => root.value(&self.source.text),
            Tree::Toml(value, _) | Tree::Lines(value) => value,
        }
    }

    pub fn get(&self, path: &[String]) -> Option<&Value> {
        match &self.tree {
            Tree::Json(root) => root.get(&self.source.text, path),
            Tree::Toml(value, _) | Tree::Lines(value) => descend(value, path),
        }
    }

    /// Where the last key of `path` is written.
    pub fn span(&self, path: &[String]) -> Option<Span> {
        let key = match &self.tree {
            Tree::Json(root) => root.find(&self.source.text, path)?.key.clone(),
            Tree::Toml(..) => self.toml_node(path)?.key.clone(),
            Tree::Lines(_) => path.is_empty().then_some(0..0)?,
        };
        Some(self.source.span(key))
    }

    pub fn at(&self, address: &Address) -> Option<&Value> {
        let value = self.get(address.path())?;
        let Address::Member(path, digest) = address else { return Some(value) };
        let members = value.as_array()?;
        let mut arrays = self.members.lock().unwrap_or_else(PoisonError::into_inner);
        let indexes =
            arrays.entry(path.clone()).or_insert_with(|| members.iter().map(Digest::of_value).zip(0..).collect());
        members.get(*indexes.get(digest)?)
    }

    pub(super) fn into_text(self) -> String {
        Arc::try_unwrap(self.source).map_or_else(|shared| shared.text.clone(), |source| source.text)
    }

    /// Whether removing the emptied container at `path` would lose a comment.
    pub(super) fn is_commented(&self, path: &[String]) -> bool {
        let text = &self.source.text;
        match &self.tree {
            Tree::Json(root) => root.find(text, path).is_some_and(|node| node.is_commented(text)),
            _ => self.toml_node(path).is_some_and(|node| node.is_commented(text)),
        }
    }

    /// How the value at `path` is written, if this is TOML.
    pub(super) fn toml_node(&self, path: &[String]) -> Option<&toml::Node> {
        let Tree::Toml(_, outline) = &self.tree else { return None };
        let root = outline.get_or_init(|| toml::Node::outline(&self.source.text));
        path.iter().try_fold(root, |node, key| node.fields.get(key))
    }
}

pub(super) fn descend<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| value.get(key))
}

pub(super) fn too_many_values(source: &Source, limit: usize) -> Diagnostic {
    Diagnostic::error(Code::TooLarge, format!("{} holds more than {limit} values", source.name))
        .in_file(&source.name)
        .with_help("remove what is not configuration")
}

pub(super) fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error(Code::TooDeep, format!("{} is nested more than {} levels deep", span.source.name, limits::DEPTH))
        .at(span, "past the limit")
        .with_help("flatten this value, or remove it")
}
