//! What differs between two texts or lists.

use std::time::Duration;

use anstyle::Style;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffTag, TextDiff};

use super::masker::Masker;
use super::style::{BOLD, CYAN, GREEN, RED, paint, safe};
use super::terminal::plain;
use crate::model::secrets::MASK;
use crate::model::{Blob, Write};

/// After this long, a diff settles for a result that is correct but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// A unified diff of each of `writes`.
pub fn unified<'a>(masker: &Masker, writes: impl IntoIterator<Item = &'a Write>) -> String {
    writes.into_iter().map(|write| of_file(&safe(masker.project.name(&write.target)), masker, write)).collect()
}

/// It compares the real lines and shows the masked ones, so that the change of a hidden value is seen too.
fn of_file(name: &str, masker: &Masker, write: &Write) -> String {
    let text = |blob: &Option<Blob>| Some(blob.as_ref().map_or(Some(""), Blob::text)?.replace("\r\n", "\n"));
    let Some((old, new)) = text(&write.before).zip(text(&write.after)) else {
        return format!("Binary file {name} differs\n");
    };
    let masked = [&old, &new].map(|text| masker.file(name, write, text));
    let [old_lines, new_lines, old_shown, new_shown] =
        [&old, &new, &masked[0], &masked[1]].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old_lines, &new_lines);
    let (mut hunks, mut is_readable) = (String::new(), false);
    for hunk in diff.grouped_ops(if masker.is_private(write) { 0 } else { 3 }) {
        hunks += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old_shown, &new_shown)) {
            let line = change.value();
            is_readable |= !["", MASK].contains(&line.trim());
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            hunks += &format!("{}{line}{end}", change.tag());
        }
    }
    let side = |blob: &Option<Blob>, prefix| blob.as_ref().map_or("/dev/null".into(), |_| format!("{prefix}/{name}"));
    match hunks.as_str() {
        "" => hunks,
        _ if !is_readable && masker.is_private(write) => {
            format!("Private file {name} differs, {}\n", line_counts(&old, &new))
        }
        _ => coloured(&format!("--- {}\n+++ {}\n{hunks}", side(&write.before, "a"), side(&write.after, "b"))),
    }
}

fn coloured(diff: &str) -> String {
    let line = |(number, line): (usize, &str)| {
        let colour = match line.as_bytes().first() {
            _ if number < 2 => BOLD,
            Some(b'+') => GREEN,
            Some(b'-') => RED,
            Some(b'@') => CYAN,
            _ => Style::new(),
        };
        paint(colour, plain(line)) + "\n"
    };
    diff.lines().enumerate().map(line).collect()
}

/// `lines: +2 -1`
pub(super) fn line_counts(old: &str, new: &str) -> String {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let (added, removed) = changed.fold((0, 0), |sum, op| (sum.0 + op.new_range().len(), sum.1 + op.old_range().len()));
    format!("lines: +{added} -{removed}")
}

/// `- "a" + "b"`, for lists that differ but are masked already.
pub(super) fn members(old: &[String], new: &[String]) -> String {
    let mut parts = Vec::new();
    for op in similar::capture_diff_slices(Algorithm::Myers, old, new).iter().filter(|op| op.tag() != DiffTag::Equal) {
        parts.extend(old[op.old_range()].iter().map(|member| format!("- {member}")));
        parts.extend(new[op.new_range()].iter().map(|member| format!("+ {member}")));
    }
    if parts.is_empty() { "a masked value changes".to_owned() } else { parts.join(" ") }
}
