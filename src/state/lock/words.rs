//! The words of a lock line. Any text is one word: bare where that reads well, or else a JSON string.

use std::borrow::Cow;

use crate::model::KeyPath;

/// Appends `word` to the line being written.
pub fn push(line: &mut String, word: &str) {
    let is_plain = |c: char| {
        matches!(c, '.' | '_' | '-' | '/' | ':' | '@' | '*' | '+' | '~' | '[' | ']' | '=' | '(' | ')')
            || c.is_alphanumeric()
    };
    if !line.is_empty() {
        line.push(' ');
    }
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        line.push_str(word);
    } else {
        line.push_str(&serde_json::Value::from(word).to_string());
    }
}

/// Nothing if a quoted word is malformed.
pub fn split(line: &str) -> Option<Vec<Cow<'_, str>>> {
    let mut words = Vec::with_capacity(8);
    let mut rest = line.trim_ascii_start();
    while !rest.is_empty() {
        let length = if rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            words.push(strings.next()?.ok()?.into());
            strings.byte_offset()
        } else {
            let length = rest.find([' ', '\t']).unwrap_or(rest.len());
            words.push(rest[..length].into());
            length
        };
        rest = rest[length..].trim_ascii_start();
    }
    Some(words)
}

/// `path` as a JSON pointer, in which `[` is escaped too, so that `[]` can follow.
pub fn pointer(path: &[String]) -> String {
    let escape = |key: &str| key.replace('~', "~0").replace('/', "~1").replace('[', "~2");
    path.iter().fold(String::new(), |pointer, key| match key.contains(['~', '/', '[']) {
        true => pointer + "/" + &escape(key),
        false => pointer + "/" + key,
    })
}

pub fn key_path(pointer: &str) -> Option<KeyPath> {
    let unescape = |key: &str| match key.contains('~') {
        true => key.replace("~2", "[").replace("~1", "/").replace("~0", "~"),
        false => key.to_owned(),
    };
    let mut keys = pointer.split('/');
    (keys.next() == Some("")).then(|| keys.map(unescape).collect())
}
