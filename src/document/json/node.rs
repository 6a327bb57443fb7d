//! A value in valid JSON text, decoded only as far as it is asked for. `~/.claude.json` can have many megabytes.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use serde::Deserializer as _;
use serde_json::{Map, Value};

use super::scan::items;
use crate::document::parsed::descend;

#[derive(Debug)]
pub struct Node {
    pub key: Range<usize>,
    /// Empty for the root of a blank file.
    pub range: Range<usize>,
    fields: OnceLock<HashMap<String, Node>>,
    value: OnceLock<Value>,
}

impl Node {
    pub fn new(key: Range<usize>, range: Range<usize>) -> Self {
        Self { key, range, fields: OnceLock::new(), value: OnceLock::new() }
    }

    pub fn is_object(&self, text: &str) -> bool {
        text[self.range.clone()].starts_with('{')
    }

    /// None unless it is an object. Of two fields with one key, the last counts.
    pub fn fields(&self, text: &str) -> &HashMap<String, Node> {
        self.fields.get_or_init(|| {
            let items = if self.is_object(text) { items(text, self.range.clone()) } else { Vec::new() };
            items.into_iter().map(|it| (decode_string(&text[it.key.clone()]), Self::new(it.key, it.value))).collect()
        })
    }

    pub fn find(&self, text: &str, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.fields(text).get(key))
    }

    pub fn value(&self, text: &str) -> &Value {
        self.value.get_or_init(|| decode(text, self.range.clone()))
    }

    pub fn get(&self, text: &str, path: &[String]) -> Option<&Value> {
        match (self.value.get(), path) {
            (Some(value), _) => descend(value, path),
            (None, []) => Some(self.value(text)),
            (None, [key, rest @ ..]) => self.fields(text).get(key)?.get(text, rest),
        }
    }
}

/// JavaScript accepts two things that serde_json refuses: lone surrogates, and numbers too large for a float.
/// A value that holds one is decoded piece by piece.
fn decode(text: &str, range: Range<usize>) -> Value {
    let spelling = &text[range.clone()];
    serde_json::from_str(spelling).unwrap_or_else(|_| match spelling.bytes().next() {
        None => Map::new().into(),
        Some(b'{') => {
            items(text, range).into_iter().map(|it| (decode_string(&text[it.key]), decode(text, it.value))).collect()
        }
        Some(b'[') => items(text, range).into_iter().map(|it| decode(text, it.value)).collect(),
        Some(b'"') => decode_string(spelling).into(),
        Some(_) => Value::Null,
    })
}

/// The text of a valid string, with U+FFFD for each lone surrogate.
pub fn decode_string(quoted: &str) -> String {
    serde_json::Deserializer::from_str(quoted).deserialize_bytes(Lossy).unwrap_or_default()
}

struct Lossy;

impl serde::de::Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    /// A surrogate arrives as three invalid bytes, of which the first is 0xED.
    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        let chunks = bytes.utf8_chunks();
        Ok(chunks.flat_map(|it| [it.valid(), if it.invalid() == [0xED] { "\u{fffd}" } else { "" }]).collect())
    }
}
