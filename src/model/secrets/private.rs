//! What is shown of a private file: its names, descriptions, paths, programs and hosts. All else is hidden, whatever
//! it looks like.

use std::ops::Range;

use serde_json::Value;

use super::{MASK, holds_secrets, literals, mask, shifted};
use crate::model::variables;

/// What a value is for, which decides how much of it is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// A name, a description or a path: all of it.
    Name,
    /// A program, or a shell's command line: its first word.
    Program,
    /// A flag's name, or a URL's host.
    Argument,
    /// The tool that a permission rule is about.
    Permission,
    /// Only its references.
    Opaque,
}

/// Tells whether a value gives nothing away, as one that a committed file spells out too.
pub type Public<'a> = &'a dyn Fn(Purpose, &str) -> bool;

impl Purpose {
    /// Of the value of `key`, or of the member of its list at `index`.
    pub(super) fn of(key: &str, index: usize) -> Self {
        match key {
            "name" | "serverName" | "description" | "type" | "kind" | "cwd" | "path" => Self::Name,
            _ if ["_tools", "env_var", "env_vars", "timeout", "timeout_sec"].iter().any(|it| key.ends_with(it)) => {
                Self::Name
            }
            "command" | "program" if index == 0 => Self::Program,
            "allow" | "ask" | "deny" => Self::Permission,
            "command" | "args" => Self::Argument,
            _ if key.ends_with("url") || key.ends_with("Url") => Self::Argument,
            _ => Self::Opaque,
        }
    }

    /// What to hide of `text`, in order.
    pub fn secrets(self, text: &str, public: Public) -> Vec<Range<usize>> {
        if self == Self::Name || public(self, text) {
            return Vec::new();
        }
        if text.contains('\n') {
            return secrets_in_lines(text, public);
        }
        let parts = match self {
            Self::Program => vec![arguments(text)],
            Self::Argument => around_host(text).unwrap_or_else(|| vec![flag_value(text)]),
            Self::Permission => vec![rule_content(text)],
            Self::Name | Self::Opaque => return literals(text),
        };
        parts.into_iter().flat_map(|part| shifted(literals(&text[part.clone()]), part.start)).collect()
    }
}

/// Each line of `text` that is not `public`.
pub fn secrets_in_lines(text: &str, public: Public) -> Vec<Range<usize>> {
    let mut end = 0;
    let lines = text.split_inclusive('\n').filter_map(|line| {
        let (start, content) = (end, line.trim_end());
        end += line.len();
        (!content.is_empty() && !public(Purpose::Opaque, content)).then_some(start..start + content.len())
    });
    lines.collect()
}

/// The `value` at `path` of a private file.
pub fn mask_private(path: &[String], value: &Value, public: Public) -> Value {
    mask_within(path.last().map_or("", String::as_str), 0, path.iter().any(|key| holds_secrets(key)), value, public)
}

/// In a guarded table, such as `env`, no key says what its value is for.
fn mask_within(key: &str, index: usize, is_guarded: bool, value: &Value, public: Public) -> Value {
    let purpose = if is_guarded { Purpose::Opaque } else { Purpose::of(key, index) };
    match value {
        Value::String(text) => mask(text, &purpose.secrets(text, public)).into(),
        Value::Number(number) if !purpose.secrets(&number.to_string(), public).is_empty() => MASK.into(),
        Value::Array(members) => {
            members.iter().enumerate().map(|(index, it)| mask_within(key, index, is_guarded, it, public)).collect()
        }
        Value::Object(fields) => {
            let field = |key: &str, it| mask_within(key, 0, is_guarded || holds_secrets(key), it, public);
            fields.iter().map(|(key, it)| (key.clone(), field(key, it))).collect()
        }
        _ => value.clone(),
    }
}

/// Whether `text` is made of short words in lower case, as the names of flags and nodes are.
pub fn is_plain_words(text: &str) -> bool {
    let is_word = |word: &str| (1..=14).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase());
    text.split(['-', '_']).all(is_word)
}

/// What follows the program. A line that starts by setting a variable shows nothing.
fn arguments(line: &str) -> Range<usize> {
    let program = line.split(|c: char| c.is_whitespace() || ";|&<>(`".contains(c)).next().unwrap_or_default();
    let gap = usize::from(line[program.len()..].starts_with(' '));
    (if program.contains('=') { 0 } else { program.len() + gap })..line.len()
}

/// All of `argument` but the name of its flag.
fn flag_value(argument: &str) -> Range<usize> {
    let flag = argument.split('=').next().unwrap_or_default();
    let is_flag = matches!(flag.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic())
        || flag.strip_prefix("--").is_some_and(is_plain_words);
    (if is_flag { argument.len().min(flag.len() + 1) } else { 0 })..argument.len()
}

/// What stands before and after the host, if `text` is a URL in which that is beyond doubt.
fn around_host(text: &str) -> Option<Vec<Range<usize>>> {
    let start = flag_value(text).start;
    let (scheme, rest) = text[start..].split_once("://")?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#', ';', ' ']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let (name, port) = host.rsplit_once(':').unwrap_or((host, ""));
    let is_host = name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        && (port.is_empty() || port.parse::<u16>().is_ok() || variables::names(port).next().is_some());
    // A later `@` may end a password that holds a `/`.
    (scheme.split(['+', ':']).all(is_plain_words) && is_host && !tail.contains('@')).then(|| {
        let user = text.len() - rest.len();
        let is_usual = ["/mcp", "/sse"].contains(&tail.trim_end_matches('/'));
        let path = if is_usual { text.len() } else { text.len() - tail.len().saturating_sub(1) };
        vec![user..user + (authority.len() - host.len()).saturating_sub(1), path..text.len()]
    })
}

/// What stands between the parentheses of `Tool(…)`, or else all.
fn rule_content(rule: &str) -> Range<usize> {
    let tool = rule.strip_suffix(')').and_then(|it| it.split_once('(')).map(|(tool, _)| tool);
    let tool = tool.filter(|tool| tool.bytes().all(|byte| byte.is_ascii_alphabetic()));
    tool.map_or(0..rule.len(), |tool| tool.len() + 1..rule.len() - 1)
}
