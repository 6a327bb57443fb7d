//! Checks JSON text, and words what is wrong with it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use jsonc_parser::tokens::Token;
use serde::de::IgnoredAny;

use super::Node;
use super::tokens::{tokens, without_lone_surrogates};
use crate::document::Format;
use crate::document::intent::kind;
use crate::document::parsed::{too_deep, too_many_values};
use crate::document::text::{body_start, mishap, next_line, without_line_end};
use crate::model::{Code, Diagnostic, Result, Source, limits};

/// serde_json is the judge, since `jsonc_parser` lets a no-break space and the like pass.
pub fn read(source: &Arc<Source>, format: Format) -> Result<Node> {
    let plain = without_lone_surrogates(&source.text);
    let plain = if format == Format::Jsonc { Cow::Owned(as_strict(&plain)) } else { plain };
    let (text, body) = (&source.text, &plain[body_start(&plain)..]);
    let start = plain.len() - body.trim_ascii_start().len();
    let range = start..start + body.trim_ascii().len();
    if range.is_empty() {
        return Ok(Node::new(range, Arc::default()));
    }
    serde_json::from_str::<IgnoredAny>(body).map_err(|error| {
        let jsonc = (format == Format::Json).then(|| explain_jsonc(source, &error));
        jsonc.flatten().unwrap_or_else(|| explain(source, &plain, &error))
    })?;
    let root = Node::new(range.clone(), containers(source, &plain)?.into());
    if root.is_object(text) {
        return Ok(root);
    }
    let found = kind(root.value(text));
    Err(Diagnostic::error(Code::JsonNotObject, format!("{} holds {found}, not an object", source.name))
        .at(&source.span(range.start..range.start + 1), "expected `{`")
        .with_help("write the settings as one object: { \"key\": … }"))
}

/// Where the first trailing comma of JSONC `text` is.
pub fn trailing_comma(text: &str) -> Option<Range<usize>> {
    let strict = as_strict(text);
    tokens(text, body_start(text))
        .find(|(token, at)| *token == Token::Comma && &strict[at.clone()] != ",")
        .map(|it| it.1)
}

/// `text` with spaces for its comments and trailing commas.
fn as_strict(text: &str) -> String {
    let mut strict = text.to_owned();
    let mut blank = |range: Range<usize>| strict.replace_range(range.clone(), &" ".repeat(range.len()));
    let (mut follows_value, mut comma) = (false, None);
    for (token, range) in tokens(text, body_start(text)) {
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => {
                blank(range);
                continue;
            }
            Token::CloseBrace | Token::CloseBracket => comma.into_iter().for_each(&mut blank),
            _ => {}
        }
        comma = (follows_value && token == Token::Comma).then_some(range);
        follows_value = !matches!(token, Token::OpenBrace | Token::OpenBracket | Token::Comma | Token::Colon);
    }
    strict
}

/// The range of each object and array, unless the file is past a limit. A whole tree takes far more memory.
fn containers(source: &Arc<Source>, plain: &str) -> Result<Vec<Range<usize>>> {
    let (mut all, mut open, mut commas) = (Vec::new(), Vec::new(), 0);
    for (token, range) in tokens(plain, body_start(plain)) {
        match token {
            Token::OpenBrace | Token::OpenBracket if open.len() == limits::DEPTH => {
                return Err(too_deep(&source.span(range)));
            }
            Token::OpenBrace | Token::OpenBracket => {
                open.push(all.len());
                all.push(range);
            }
            Token::CloseBrace | Token::CloseBracket => open.pop().into_iter().for_each(|it| all[it].end = range.end),
            Token::Comma => commas += 1,
            _ => {}
        }
        if all.len() + commas > limits::JSON_VALUES {
            return Err(too_many_values(source, limits::JSON_VALUES));
        }
    }
    Ok(all)
}

/// A comment or a trailing comma in a strict file.
fn explain_jsonc(source: &Arc<Source>, error: &serde_json::Error) -> Option<Diagnostic> {
    let (name, text) = (&source.name, &source.text);
    let at = (!error.is_eof()).then(|| offset(text, error))?;
    let before = text[..at].trim_ascii_end();
    let (code, what, range, label, help) = match comment_end(text, at) {
        Some(end) => (Code::JsonComment, "a comment", at..end, "JSON has no comments", "remove the comment"),
        None if before.ends_with(',') && text[at..].starts_with(['}', ']']) => {
            let comma = before.len() - 1..before.len();
            (Code::JsonTrailingComma, "a trailing comma", comma, "nothing follows this comma", "remove the comma")
        }
        None => return None,
    };
    let (span, message) = (source.span(range), format!("{name} has {what}"));
    Some(Diagnostic::error(code, message).at(&span, label).with_help(help).with_fix(&span, ""))
}

fn explain(source: &Arc<Source>, text: &str, error: &serde_json::Error) -> Diagnostic {
    let (name, at) = (&source.name, offset(text, error));
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default().replace("EOF", "the file ends");
    let (cause, help) = mishap(text, at).unwrap_or((&cause, advice(&cause, &text[at..])));
    Diagnostic::error(Code::InvalidJson, format!("{name} is not valid JSON: {cause}"))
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
        _ if rest.starts_with("/*") => "close the comment with */",
        _ if cause.contains("file ends") => "close the string or bracket that is still open",
        _ if cause.contains("escape") => "write a backslash as \\\\",
        _ if cause.contains("control character") => "close the string, or write a line break as \\n and a tab as \\t",
        _ if cause.contains("trailing characters") => "remove what follows the closing brace, or a brace too many",
        '\'' | '“' | '”' => "put strings and keys in straight double quotes",
        _ if cause.contains("expected `,`") => "add the missing comma or closing bracket",
        _ => "correct the syntax here; keys and strings need double quotes",
    }
}
