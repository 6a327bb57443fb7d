//! The tokens of JSON text, by the `jsonc_parser` crate.

use std::borrow::Cow;
use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

/// The tokens from `start` on, up to the first that is malformed.
pub fn tokens(text: &str, start: usize) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let mut scanner = Scanner::new(&text[start..], &ScannerOptions::default());
    std::iter::from_fn(move || {
        let token = scanner.scan().ok()??;
        Some((token, start + scanner.token_start()..start + scanner.token_end()))
    })
}

/// `text` with `\ufffd`, which is as long, for each lone surrogate. JavaScript writes one, such as `\ud83d`, for an
/// emoji that was cut in half, and the crate refuses it.
pub fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut result, mut escape_end) = (Cow::Borrowed(text), 0);
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        match unit(at) {
            _ if at < escape_end => {}
            Some(0xD800..0xDC00) if matches!(unit(at + 6), Some(0xDC00..0xE000)) => escape_end = at + 12,
            Some(0xD800..0xE000) => result.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => escape_end = at + 2,
        }
    }
    result
}
