//! Inserts and removes whole lines of a TOML file.
//!
//! A block, which is a header with its pairs, comes and goes with the blank line before it, so that blocks can be
//! removed in any order and leave the file as it was. The block at the very top takes the blank line after it instead.

use std::ops::Range;

use super::Node;
use crate::document::text::{Splices, body_start, line_end_of, line_start, next_line};

pub struct Page<'a> {
    text: &'a str,
    pub splices: Splices,
    /// Inserted last, since the lines added to a section must come before a block at the same place.
    blocks: Vec<(usize, String)>,
    top_is_removed: bool,
}

impl<'a> Page<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, splices: Splices::default(), blocks: Vec::new(), top_is_removed: false }
    }

    /// The lines of a pair or a header, with the comment at their end.
    pub fn lines_of(&self, node: &Node) -> Range<usize> {
        line_start(self.text, node.key.start)..next_line(self.text, node.range.end)
    }

    /// The line after the last pair of `table`, or after its header.
    pub fn after_pairs(&self, table: &Node) -> usize {
        self.lines_of(table.pairs().last().unwrap_or(&table)).end
    }

    /// The place for a block that follows `section` and the comments that hang on to its last line.
    pub fn after(&self, section: &Node) -> usize {
        let end = self.after_pairs(section);
        let comments = self.text[end..].split_inclusive('\n').take_while(|line| is_comment(line));
        let past = end + comments.map(str::len).sum::<usize>();
        if self.text[past..next_line(self.text, past)].trim().is_empty() { past } else { end }
    }

    /// The place for a block that precedes `section` and the comments above it. A `#:schema` line stays on top.
    pub fn before(&self, section: &Node) -> usize {
        let start = self.skip_up(self.lines_of(section).start, |line| is_comment(line) && !line.starts_with("#:"));
        // A multi-line string can end in a line that looks like a comment.
        let is_in_string = ["\"\"\"", "'''"].iter().any(|it| self.text[start..section.range.start].contains(it));
        self.skip_up(if is_in_string { self.lines_of(section).start } else { start }, |line| line.trim().is_empty())
    }

    fn skip_up(&self, mut at: usize, skips: impl Fn(&str) -> bool) -> usize {
        while let Some(line) = self.line_before(at).filter(|line| skips(line)) {
            at -= line.len();
        }
        at
    }

    fn line_before(&self, at: usize) -> Option<&'a str> {
        (at > body_start(self.text)).then(|| &self.text[line_start(self.text, at - 1)..at])
    }

    pub fn insert_blocks(&mut self, at: usize, blocks: Vec<String>) {
        self.blocks.extend(blocks.into_iter().map(|block| (at, block)));
    }

    /// Inserts the pairs of the root table, which must come before any header.
    pub fn insert_first_block(&mut self, at: usize, block: String) {
        self.blocks.insert(0, (at, block));
    }

    /// Removes pairs and headers, and the blank lines between them.
    pub fn remove_lines(&mut self, nodes: &[&Node]) {
        let mut previous_end = None;
        for node in nodes {
            let lines = self.lines_of(node);
            let blank_since = previous_end.filter(|&end| self.text[end..lines.start].trim_start().is_empty());
            previous_end = Some(lines.end);
            self.splices.remove(blank_since.unwrap_or(lines.start)..lines.end);
        }
    }

    /// Removes the blank line that belongs to the block that starts with `first`.
    pub fn remove_separator(&mut self, first: &Node) {
        let start = self.lines_of(first).start;
        match self.line_before(start) {
            Some(line) if line.trim().is_empty() => self.splices.remove(start - line.len()..start),
            Some(_) => {}
            None => self.top_is_removed = true,
        }
    }

    pub fn finish(mut self) -> String {
        let (top, line_end) = (body_start(self.text), line_end_of(self.text));
        let top_is_new = self.blocks.iter().any(|&(at, _)| at == top);
        for (at, block) in self.blocks {
            self.splices.insert(at, format!("{line_end}{block}"));
        }
        if top_is_new && !self.top_is_removed && top < self.text.len() {
            self.splices.insert(top, line_end);
        }
        let mut result = self.splices.apply(self.text);
        let first_line = top..next_line(&result, top);
        if (top_is_new || self.top_is_removed) && result[first_line.clone()].trim().is_empty() {
            result.replace_range(first_line, "");
        }
        result
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}
