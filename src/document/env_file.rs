//! Files of `NAME=value` lines.
//!
//! The libraries for these expand `$NAME` from the process. That would cut a password at its `$`, and hand a server a
//! variable that its approval does not name.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// A name, then a value in double quotes, in single ones, or bare.
const ASSIGNMENT: &str =
    r#"(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')[ \t]*(?:#.*)?|(.*))$"#;

/// The value that the last line for `name` gives it. An error completes "its line …".
pub fn value(text: &str, name: &str) -> Option<Result<String, &'static str>> {
    static PATTERN: LazyLock<Option<Regex>> =
        LazyLock::new(|| RegexBuilder::new(ASSIGNMENT).unicode(false).build().ok());
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let line = PATTERN.as_ref()?.captures_iter(text.as_bytes()).filter(|it| &it[1] == name.as_bytes()).last()?;
    Some(match [2, 3, 4].map(|group| line.get(group).map(|it| &text[it.range()])) {
        [Some(double), ..] => Ok(unescaped(double)),
        [_, Some(single), _] => Ok(single.to_owned()),
        [.., bare] => uncommented(bare?),
    })
}

fn unescaped(text: &str) -> String {
    let pieces = text.split(r"\\").map(|piece| piece.replace(r"\n", "\n").replace(r#"\""#, "\"").replace(r"\$", "$"));
    pieces.collect::<Vec<_>>().join(r"\")
}

fn uncommented(text: &str) -> Result<String, &'static str> {
    let end = [" #", "\t#"].iter().filter_map(|mark| text.find(mark)).min().unwrap_or(text.len());
    let value = text[..end].trim();
    if value.starts_with(['"', '\'']) { Err("does not end with its closing quote") } else { Ok(value.to_owned()) }
}
