//! Markdown as the clients read it: loose front matter, and `@path` imports.

mod comments;
mod front_matter;
mod imports;

use std::ops::Range;

use serde_json::{Map, Value};

pub use comments::visible;
pub use front_matter::is_yaml;
pub(super) use front_matter::yaml;
pub use imports::imports;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Markdown {
    pub fields: Map<String, Value>,
    /// The front matter with its fences and its last line end, but without a BOM.
    pub front: Option<Range<usize>>,
    /// Where the text after the BOM and the front matter starts.
    pub body: usize,
    /// The front matter is too broken for the clients, which ignore it. `fields` holds what can be made out.
    pub malformed: bool,
}

impl Markdown {
    pub fn parse(text: &str) -> Self {
        Self::parse_with(text, front_matter::repair)
    }

    /// Front matter that is not YAML gets a second try, with each line as `repair` leaves it.
    pub fn parse_with(text: &str, repair: fn(&str) -> String) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let Some((block, end)) = fenced(text, start) else { return Self { body: start, ..Self::default() } };
        let accepted = front_matter::accepted(block, repair);
        let malformed = accepted.is_none();
        let fields = accepted.unwrap_or_else(|| front_matter::salvaged(block));
        Self { fields, front: Some(start..end), body: end, malformed }
    }

    /// If `text` has front matter that the clients would not recognise: a clause that says why, and the remedy.
    pub fn flaw(&self, text: &str) -> Option<(&'static str, &'static str)> {
        if let Some(front) = &self.front {
            return self.malformed.then(|| match text[front.clone()].contains(":\u{a0}") {
                true => ("has a no-break space after a colon", "replace it with a plain space"),
                false => ("is not YAML", "put values that hold quotes or span several lines in a `key: |` block"),
            });
        }
        let (body, start) = (&text[self.body..], text[self.body..].trim_start());
        if body.trim_start_matches('\u{fffd}').starts_with("-\0-\0-\0") {
            Some(("is UTF-16 text", "save the file as UTF-8"))
        } else if !start.starts_with("---") || !start.contains("description:") {
            None
        } else if !start.contains('\n') && start.contains('\r') {
            Some(("has lone carriage returns for line ends", "save the file with LF or CRLF line ends"))
        } else if start.len() < body.len() {
            Some(("does not stand at the very start", "remove the white space before the first `---`"))
        } else {
            None
        }
    }

    /// A field that holds one value, as trimmed text. Empty counts as absent.
    pub fn text(&self, key: &str) -> Option<String> {
        text_of(self.fields.get(key)?)
    }
}

/// See [`Markdown::text`].
pub fn text_of(field: &Value) -> Option<String> {
    let text = match field {
        Value::String(text) => text.trim().to_owned(),
        scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_string(),
        Value::Null | Value::Array(_) | Value::Object(_) => return None,
    };
    (!text.is_empty()).then_some(text)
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
