//! Finds what to hide in the raw text of a private JSON or TOML file. The text may be malformed, so whatever is not
//! clearly a key, or a value that may be shown, is hidden.

use std::ops::Range;

use super::document::{is_punctuation, scalar};
use super::private::{Public, Purpose};
use super::{holds_secrets, shifted};
use crate::model::limits;

/// The file itself, or a table or list in it.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    /// The key that the next value belongs to.
    key: Option<&'a str>,
    /// In a list, how many members it has had.
    members: Option<usize>,
    /// It lies in a table such as `env`.
    is_guarded: bool,
}

impl Level<'_> {
    fn guards_value(self) -> bool {
        self.is_guarded || self.key.is_some_and(|key| parts(key).any(holds_secrets))
    }

    /// What the next value is for.
    fn next_value(&mut self) -> Purpose {
        let key = self.key.and_then(|key| parts(key).last()).filter(|_| !self.guards_value());
        let purpose = key.map_or(Purpose::Opaque, |key| Purpose::of(key, self.members.unwrap_or(0)));
        match &mut self.members {
            Some(members) => *members += 1,
            None => self.key = None,
        }
        purpose
    }
}

pub fn secrets_in_private_document(text: &str, is_toml: bool, public: Public) -> Vec<Range<usize>> {
    let (mut secrets, mut outer, mut level) = (Vec::new(), Vec::new(), Level::default());
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    while let Some(&byte) = text.as_bytes().get(at) {
        let rest = &text[at..];
        let expects_key = level.key.is_none() && level.members.is_none();
        at += match byte {
            b'#' | b'/' if byte == b'#' || rest.starts_with("//") => {
                let comment = rest.lines().next().unwrap_or_default();
                let content = comment.trim_start_matches(['#', '/', ' ']);
                secrets.extend((!content.is_empty()).then(|| at + comment.len() - content.len()..at + comment.len()));
                comment.len()
            }
            b'[' if is_toml
                && expects_key
                && outer.is_empty()
                && let Some(header) = header(rest) =>
            {
                level.is_guarded = parts(header).any(holds_secrets);
                header.len()
            }
            b'{' | b'[' => {
                let (is_guarded, key) = (level.guards_value(), level.key.filter(|_| byte == b'['));
                level.next_value();
                outer.push(level);
                level = Level { key, members: (byte == b'[').then_some(0), is_guarded };
                1
            }
            b'}' | b']' => {
                level = outer.pop().unwrap_or(level);
                1
            }
            _ if is_punctuation(byte) => 1,
            _ if expects_key && let Some(key) = if is_toml { toml_key(rest) } else { json_key(rest) } => {
                level.key = Some(key);
                key.len()
            }
            _ => {
                let (inner, length) = scalar(rest, 0);
                // Where a quote has slipped, a part of a value can pass for a whole one.
                let is_broken = (inner.start > 0 && inner.end == length)
                    || rest.as_bytes().get(length).is_some_and(|&next| !is_punctuation(next));
                let purpose = Some(level.next_value()).filter(|_| !is_broken).unwrap_or(Purpose::Opaque);
                secrets.extend(shifted(purpose.secrets(&rest[inner.clone()], public), at + inner.start));
                length
            }
        };
    }
    secrets
}

/// Of a dotted key or a table's header.
fn parts(key: &str) -> impl Iterator<Item = &str> {
    key.split('.').map(|part| part.trim_matches(['[', ' ', '"', '\'']))
}

fn header(rest: &str) -> Option<&str> {
    let name = rest.trim_start_matches('[').trim_start_matches(' ');
    let after = name[dotted(name).len()..].trim_start_matches(' ');
    after.starts_with([']', '\r', '\n']).then(|| &rest[..rest.len() - after.len()])
}

fn json_key(rest: &str) -> Option<&str> {
    let (key, after) = rest.split_at(scalar(rest, 0).1);
    (key.starts_with('"') && after.trim_start().starts_with(':')).then_some(key)
}

/// A stray line of Base64 ends in `=` too, but has no value.
fn toml_key(rest: &str) -> Option<&str> {
    let key = dotted(rest);
    let value = rest[key.len()..].trim_start_matches([' ', '\t']).strip_prefix('=')?;
    (!value.starts_with(['=', '\r', '\n'])).then_some(key)
}

/// The bare and quoted words that `rest` starts with, as far as dots join them.
fn dotted(rest: &str) -> &str {
    let mut end = scalar(rest, 0).1;
    for _ in 0..2 * limits::DEPTH {
        if !rest[..end].ends_with('.') && !rest[end..].starts_with('.') {
            break;
        }
        end = scalar(rest, end).1;
    }
    &rest[..end]
}
