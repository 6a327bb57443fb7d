//! The white space and comments between values. A format has either `#` or `//` and `/* */` there, so one reading
//! serves TOML and JSONC.

use super::text::BLANKS;

const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// The runs of white space and the comments that `text` starts with, each with its offset.
fn pieces(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (done, &text[done..]);
        done += match rest.strip_prefix("/*") {
            Some(inside) => inside.find("*/")? + 4,
            None if is_line_comment(rest) => rest.find(LINE_ENDS).unwrap_or(rest.len()),
            None => rest.len() - rest.trim_ascii_start().len(),
        };
        (done > start).then(|| (start, &text[start..done]))
    })
}

fn is_line_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

fn is_space(piece: &str) -> bool {
    piece.trim_ascii_start().is_empty()
}

/// `text` from its first character that is neither white space nor part of a comment.
pub fn skip(text: &str) -> &str {
    pieces(text).last().map_or(text, |(start, piece)| &text[start + piece.len()..])
}

/// The trivia that `text` starts with, up to the end of its last comment.
pub fn comments(text: &str) -> &str {
    pieces(text).filter(|(_, it)| !is_space(it)).last().map_or("", |(start, piece)| &text[..start + piece.len()])
}

/// Whether `trivia` would swallow what follows it on its line.
pub fn ends_in_line_comment(trivia: &str) -> bool {
    pieces(trivia).last().is_some_and(|(_, piece)| is_line_comment(piece))
}

/// The runs of white space at the start of `text` that hold a line end.
fn breaks(text: &str) -> impl Iterator<Item = (usize, &str)> {
    pieces(text).filter(|(_, piece)| is_space(piece) && piece.contains(LINE_ENDS))
}

/// Whether a new line starts before the next value in `text`.
pub fn has_break(text: &str) -> bool {
    breaks(text).next().is_some()
}

/// The comments that `text` starts with, if nothing else is left on their line.
pub fn comments_ending_line(text: &str) -> &str {
    breaks(text).next().map_or("", |(start, _)| &text[..start])
}

/// What `lead` has before the next value, without comments and blank lines.
pub fn bare(lead: &str) -> &str {
    let Some((_, space)) = breaks(lead).last() else {
        return &lead[..lead.len() - lead.trim_start_matches(BLANKS).len()];
    };
    space.rfind('\n').map_or(space, |at| &space[at - usize::from(space[..at].ends_with('\r'))..])
}
