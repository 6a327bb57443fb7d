//! How a JSON file is laid out, and new values laid out the same way.

use serde_json::Value;

use super::tokens::{tokens, without_lone_surrogates};
use crate::document::compare::is_container;
use crate::document::list::Spacing;
use crate::document::text::{BLANKS, indent_at, line_end_of};
use crate::document::trivia;

/// The brackets, commas and colons that are looked at: enough to meet every habit, and quick in a huge file.
const SAMPLE: usize = 4096;
/// The longest array that is written on one line.
const SHORT: usize = 60;

pub struct Style<'a> {
    pub line_end: &'static str,
    unit: &'a str,
    colon: &'a str,
    after_comma: &'a str,
    /// Inside the braces, and the square brackets, of a container on one line.
    object_padding: &'a str,
    array_padding: &'a str,
    short_arrays: bool,
}

impl<'a> Style<'a> {
    /// `short_arrays` holds if the file has no array to go by.
    pub fn of(text: &'a str, start: usize, short_arrays: bool) -> Self {
        let plain = without_lone_surrogates(text);
        let firsts = tokens(&plain, start).map(|(_, range)| (range.start, text.as_bytes()[range.start]));
        let sample: Vec<_> = firsts.filter(|(_, first)| b"{}[],:".contains(first)).take(SAMPLE).collect();
        // What follows each `mark`, except where it opens an empty container.
        let after = |mark: u8| {
            let rests = sample.iter().filter(move |it| it.1 == mark).map(|&(at, _)| (at, &text[at + 1..]));
            rests.filter(|(_, rest)| !trivia::skip(rest).starts_with(['}', ']']))
        };
        let in_line = |mark: u8| after(mark).find_map(|(_, rest)| blanks_in_line(rest));
        let colon = after(b':').find_map(|(at, rest)| {
            Some(&text[text[..at].trim_end_matches(BLANKS).len()..=at + blanks_in_line(rest)?.len().min(1)])
        });
        let colon = colon.unwrap_or(": ");
        let space = if colon.ends_with(':') { "" } else { " " };
        let first_break = after(b'{').find(|(_, rest)| blanks_in_line(rest).is_none());
        let unit = first_break.and_then(|(at, rest)| {
            indent_at(text, text.len() - trivia::skip(rest).len()).strip_prefix(indent_at(text, at))
        });
        let mut flat_arrays = after(b'[').filter(|(_, rest)| !trivia::skip(rest).starts_with(['{', '['])).peekable();
        let has_arrays = flat_arrays.peek().is_some();
        Self {
            line_end: line_end_of(text),
            unit: unit.unwrap_or("  "),
            colon,
            after_comma: in_line(b',').map_or(space, |blanks| &blanks[..blanks.len().min(1)]),
            object_padding: in_line(b'{').unwrap_or(space),
            array_padding: in_line(b'[').unwrap_or(""),
            short_arrays: if has_arrays { flat_arrays.any(|it| blanks_in_line(it.1).is_some()) } else { short_arrays },
        }
    }

    /// `value` as it is written on a line with `indent`, or all on one line.
    pub fn value(&self, value: &Value, indent: Option<&str>) -> String {
        let indent = indent.filter(|_| !self.is_short(value));
        let inner = indent.map(|indent| self.deeper(indent));
        let inner = inner.as_deref();
        let (brackets, items): (_, Vec<_>) = match value {
            Value::Object(fields) => (['{', '}'], fields.iter().map(|(key, it)| self.field(key, it, inner)).collect()),
            Value::Array(members) => (['[', ']'], members.iter().map(|it| self.value(it, inner)).collect()),
            scalar => return scalar.to_string(),
        };
        self.spacing(value, indent).enclose(brackets, &items)
    }

    pub fn field(&self, key: &str, value: &Value, indent: Option<&str>) -> String {
        format!("{}{}{}", Value::from(key), self.colon, self.value(value, indent))
    }

    pub fn deeper(&self, indent: &str) -> String {
        format!("{indent}{}", self.unit)
    }

    pub fn spacing(&self, container: &Value, indent: Option<&str>) -> Spacing {
        let padding = if container.is_object() { self.object_padding } else { self.array_padding };
        match indent {
            Some(indent) => Spacing::one_per_line(self.line_end, indent, self.unit),
            None => Spacing::one_line(padding, self.after_comma),
        }
    }

    /// Whether `value` is an array that this file keeps on one line.
    pub fn is_short(&self, value: &Value) -> bool {
        let is_flat = value.as_array().is_some_and(|members| !members.iter().any(is_container));
        self.short_arrays && is_flat && value.to_string().len() <= SHORT
    }
}

/// The blanks that `text` starts with, unless its next value is on another line.
fn blanks_in_line(text: &str) -> Option<&str> {
    (!trivia::has_break(text)).then(|| trivia::bare(text))
}
