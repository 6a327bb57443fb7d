//! Carrying the edits of a generated text over to the texts that it was made from, line by line.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::sources::GENERATED;

/// New lines for some of a source's lines.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub range: Range<usize>,
    pub lines: Vec<String>,
}

/// What turned `generated` into `edited`, as hunks, each with the position of the one of `sources` that it belongs
/// in. Nothing if an edit touches lines that no source has.
pub fn transfer(generated: &str, edited: &str, sources: &[&str]) -> Option<Vec<(usize, Hunk)>> {
    let (old, new) = (content(generated), content(edited));
    let origins: Vec<_> = sources.iter().map(|source| Origin::new(&old, source)).collect();
    let changes = capture_diff_slices(Algorithm::Patience, &old, &new).into_iter().map(|it| it.as_tag_tuple());
    let is_blank = |lines: &[&str]| lines.iter().all(|line| line.trim().is_empty());
    let mut hunks = Vec::new();
    for (_, removed, added) in changes.filter(|(tag, ..)| *tag != DiffTag::Equal) {
        let place = origins.iter().enumerate().find_map(|(at, origin)| Some((at, origin.place_of(removed.clone())?)));
        match place {
            Some((at, range)) => {
                hunks.push((at, Hunk { range, lines: new[added].iter().map(|&it| it.into()).collect() }))
            }
            None if is_blank(&old[removed]) && is_blank(&new[added]) => {}
            None => return None,
        }
    }
    Some(hunks)
}

/// `source` with `hunks` in place, and its own byte order mark and line ends. Nothing if two of them collide.
pub fn patched(source: &str, mut hunks: Vec<Hunk>) -> Option<String> {
    hunks.sort_by_key(|hunk| (hunk.range.start, hunk.range.end));
    hunks.dedup();
    let body = source.trim_start_matches('\u{feff}');
    let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let lacks_last = !body.is_empty() && !body.ends_with('\n');
    let whole = format!("{body}{}", if lacks_last { newline } else { "" });
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let (mut text, mut done) = (source[..source.len() - body.len()].to_owned(), 0);
    for hunk in hunks {
        text.extend(lines.get(done..hunk.range.start)?.iter().copied());
        text.extend(hunk.lines.iter().flat_map(|line| [line.as_str(), newline]));
        done = hunk.range.end;
    }
    text.extend(lines.get(done..)?.iter().copied());
    Some(text.strip_suffix(newline).filter(|_| lacks_last).map_or(text.clone(), str::to_owned))
}

pub fn lines(text: &str) -> Vec<&str> {
    text.trim_start_matches('\u{feff}').lines().collect()
}

/// The lines of a copy, without the one that names its source and the blank ones at its end.
fn content(text: &str) -> Vec<&str> {
    let mut lines = lines(text);
    lines.retain(|line| !line.trim_start_matches(['#', '<', '!', '-', ' ']).starts_with(GENERATED));
    lines.truncate(lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1));
    lines
}

/// Which lines of a generated text come from one source.
struct Origin<'a> {
    generated: &'a [&'a str],
    source: Vec<&'a str>,
    /// For each generated line, its position in the source.
    positions: Vec<Option<usize>>,
}

impl<'a> Origin<'a> {
    fn new(generated: &'a [&'a str], source: &'a str) -> Self {
        let source = lines(source);
        // A copy loses the white space at the edges of its text.
        let trimmed = |lines: &[&'a str]| lines.iter().map(|line| line.trim()).collect::<Vec<_>>();
        let mut positions = vec![None; generated.len()];
        let matches = capture_diff_slices(Algorithm::Patience, &trimmed(generated), &trimmed(&source));
        for (_, ours, theirs) in matches.iter().map(|it| it.as_tag_tuple()).filter(|it| it.0 == DiffTag::Equal) {
            ours.zip(theirs).for_each(|(line, position)| positions[line] = Some(position));
        }
        Self { generated, source, positions }
    }

    /// The source's lines for the generated ones in `range`. Blank lines are found by the text next to them.
    fn place_of(&self, range: Range<usize>) -> Option<Range<usize>> {
        let has_text = |&line: &usize| !self.generated[line].trim().is_empty();
        let is_blank = |position: &usize| self.source.get(*position).is_some_and(|line| line.trim().is_empty());
        let after = |line: usize, blanks: usize| {
            let next = self.positions[line]? + 1;
            Some(next + (next..next + blanks).take_while(is_blank).count())
        };
        let before = |line: usize, blanks: usize| {
            let position = self.positions[line]?;
            Some(position - (0..position).rev().take(blanks).take_while(is_blank).count())
        };
        let texts: Vec<_> = range.clone().filter(has_text).collect();
        if let (Some(&first), Some(&last)) = (texts.first(), texts.last()) {
            let start = self.positions[first]?;
            let is_whole = texts.iter().all(|&line| self.positions[line] == Some(start + line - first));
            return is_whole.then_some(before(first, first - range.start)?..after(last, range.end - last - 1)?);
        }
        let previous = (0..range.start).rfind(has_text);
        let next = (range.end..self.generated.len()).find(has_text);
        let below =
            previous.and_then(|line| Some(after(line, range.start - line - 1)?..after(line, range.end - line - 1)?));
        let above = || next.and_then(|line| Some(before(line, line - range.start)?..before(line, line - range.end)?));
        let whole = (previous.is_none() && next.is_none()).then_some(self.source.len()..self.source.len());
        below.or_else(above).or(whole)
    }
}
