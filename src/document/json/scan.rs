//! Finds the structure of JSON text without decoding it.

use std::ops::Range;

/// The brackets, commas and colons in `range` that are outside strings, with their offsets.
pub fn marks(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    let bytes = &text.as_bytes()[..range.end];
    let mut next = range.start;
    std::iter::from_fn(move || {
        loop {
            let (at, byte) = (next, *bytes.get(next)?);
            next += 1;
            match byte {
                b'{' | b'}' | b'[' | b']' | b',' | b':' => return Some((at, byte)),
                b'"' => next = string_end(bytes, next),
                _ => {}
            }
        }
    })
}

fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(length) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + length] == b'"' {
            return at + length + 1;
        }
        at += length + 2;
    }
    bytes.len()
}

/// A field of an object, or a member of an array, whose key is an empty range at its start.
pub struct Item {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

/// The items of the valid container at `range`.
pub fn items(text: &str, range: Range<usize>) -> Vec<Item> {
    let mut items = Vec::new();
    let (mut depth, mut start, mut key) = (0, range.start + 1, None);
    for (at, mark) in marks(text, range) {
        match (mark, depth) {
            (b'{' | b'[', _) => depth += 1,
            (b':', 1) => (key, start) = (Some(trimmed(text, start..at)), at + 1),
            (_, 1) => {
                let value = trimmed(text, start..at);
                if !value.is_empty() {
                    items.push(Item { key: key.take().unwrap_or(value.start..value.start), value });
                }
                start = at + 1;
            }
            (b'}' | b']', _) => depth -= 1,
            _ => {}
        }
    }
    items
}

pub fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_ascii_start();
    let start = range.end - rest.len();
    start..start + rest.trim_ascii_end().len()
}
