//! Tidies the space between tokens, and changes nothing else. So every comment and every meaning stays.

use std::sync::Arc;

use super::tokens::{Kind, Token, tokens};
use super::{INDENT, read};
use crate::document::text::{body_start, line_end_of};
use crate::model::{Diagnostics, Source};

/// The text with four-space indents, single spaces, single empty lines and a final newline. Its line ends stay, and so
/// does the space before a comment, which people align. Fails on syntax errors.
pub fn format(source: &Arc<Source>) -> Result<String, Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    read(source, &mut diagnostics);
    diagnostics.check()?;
    let (text, line_end) = (source.text.as_str(), line_end_of(&source.text));
    let mut formatted = text[..body_start(text)].to_owned();
    let (mut depth, mut after_gap, mut previous) = (0_usize, false, None);
    for line in tokens(text).split(|token| token.kind == Kind::Newline) {
        let Some(first) = line.first() else {
            after_gap = true;
            continue;
        };
        let closes = first.kind == Kind::Close;
        if after_gap && !closes && previous.is_some_and(|last| last != Kind::Open) {
            formatted += line_end;
        }
        let continues = previous == Some(Kind::Continuation) && !after_gap && !closes;
        formatted += &INDENT.repeat(depth + usize::from(continues) - usize::from(closes && depth > 0));
        write_line(line, text, &mut formatted);
        formatted += line_end;
        let count = |kind| line.iter().filter(|token| token.kind == kind).count();
        depth = (depth + count(Kind::Open)).saturating_sub(count(Kind::Close));
        previous = Some(line.iter().rfind(|token| token.kind != Kind::Comment).unwrap_or(first).kind);
        after_gap = false;
    }
    Ok(formatted)
}

fn write_line(line: &[Token], text: &str, formatted: &mut String) {
    for (index, token) in line.iter().enumerate() {
        if let Some(before) = line[..index].last() {
            *formatted += space_between(before.kind, token.kind, &text[before.range.end..token.range.start]);
        }
        *formatted += text[token.range.clone()].trim_end();
    }
}

fn space_between(before: Kind, after: Kind, written: &str) -> &str {
    match (before, after) {
        (_, Kind::Comment) if !written.is_empty() => written,
        (Kind::Comment, _) | (_, Kind::Comment) => " ",
        (Kind::Equals | Kind::Slashdash, _) | (_, Kind::Equals | Kind::Semicolon) | (Kind::Open, Kind::Close) => "",
        _ => " ",
    }
}
