//! Markdown as the clients read it: loose front matter, and `@path` imports.

mod front_matter;
mod imports;

use std::ops::Range;

use serde_json::{Map, Value};

pub use imports::imports;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Markdown {
    pub fields: Map<String, Value>,
    /// The front matter with its fences and its last line end, but without a BOM.
    pub front: Option<Range<usize>>,
    /// Where the text after the BOM and the front matter starts.
    pub body: usize,
}

impl Markdown {
    pub fn parse(text: &str) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        match fenced(text, start) {
            Some((inside, end)) => Self { fields: front_matter::fields(inside), front: Some(start..end), body: end },
            None => Self { body: start, ..Self::default() },
        }
    }

    /// A field that holds one value, as trimmed text. Empty counts as absent.
    pub fn text(&self, key: &str) -> Option<String> {
        let text = match self.fields.get(key)? {
            Value::String(text) => text.trim().to_owned(),
            scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_string(),
            Value::Null | Value::Array(_) | Value::Object(_) => return None,
        };
        (!text.is_empty()).then_some(text)
    }
}

/// What stands between a fence at `start` and the next one, and where that one's line ends.
fn fenced(text: &str, start: usize) -> Option<(&str, usize)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text[start..].split_inclusive('\n');
    let inside = start + lines.next().filter(|line| is_fence(line))?.len();
    let mut at = inside;
    for line in lines {
        if is_fence(line) {
            return Some((&text[inside..at], at + line.len()));
        }
        at += line.len();
    }
    None
}
