//! A value in valid text, kept only as far as it is asked for. `~/.claude.json` can have many megabytes.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use jsonc_parser::tokens::Token;
use jsonc_parser::{ast, parse_to_ast};
use serde_json::{Map, Value};

use super::tokens::{tokens, without_lone_surrogates};
use crate::document::list::List;
use crate::document::parsed::descend;

#[derive(Debug)]
pub struct Node {
    /// The decoded key of a field.
    pub name: String,
    /// Where a field's key is written. For any other value, an empty range at its start.
    pub key: Range<usize>,
    /// Where the value is written. Empty for the root of a blank file.
    pub range: Range<usize>,
    /// Where each object and array of the file is, in the order of their starts, so that one can be stepped over.
    containers: Arc<Vec<Range<usize>>>,
    items: OnceLock<Vec<Node>>,
    indexes: OnceLock<HashMap<String, usize>>,
    value: OnceLock<Value>,
}

impl Node {
    pub fn new(range: Range<usize>, containers: Arc<Vec<Range<usize>>>) -> Self {
        let (name, items, indexes, value) = Default::default();
        Self { name, key: range.start..range.start, range, containers, items, indexes, value }
    }

    pub fn is_object(&self, text: &str) -> bool {
        text[self.range.clone()].starts_with('{')
    }

    /// The fields of an object, repeated keys included, or the members of an array.
    pub fn items(&self, text: &str) -> &[Node] {
        self.items.get_or_init(|| {
            let (spelling, base) = (without_lone_surrogates(&text[self.range.clone()]), self.range.start);
            let (mut items, mut key, mut done) = (Vec::new(), None, base + 1);
            while let Some((token, range)) = tokens(&spelling, done - base).next() {
                let range = base + range.start..base + range.end;
                let container = self.containers.binary_search_by_key(&range.start, |it| it.start);
                let range = container.map_or(range, |index| self.containers[index].clone());
                done = range.end;
                match token {
                    Token::CloseBrace | Token::CloseBracket => break,
                    Token::Comma | Token::Colon | Token::CommentLine(_) | Token::CommentBlock(_) => {}
                    Token::String(name) if key.is_none() && self.is_object(text) => key = Some((name.into(), range)),
                    _ => {
                        let (name, key) = key.take().unwrap_or((String::new(), range.start..range.start));
                        items.push(Self { name, key, ..Self::new(range, Arc::clone(&self.containers)) });
                    }
                }
            }
            items
        })
    }

    pub fn list<'a>(&self, text: &'a str) -> List<'a> {
        List::new(text, self.range.clone(), self.items(text).iter().map(|it| it.key.start..it.range.end).collect())
    }

    pub fn is_commented(&self, text: &str) -> bool {
        let is_container = text[self.range.clone()].starts_with(['{', '[']);
        is_container && (text[self.key.end..self.range.start].contains('/') || self.list(text).is_commented())
    }

    /// Of two fields with one key, the last counts.
    pub fn field(&self, text: &str, key: &str) -> Option<&Self> {
        let fields = self.is_object(text).then(|| self.items(text))?;
        let indexes = self.indexes.get_or_init(|| fields.iter().map(|it| it.name.clone()).zip(0..).collect());
        fields.get(*indexes.get(key)?)
    }

    pub fn find(&self, text: &str, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.field(text, key))
    }

    pub fn value(&self, text: &str) -> &Value {
        self.value.get_or_init(|| {
            // The parser's loose defaults do no harm, since the text has been checked.
            let spelling = without_lone_surrogates(&text[self.range.clone()]);
            let tree = parse_to_ast(&spelling, &Default::default(), &Default::default()).ok().and_then(|it| it.value);
            tree.map_or_else(|| Map::new().into(), decode)
        })
    }

    pub fn get(&self, text: &str, path: &[String]) -> Option<&Value> {
        match (self.value.get(), path) {
            (Some(value), _) => descend(value, path),
            (None, []) => Some(self.value(text)),
            (None, [key, rest @ ..]) => self.field(text, key)?.get(text, rest),
        }
    }
}

fn decode(tree: ast::Value) -> Value {
    match tree {
        ast::Value::Object(it) => {
            it.properties.into_iter().map(|it| (it.name.into_string(), decode(it.value))).collect()
        }
        ast::Value::Array(it) => it.elements.into_iter().map(decode).collect(),
        ast::Value::StringLit(it) => it.value.into(),
        // JavaScript reads a number too large for a float, and writes it back as null.
        ast::Value::NumberLit(it) => it.value.parse().map_or(Value::Null, Value::Number),
        ast::Value::BooleanLit(it) => it.value.into(),
        ast::Value::NullKeyword(_) => Value::Null,
    }
}
