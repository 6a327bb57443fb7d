//! Comments that stand as blocks of their own, which Claude Code does not send.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::Markdown;

/// `text` without its front matter and its block comments.
pub fn visible(text: &str) -> Cow<'_, str> {
    let body = &text[Markdown::parse(text).body..];
    if !body.contains("<!--") {
        return body.into();
    }
    let blocks = Parser::new(body).into_offset_iter().filter(|(event, _)| *event == Event::Start(Tag::HtmlBlock));
    let mut kept = String::new();
    let mut done = 0;
    for (runs, block) in blocks.filter_map(|(_, block)| Some((beside_comments(body, block.clone())?, block))) {
        kept.push_str(&body[done..block.start]);
        kept.extend(runs.into_iter().map(|run| &body[run]));
        done = block.end;
    }
    (kept + &body[done..]).into()
}

/// The text between and after the comments of an HTML block, if it starts with one.
pub fn beside_comments(text: &str, block: Range<usize>) -> Option<Vec<Range<usize>>> {
    let html = &text[block.clone()];
    let mut runs = Vec::new();
    let mut at = 0;
    while let Some(end) = html[at..].find("-->") {
        let start = at + end + "-->".len();
        at = html[start..].find("<!--").map_or(html.len(), |next| start + next);
        runs.push(block.start + start..block.start + at);
    }
    (html.trim_start().starts_with("<!--") && !runs.is_empty()).then_some(runs)
}
