//! A source's text as Gemini CLI needs it spelled, and back.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::document::markdown;

/// What it fills in itself in an agent's text.
const INPUTS: [&str; 4] = ["query", "cliVersion", "activeModel", "today"];

fn regex(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).unicode(false).build().ok()
}

fn replaced(regex: &Option<Regex>, text: &str, with: impl regex::bytes::Replacer) -> String {
    let Some(regex) = regex else { return text.to_owned() };
    String::from_utf8_lossy(&regex.replace_all(text.as_bytes(), with)).into_owned()
}

/// It puts an error in the place of each `@word` that is no file.
pub fn memory(text: &str) -> String {
    let mut escaped = text.to_owned();
    markdown::imports(text).into_iter().rev().for_each(|(range, _)| escaped.insert(range.start, '\\'));
    escaped
}

pub fn from_memory(text: &str) -> String {
    text.replace(r"\@", "@")
}

/// An agent whose text has any other `${NAME}` fails when it is called.
pub fn agent(text: &str) -> String {
    static REFERENCE: LazyLock<Option<Regex>> = LazyLock::new(|| regex(r"\$\{(\w+)\}"));
    replaced(&REFERENCE, text, |it: &Captures| match INPUTS.iter().any(|input| input.as_bytes() == &it[1]) {
        true => it[0].to_vec(),
        false => [br"$\", &it[0][1..]].concat(),
    })
}

pub fn from_agent(text: &str) -> String {
    text.replace(r"$\{", "${")
}

/// It would run what follows a `!{` that the source has as text.
pub fn command(text: &str) -> String {
    static SHELL: LazyLock<Option<Regex>> = LazyLock::new(|| regex(r"(^|\s)!`([^`]+)`"));
    replaced(&SHELL, &text.replace("!{", r"!\{"), b"$1!{$2}").replace("$ARGUMENTS", "{{args}}")
}

pub fn from_command(text: &str) -> String {
    static SHELL: LazyLock<Option<Regex>> = LazyLock::new(|| regex(r"!\{((?:[^{}]|\{[^{}]*\})*)\}"));
    replaced(&SHELL, &text.replace("{{args}}", "$ARGUMENTS"), b"!`$1`").replace(r"!\{", "!{")
}

/// What a command has that it cannot be told.
pub fn lost_in_command(text: &str) -> Option<&'static str> {
    let is_place = |(at, _): (usize, &str)| text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let has_places = text.contains("$ARGUMENTS[") || text.match_indices('$').any(is_place);
    let has_file = text.contains("@{").then_some("takes `@{` in a command for the start of a file's name");
    has_places.then_some("gives a command its arguments only all together").or(has_file)
}
