//! Cuts text into tokens as its author meant them: `docs/**/*.md` is one word here, though KDL sees a comment in it.

use std::ops::Range;

use super::quote::is_newline;
use crate::document::text::body_start;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Newline,
    Comment,
    /// `# …`, which KDL does not have.
    HashComment,
    UnclosedComment,
    Slashdash,
    /// The `\` that carries a node on to the next line.
    Continuation,
    Open,
    Close,
    Semicolon,
    Equals,
    /// `,`, `:`, `[` or `]`, which KDL does not have.
    Punctuation,
    /// `(type)` before a value or a name.
    Annotation,
    Bare,
    /// Any of KDL's strings.
    Quoted,
    UnclosedString,
    /// In single or typographic quotes, or in backticks.
    Misquoted,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
    /// The bytes of indentation on its line.
    pub indent: usize,
}

impl Kind {
    pub fn is_value(self) -> bool {
        matches!(self, Self::Bare | Self::Quoted | Self::UnclosedString | Self::Misquoted)
    }

    pub fn starts_value(self) -> bool {
        self.is_value() || self == Self::Annotation
    }

    pub fn ends_node(self) -> bool {
        matches!(self, Self::Newline | Self::Semicolon | Self::Close)
    }
}

/// Everything in `text` but its blanks.
pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut done = body_start(text);
    loop {
        let rest = text[done..].trim_start_matches(is_blank);
        let Some(first) = rest.chars().next() else { return tokens };
        let start = text.len() - rest.len();
        let before = tokens.last().filter(|token| token.kind != Kind::Newline);
        let (kind, length) = next(first, rest, before.map(|token| token.kind));
        let indent = before.map_or(start - done, |token| token.indent);
        done = start + length;
        tokens.push(Token { kind, range: start..done, indent });
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && !is_newline(c)
}

/// The kind and length of the token that starts `rest`, given the one `before` it on its line.
fn next(first: char, rest: &str, before: Option<Kind>) -> (Kind, usize) {
    match first {
        '\r' if rest.starts_with("\r\n") => (Kind::Newline, 2),
        _ if is_newline(first) => (Kind::Newline, first.len_utf8()),
        '{' => (Kind::Open, 1),
        '}' => (Kind::Close, 1),
        ';' => (Kind::Semicolon, 1),
        '=' => (Kind::Equals, 1),
        ',' | '[' | ']' => (Kind::Punctuation, 1),
        ':' if before == Some(Kind::Quoted) && rest[1..].starts_with([' ', '"', '{', '[']) => (Kind::Punctuation, 1),
        '/' if rest.starts_with("//") => (Kind::Comment, line_length(rest)),
        '/' if rest.starts_with("/*") => block_comment(rest),
        '/' if rest.starts_with("/-") => (Kind::Slashdash, 2),
        '\\' if is_continuation(rest) => (Kind::Continuation, 1),
        '(' => annotation(rest).unwrap_or_else(|| bare(rest, before)),
        '"' => string(rest, 0),
        '#' => match rest.trim_start_matches('#') {
            after if after.starts_with('"') => string(rest, rest.len() - after.len()),
            after if before.is_none() && !is_keyword_first(rest) || after.starts_with(char::is_whitespace) => {
                (Kind::HashComment, line_length(rest))
            }
            _ => bare(rest, before),
        },
        '\'' | '`' | '“' | '”' | '„' | '‘' => misquoted(first, rest).unwrap_or_else(|| bare(rest, before)),
        _ => bare(rest, before),
    }
}

pub const KEYWORDS: [&str; 6] = ["#true", "#false", "#null", "#inf", "#-inf", "#nan"];

fn is_keyword_first(rest: &str) -> bool {
    KEYWORDS.contains(&&rest[..bare(rest, None).1])
}

fn line_length(rest: &str) -> usize {
    rest.find(is_newline).unwrap_or(rest.len())
}

fn is_continuation(rest: &str) -> bool {
    let after = rest[1..].trim_start_matches(is_blank);
    after.is_empty() || after.starts_with(is_newline) || after.starts_with("//")
}

fn block_comment(rest: &str) -> (Kind, usize) {
    let (mut depth, mut at) = (0_usize, 0);
    while let Some(pair) = rest.as_bytes().get(at..at + 2) {
        (depth, at) = match pair {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
        if depth == 0 {
            return (Kind::Comment, at);
        }
    }
    (Kind::UnclosedComment, rest.len())
}

/// Brackets that no value follows, as in `(a|b)`, are a word that lacks its quotes.
fn annotation(rest: &str) -> Option<(Kind, usize)> {
    let length = 2 + rest[1..].find(|c| matches!(c, '(' | ')') || is_newline(c))?;
    let after = rest[length - 1..].strip_prefix(')')?.trim_start_matches(is_blank);
    let has_value = after.starts_with(|c| !is_newline(c) && !"{};=".contains(c)) && !after.starts_with("//");
    has_value.then_some((Kind::Annotation, length))
}

/// A string whose quotes have `hashes` around them.
fn string(rest: &str, hashes: usize) -> (Kind, usize) {
    let (fence, quoted) = rest.split_at(hashes);
    let quotes = if quoted.starts_with(r#"""""#) { r#"""""# } else { "\"" };
    let mut at = hashes + quotes.len();
    while let Some(found) = rest[at..].find(|c| matches!(c, '"' | '\\') || is_newline(c)) {
        let here = &rest[at + found..];
        at += found;
        if here.strip_prefix(quotes).is_some_and(|after| after.starts_with(fence)) {
            return (Kind::Quoted, at + quotes.len() + hashes);
        }
        if quotes.len() == 1 && here.starts_with(is_newline) {
            return (Kind::UnclosedString, at);
        }
        at += match here.strip_prefix('\\').filter(|_| hashes == 0) {
            Some(after) if after.starts_with(['"', '\\']) => 2,
            Some(after) => here.len() - after.trim_start().len(),
            None => here.ceil_char_boundary(1),
        };
    }
    (Kind::UnclosedString, rest.len())
}

fn misquoted(opening: char, rest: &str) -> Option<(Kind, usize)> {
    let closes = |c| match opening {
        '\'' | '`' => c == opening,
        '‘' => c == '’',
        _ => matches!(c, '“' | '”' | '"'),
    };
    // Stopping at the next opening quote keeps the time linear on a line that is full of them.
    let (at, last) = rest.char_indices().skip(1).find(|&(_, c)| closes(c) || c == opening || is_newline(c))?;
    closes(last).then(|| (Kind::Misquoted, at + last.len_utf8()))
}

fn bare(rest: &str, before: Option<Kind>) -> (Kind, usize) {
    let (mut in_braces, mut in_brackets) = (false, false);
    let mut takes_equals = before == Some(Kind::Equals);
    let end = rest.char_indices().find(|&(at, c)| {
        let (word, here) = rest.split_at(at);
        let ends = match c {
            // The braces in `${VAR}` and `*.{md,txt}` open no block.
            '{' if word.ends_with(['$', '.', '/']) => {
                in_braces = true;
                false
            }
            '}' => !std::mem::take(&mut in_braces),
            ']' => !std::mem::take(&mut in_brackets),
            '{' | ';' | '"' => true,
            '=' => !takes_equals,
            ',' => here[1..].chars().next().is_none_or(|next| next.is_whitespace() || next == '"'),
            '\\' => is_continuation(here),
            '/' => here.starts_with("// ") && !word.ends_with(':'),
            _ => c.is_whitespace(),
        };
        in_brackets |= c == '[';
        takes_equals |= c == '/';
        ends && at > 0
    });
    (Kind::Bare, end.map_or(rest.len(), |(at, _)| at))
}
