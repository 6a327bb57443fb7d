//! Lines, line ends and splices: what the editors of all formats share.

use std::ops::Range;

pub const BLANKS: [char; 2] = [' ', '\t'];
const BOM: char = '\u{feff}';

/// Where the text starts, after any byte order mark.
pub fn body_start(text: &str) -> usize {
    if text.starts_with(BOM) { BOM.len_utf8() } else { 0 }
}

/// The line end that the first line has.
pub fn line_end_of(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// What is wrong, and the fix, if a parser stopped at `at` for the way that `text` was saved or pasted.
pub fn mishap(text: &str, at: usize) -> Option<(&'static str, &'static str)> {
    let at = text.floor_char_boundary(at);
    let line = without_line_end(&text[line_start(text, at)..next_line(text, at)]);
    let code = line.split(['"', '\'', '#']).next().unwrap_or_default();
    let is_odd_space = |c: char| (c.is_whitespace() && !c.is_ascii()) || c == '\u{200b}';
    if line.contains('\0') {
        Some(("it is UTF-16 or binary", "save the file as UTF-8"))
    } else if line.starts_with("```") {
        Some(("it holds a Markdown code fence", "remove the lines with the backticks"))
    } else if code.contains(is_odd_space) || text[at..].starts_with(is_odd_space) {
        Some(("it holds a no-break or other invisible space", "replace this invisible character with a plain space"))
    } else {
        None
    }
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(body_start(text), |end| end + 1)
}

/// The start of the line after the one that holds `at`.
pub fn next_line(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

/// The indentation of the line that holds `at`.
pub fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

pub fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

/// Lets `edit` assume that every line has an end. A file without a final newline stays without one.
pub fn with_whole_lines(text: &str, edit: impl FnOnce(&str) -> String) -> String {
    if text.ends_with('\n') || text.len() == body_start(text) {
        return edit(text);
    }
    without_line_end(&edit(&format!("{text}{}", line_end_of(text)))).to_owned()
}

/// Replacements of ranges that do not overlap. Insertions at one place keep their order.
#[derive(Default)]
pub struct Splices(Vec<(Range<usize>, String)>);

impl Splices {
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.0.push((range, text.into()));
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    pub fn apply(mut self, text: &str) -> String {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let added: usize = self.0.iter().map(|(_, new)| new.len()).sum();
        let mut result = String::with_capacity(text.len() + added);
        let mut done = 0;
        for (range, new) in &self.0 {
            result.push_str(&text[done..range.start.max(done)]);
            result.push_str(new);
            done = range.end.max(done);
        }
        result + &text[done..]
    }
}
