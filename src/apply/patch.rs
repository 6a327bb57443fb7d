//! What changed in a text, and nothing of its neighbours: they may hold credentials.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use crate::model::Digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Patch {
    pub before: Digest,
    pub after: Digest,
    hunks: Vec<Hunk>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Hunk {
    /// Where `new` starts in the changed text.
    at: usize,
    old: String,
    new: String,
    /// Of the lines above and below, to find the place again.
    neighbours: Option<[Digest; 2]>,
}

impl Patch {
    /// The change to a JSON or TOML file, which may be one line.
    pub fn of_document(before: &str, after: &str) -> Self {
        let (start, old, new) = differing(before, after);
        let hunks = hunks(old, new, &['"', '\n']).into_iter().map(|hunk| {
            let (skipped, old, new) = differing(&hunk.old, &hunk.new);
            Hunk { at: start + hunk.at + skipped, old: old.to_owned(), new: new.to_owned(), neighbours: None }
        });
        Self::new(before, after, hunks.collect())
    }

    /// The change in whole lines, which [`Patch::revert_moved`] can find again.
    pub fn of_lines(before: &str, after: &str) -> Self {
        let mut hunks = hunks(before, after, &['\n']);
        for hunk in &mut hunks {
            hunk.neighbours = Some(neighbours(after, hunk.at..hunk.at + hunk.new.len()));
        }
        Self::new(before, after, hunks)
    }

    fn new(before: &str, after: &str, hunks: Vec<Hunk>) -> Self {
        Self { before: Digest::of(before.as_bytes()), after: Digest::of(after.as_bytes()), hunks }
    }

    /// The text from before the change, given exactly the one from after it.
    pub fn revert(&self, after: &str) -> Option<String> {
        let mut text = String::with_capacity(after.len());
        let mut done = 0;
        for hunk in &self.hunks {
            text.extend([after.get(done..hunk.at)?, &hunk.old]);
            done = hunk.at + hunk.new.len();
        }
        Some(text + after.get(done..)?).filter(|text| Digest::of(text.as_bytes()) == self.before)
    }

    /// `text` without the change, though other lines have changed since. Nothing where its place is in doubt.
    pub fn revert_moved(&self, text: &str) -> Option<String> {
        // Git may have checked the file out again with other line ends.
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let respelled = |lines: &str| lines.replace("\r\n", "\n").replace('\n', line_end);
        self.hunks.iter().try_fold(text.to_owned(), |mut text, hunk| {
            let (mut old, new) = (respelled(&hunk.old), respelled(&hunk.new));
            let place = find_lines(&text, &new, hunk.neighbours?)?;
            if place.end < text.len() && !old.is_empty() && !old.ends_with('\n') {
                old += line_end;
            }
            text.replace_range(place, &old);
            Some(text)
        })
    }
}

/// The one place that has `lines`, and more of their neighbours than any other.
fn find_lines(text: &str, lines: &str, expected: [Digest; 2]) -> Option<Range<usize>> {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let places = starts.filter_map(|start| {
        let mut rest = text[start..].strip_prefix(lines)?;
        // What was the last line, without a line end, may have gained one.
        if !rest.is_empty() && !lines.is_empty() && !lines.ends_with('\n') {
            rest = rest.trim_start_matches('\r').strip_prefix('\n')?;
        }
        let end = text.len() - rest.len();
        let [above, below] = neighbours(text, start..end);
        Some((2 * u8::from(above == expected[0]) + u8::from(below == expected[1]), start, end))
    });
    let mut places: Vec<_> = places.collect();
    places.sort();
    let (best, start, end) = places.pop()?;
    places.last().is_none_or(|&(second, ..)| second < best).then_some(start..end)
}

fn neighbours(text: &str, lines: Range<usize>) -> [Digest; 2] {
    [text[..lines.start].lines().next_back(), text[lines.end..].lines().next()]
        .map(|line| Digest::of(line.unwrap_or("\n").as_bytes()))
}

/// The length of what both texts start with, and each without that and their common end.
fn differing<'a>(old: &'a str, new: &'a str) -> (usize, &'a str, &'a str) {
    let start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
    let (old, new) = (&old[start..], &new[start..]);
    let common = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    let common = old.len() - old.ceil_char_boundary(old.len() - common);
    (start, &old[..old.len() - common], &new[..new.len() - common])
}

/// Edits move nothing, so the pieces that occur once in each text align the two in linear time. A general diff
/// takes quadratic time when a large edit meets a large file.
fn hunks(old: &str, new: &str, ends: &[char]) -> Vec<Hunk> {
    let old: Vec<_> = old.split_inclusive(ends).collect();
    let new: Vec<_> = new.split_inclusive(ends).collect();
    let (in_old, in_new) = (positions(&old), positions(&new));
    let anchors = new.iter().filter_map(|piece| in_old.get(piece)?.zip(in_new[piece]));
    let mut hunks = Vec::new();
    let (mut old_done, mut new_done, mut at) = (0, 0, 0);
    for (old_end, new_end) in anchors.chain([(old.len(), new.len())]) {
        let Some(old_part) = old.get(old_done..old_end) else { continue };
        let new_part = &new[new_done..new_end];
        let lead = old_part.iter().zip(new_part).take_while(|(a, b)| a == b).count();
        let (old_rest, new_rest) = (&old_part[lead..], &new_part[lead..]);
        let tail = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(|(a, b)| a == b).count();
        if old_part != new_part {
            let text = |pieces: &[&str]| pieces[..pieces.len() - tail].concat();
            let at = at + length(&new_part[..lead]);
            hunks.push(Hunk { at, old: text(old_rest), new: text(new_rest), neighbours: None });
        }
        at += length(new_part);
        (old_done, new_done) = (old_end, new_end);
    }
    hunks
}

/// Where each piece is, unless it occurs twice.
fn positions<'a>(pieces: &[&'a str]) -> HashMap<&'a str, Option<usize>> {
    let mut positions = HashMap::with_capacity(pieces.len());
    for (index, &piece) in pieces.iter().enumerate() {
        positions.entry(piece).and_modify(|position| *position = None).or_insert(Some(index));
    }
    positions
}

fn length(pieces: &[&str]) -> usize {
    pieces.iter().map(|piece| piece.len()).sum()
}
