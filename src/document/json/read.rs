//! Checks JSON text, and words what is wrong with it.

use std::sync::Arc;

use serde::de::IgnoredAny;

use super::Node;
use super::scan::{marks, trimmed};
use crate::document::intent::kind;
use crate::document::parsed::{too_deep, too_many_values};
use crate::document::text::{body_start, mishap, next_line, without_line_end};
use crate::model::{Diagnostic, Result, Source, limits};

const DISCARDED: &str = "Claude Code discards the whole file";

pub fn read(source: &Arc<Source>) -> Result<Node> {
    let text = &source.text;
    let range = trimmed(text, body_start(text)..text.len());
    let root = Node::new(range.start..range.start, range.clone());
    if range.is_empty() {
        return Ok(root);
    }
    serde_json::from_str::<IgnoredAny>(&text[body_start(text)..]).map_err(|error| explain(source, &error))?;
    check_limits(source)?;
    if root.is_object(text) {
        return Ok(root);
    }
    let found = kind(root.value(text));
    Err(Diagnostic::error("json_not_object", format!("{} holds {found}, not an object", source.name))
        .at(&source.span(range.start..range.start + 1), "expected `{`")
        .with_help("write the settings as one object: { \"key\": … }"))
}

fn check_limits(source: &Arc<Source>) -> Result<()> {
    let (mut depth, mut values) = (0, 0);
    for (at, mark) in marks(&source.text, 0..source.text.len()) {
        values += usize::from(matches!(mark, b'{' | b'[' | b','));
        match mark {
            _ if values > limits::JSON_VALUES => return Err(too_many_values(source, limits::JSON_VALUES)),
            b'{' | b'[' if depth == limits::DEPTH => return Err(too_deep(&source.span(at..at + 1))),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}

fn explain(source: &Arc<Source>, error: &serde_json::Error) -> Diagnostic {
    let (name, text) = (&source.name, &source.text);
    let at = offset(text, error);
    let (before, rest) = (text[..at].trim_ascii_end(), &text[at..]);
    if let Some(end) = comment_end(text, at).filter(|_| !error.is_eof()) {
        let span = source.span(at..end);
        return Diagnostic::error("json_comment", format!("{name} has a comment, so {DISCARDED}"))
            .at(&span, "JSON has no comments")
            .with_help("remove the comment")
            .with_fix(&span, "");
    }
    if before.ends_with(',') && rest.starts_with(['}', ']']) && !error.is_eof() {
        let span = source.span(before.len() - 1..before.len());
        return Diagnostic::error("json_trailing_comma", format!("{name} has a trailing comma, so {DISCARDED}"))
            .at(&span, "nothing follows this comma")
            .with_help("remove the comma")
            .with_fix(&span, "");
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default().replace("EOF", "the file ends");
    let (cause, help) = mishap(text, at).unwrap_or((&cause, advice(&cause, rest)));
    Diagnostic::error("invalid_json", format!("{name} is not valid JSON: {cause}"))
        .at(&source.span(at..at + 1), cause)
        .with_help(help)
}

/// Where serde_json stopped. Its columns count bytes, from 1.
fn offset(text: &str, error: &serde_json::Error) -> usize {
    if error.is_eof() {
        return text.floor_char_boundary(text.trim_ascii_end().len().saturating_sub(1));
    }
    let line = (1..error.line()).fold(body_start(text), |start, _| next_line(text, start));
    text.floor_char_boundary((line + error.column()).saturating_sub(1))
}

fn comment_end(text: &str, at: usize) -> Option<usize> {
    let line_end = without_line_end(&text[..next_line(text, at)]).len();
    match text.get(at..at + 2)? {
        "//" => Some(line_end),
        "/*" => Some(text[at + 2..].find("*/").map_or(line_end, |length| at + length + 4)),
        _ => None,
    }
}

fn advice(cause: &str, rest: &str) -> &'static str {
    match rest.chars().next().unwrap_or_default() {
        _ if rest.starts_with("<<<<<<<") => "resolve the merge conflict",
        _ if cause.contains("file ends") => "close the string or bracket that is still open",
        _ if cause.contains("escape") => "write a backslash as \\\\",
        _ if cause.contains("control character") => "close the string, or write a line break as \\n and a tab as \\t",
        _ if cause.contains("trailing characters") => "remove what follows the closing brace, or a brace too many",
        '\'' | '“' | '”' => "put strings and keys in straight double quotes",

        _ if cause.contains("expected `,`") => "add the missing comma or closing bracket",
        _ => "correct the syntax here; keys and strings need double quotes",
    }
}
