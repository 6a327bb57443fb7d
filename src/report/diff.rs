//! What differs between two texts or lists.

use std::time::Duration;

use anstyle::Style;
use similar::{Algorithm, DiffTag, TextDiff};

use super::masker::Masker;
use super::style::{BOLD, CYAN, GREEN, RED, paint, safe};
use super::terminal::plain;
use crate::document::Format;
use crate::files::Project;
use crate::model::secrets::mask_file;
use crate::model::{Blob, Target, Write};

/// After this long, a diff settles for a result that is correct but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// A unified diff of each of `writes`.
pub fn unified<'a>(project: &Project, masker: &Masker, writes: impl IntoIterator<Item = &'a Write>) -> String {
    writes.into_iter().map(|write| of_file(&safe(project.name(&write.target)), masker, write)).collect()
}

fn of_file(name: &str, masker: &Masker, write: &Write) -> String {
    let is_document = !write.edits.is_empty() && Format::of(&write.target) != Format::Lines;
    let text = |blob: &Option<Blob>| {
        let text = blob.as_ref().map_or(Some(""), Blob::text)?.replace("\r\n", "\n");
        Some(if is_document { masker.document(&text) } else { mask_file(name, &text).into_owned() })
    };
    let Some((old, new)) = text(&write.before).zip(text(&write.after)) else {
        return format!("Binary file {name} differs\n");
    };
    let side = |blob: &Option<Blob>, prefix| blob.as_ref().map_or("/dev/null".into(), |_| format!("{prefix}/{name}"));
    let (from, to) = (side(&write.before, "a"), side(&write.after, "b"));
    // The user's own files hold much that is none of a log's business.
    let radius = if matches!(write.target, Target::User(_)) { 0 } else { 3 };
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
    coloured(&diff.unified_diff().context_radius(radius).header(&from, &to).to_string())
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
