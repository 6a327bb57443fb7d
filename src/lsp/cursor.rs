//! What the language expects at one place of a buffer.

use super::nodes::{Entry, Node, nodes};
use crate::model::Kind;
use crate::profile::vocabulary::{self, Field, Word};

pub struct Cursor {
    pub offset: usize,
    /// The entry under it, or an empty one between entries.
    pub entry: Entry,
    pub expects: Expects,
    node: Node,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expects {
    Name,
    /// The argument with this index, or else a property.
    Argument(usize),
    /// The name of a property that has its `=` already.
    Key,
    /// A property's value.
    Value,
}

/// What an entry refers to outside the vocabulary.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// A name or a glob over names.
    Items(Kind),
    /// A path or glob that defines items.
    Sources,
    /// Any other path.
    File,
    Preset,
    /// A tool of the server around it.
    Tool,
}

impl Cursor {
    /// Nothing inside a comment.
    pub fn at(text: &str, offset: usize) -> Option<Self> {
        let node = nodes(text).find(|node| node.end >= offset)?;
        if node.comments.iter().any(|comment| comment.contains(&offset)) {
            return None;
        }
        let (before, rest) = node.entries.split_at(node.entries.partition_point(|entry| entry.range.end < offset));
        let entry = rest.first().filter(|entry| entry.start() <= offset).cloned();
        let entry = entry.unwrap_or(Entry { range: offset..offset, ..Entry::default() });
        let expects = match entry.key {
            _ if before.is_empty() => Expects::Name,
            Some(_) if offset < entry.range.start => Expects::Key,
            Some(_) => Expects::Value,
            None => Expects::Argument(before[1..].iter().filter(|it| it.key.is_none()).count()),
        };
        Some(Self { offset, entry, expects, node })
    }

    /// The words that a node here can start with.
    pub fn words(&self) -> &'static [&'static Word] {
        vocabulary::words_in(self.node.parents.iter().map(String::as_str))
    }

    pub fn word(&self) -> Option<&'static Word> {
        vocabulary::find(self.words(), self.node.name()?)
    }

    pub fn field(&self) -> Option<&'static Field> {
        match self.expects {
            Expects::Name => None,
            Expects::Argument(index) => self.word()?.argument(index),
            Expects::Key | Expects::Value => self.word()?.property(&self.entry.key.as_ref()?.0),
        }
    }

    pub fn subject(&self) -> Option<Subject> {
        let Expects::Argument(index) = self.expects else { return None };
        match (self.word()?.name, index) {
            ("enable" | "disable", 1..) => self.first_argument()?.parse().ok().map(Subject::Items),
            ("server" | "toolbox", 0) => Some(Subject::Items(Kind::Server)),
            ("memory" | "agents" | "skills" | "commands", _) => Some(Subject::Sources),
            ("settings", 1) | ("untracked", _) => Some(Subject::File),
            ("use", 0) => Some(Subject::Preset),
            ("deny-tools", _) => Some(Subject::Tool),
            _ => None,
        }
    }

    /// The name in the last `server` node before it.
    pub fn server(&self, text: &str) -> Option<String> {
        let before = nodes(text).take_while(|node| node.end < self.offset);
        Some(before.filter(|node| node.name() == Some("server")).last()?.entries.get(1)?.text.clone())
    }

    pub fn has_property(&self, name: &str) -> bool {
        self.node.entries.iter().filter_map(|entry| entry.key.as_ref()).any(|(key, _)| key == name)
    }

    /// The node without its block, as it stands in `text`.
    pub fn head<'a>(&self, text: &'a str) -> &'a str {
        let ends = self.node.entries.first().zip(self.node.entries.last());
        ends.map_or("", |(first, last)| &text[first.range.start..last.range.end])
    }

    fn first_argument(&self) -> Option<&str> {
        self.node.entries.iter().skip(1).find(|entry| entry.key.is_none()).map(|entry| entry.text.as_str())
    }
}
