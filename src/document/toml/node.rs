//! Where and how each value of a TOML file is written.

use std::ops::Range;

use indexmap::IndexMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::document::list::List;
use crate::document::text::{BLANKS, body_start};
use crate::document::trivia;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// To the right of `=`: a scalar, an array or an inline table.
    Inline,
    /// A table that dotted keys pass through: `a` in `a.b = 1`.
    Dotted,
    /// A table under `[a]` or `[[a]]`, or the root.
    Section,
    /// A table that only headers pass through: `a` in `[a.b]`.
    Implied,
    /// An array of `[[a]]` sections.
    Sections,
}

#[derive(Debug)]
pub struct Node {
    pub form: Form,
    /// The last part of its key.
    pub key: Range<usize>,
    /// An inline value, or a section's header. Empty for the root.
    pub range: Range<usize>,
    pub fields: IndexMap<String, Node>,
    pub members: Vec<Node>,
}

impl Node {
    /// The root of `text`, which is known to be valid.
    pub fn outline(text: &str) -> Self {
        let (root, _) = DeTable::parse_recoverable(text);
        let start = body_start(text)..body_start(text);
        let root = Spanned::new(start.clone(), DeValue::Table(root.into_inner()));
        Self { form: Form::Section, ..Self::new(text, start, &root) }
    }

    fn new(text: &str, key: Range<usize>, value: &Spanned<DeValue>) -> Self {
        let range = value.span();
        let mut node = Self { form: Form::Inline, key, range, fields: IndexMap::new(), members: Vec::new() };
        match value.get_ref() {
            DeValue::Table(table) => {
                let fields = table.iter().map(|(key, it)| (key.get_ref().to_string(), Self::new(text, key.span(), it)));
                node.fields = fields.collect();
                node.form = match text[value.span()].bytes().next() {
                    Some(b'{') => Form::Inline,
                    Some(b'[') => Form::Section,
                    _ if node.fields.values().any(Self::is_in_body) => Form::Dotted,
                    _ => Form::Implied,
                };
            }
            DeValue::Array(members) => {
                node.members = members.iter().map(|it| Self::new(text, it.span(), it)).collect();
                if node.members.iter().any(|member| member.form == Form::Section) {
                    node.form = Form::Sections;
                }
            }
            _ => {}
        }
        node
    }

    /// Whether it is written as `key = value` lines in its parent's section.
    fn is_in_body(&self) -> bool {
        matches!(self.form, Form::Inline | Form::Dotted)
    }

    /// Whether it exists only through its entries.
    pub fn is_implied(&self) -> bool {
        matches!(self.form, Form::Dotted | Form::Implied | Form::Sections)
    }

    /// The values of the `key = value` pairs that make up this table, dotted ones included, in the file's order.
    pub fn pairs(&self) -> Vec<&Self> {
        let mut pairs = Vec::new();
        for field in self.fields.values() {
            match field.form {
                Form::Inline => pairs.push(field),
                Form::Dotted => pairs.extend(field.pairs()),
                _ => {}
            }
        }
        pairs.sort_by_key(|pair| pair.range.start);
        pairs
    }

    /// The sections at and below this node, but for the root.
    pub fn sections(&self) -> Vec<&Self> {
        let own = (self.form == Form::Section && !self.range.is_empty()).then_some(self);
        let children = self.fields.values().chain(&self.members).filter(|child| child.form != Form::Inline);
        own.into_iter().chain(children.flat_map(Self::sections)).collect()
    }

    /// The items of an inline array or table.
    pub fn list<'a>(&self, text: &'a str) -> List<'a> {
        let mut items: Vec<_> = self.members.iter().map(|member| member.range.clone()).collect();
        // The parser does not say where a dotted key starts, but only trivia and a comma can precede it.
        for pair in self.pairs() {
            let rest = trivia::skip(&text[items.last().map_or(self.range.start + 1, |item| item.end)..]);
            items.push(text.len() - rest.strip_prefix(',').map_or(rest, trivia::skip).len()..pair.range.end);
        }
        List::new(text, self.range.clone(), items)
    }

    /// Whether this container has a comment that is not about one of its entries, and would be lost with it.
    pub fn is_commented(&self, text: &str) -> bool {
        match self.form {
            Form::Section => text[self.range.end..].trim_start_matches(BLANKS).starts_with('#'),
            Form::Inline if text[self.range.clone()].starts_with(['[', '{']) => self.list(text).is_commented(),
            _ => false,
        }
    }
}
