//! Text to ledger.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::VERSION;
use super::line::Line;
use crate::model::{Code, Diagnostic, Diagnostics, Result, Source, Span, Target};
use crate::state::{Ledger, Pin, PinKey};

/// A file that is no lock at all has a problem on every line.
const MOST_PROBLEMS: usize = 10;

impl Ledger {
    /// A lock in a merge conflict reads as the union of both sides.
    pub fn from_lock(source: &Arc<Source>) -> Result<Self, Diagnostics> {
        let span = |line: &str| {
            let start = line.as_ptr().addr() - source.text.as_ptr().addr();
            source.span(start..start + line.len())
        };
        let mut texts = content_lines(&source.text).peekable();
        if let Some(first) = texts.peek().filter(|text| !text.starts_with("version ")) {
            return Err(malformed(&span(first), "expected `version 1`").into());
        }
        let (mut reader, mut problems) = (Reader::default(), Diagnostics::default());
        for text in texts {
            let Err(problem) = reader.take(Line::parse(text), || span(text)) else { continue };
            let is_last = problem.code == Code::NewerLock || problems.len() + 1 == MOST_PROBLEMS;
            problems.push(problem);
            if is_last {
                return Err(problems);
            }
        }

        problems.check().map(|()| reader.ledger)
    }
}

/// Whether git has left a merge conflict in `text`.
pub fn has_conflict_markers(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>") || line.starts_with("======="))
}

/// The lines of both sides of a conflict, without comments, markers and the common ancestor.
fn content_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut ancestor_marker = None;
    text.trim_start_matches('\u{feff}').lines().map(str::trim_ascii).filter(move |line| {
        let Some(first) = line.bytes().next() else { return false };
        let marker = line.bytes().take_while(|&byte| byte == first && b"<|=>".contains(&byte)).count();
        match first {
            b'|' if marker >= 7 && ancestor_marker.is_none() => ancestor_marker = Some(marker),
            b'=' if ancestor_marker == Some(marker) => ancestor_marker = None,
            _ => {}
        }
        first != b'#' && marker < 7 && ancestor_marker.is_none()
    })
}

#[derive(Default)]
struct Reader {
    ledger: Ledger,
    pinned_at: BTreeMap<PinKey, Span>,
}

impl Reader {
    fn take(&mut self, line: Option<Line>, span: impl Fn() -> Span) -> Result<()> {
        match line.ok_or_else(|| malformed(&span(), "not a line that ctx writes"))? {
            Line::Version(version) => check_version(version, span)?,
            Line::Pin(key, pin) => self.pin(key, pin, span())?,
            Line::Scaffolding(file, path, before) => {
                require_inside(&file, span)?;
                self.ledger.scaffolding.entry(file).or_default().insert(path, before);
            }
            Line::Records(records) => {
                for (slot, record) in records {
                    require_inside(&slot.target, &span)?;
                    // After a merge, both sides can have a record for one slot.
                    self.ledger.records.entry(slot).and_modify(|first| first.unite(&record)).or_insert(record);
                }
            }
        }
        Ok(())
    }

    fn pin(&mut self, key: PinKey, pin: Pin, span: Span) -> Result<()> {
        let first = self.pinned_at.entry(key.clone()).or_insert_with(|| span.clone());
        let kept = self.ledger.pins.entry(key.clone()).or_insert_with(|| pin.clone());
        kept.digest = kept.digest.take().or(pin.digest.clone());
        if kept.commit == pin.commit && (pin.digest.is_none() || kept.digest == pin.digest) {
            return Ok(());
        }
        Err(Diagnostic::error(Code::ConflictingPins, format!("the lock has two pins for {}", key.url))
            .at(&span, "this one")
            .at(&*first, "and this one")
            .with_help("delete the line of the pin that you do not want, then run `ctx apply`"))
    }
}

fn require_inside(file: &Target, span: impl Fn() -> Span) -> Result<()> {
    if matches!(file, Target::Project(file) if stays_inside(file)) { Ok(()) } else { Err(outside(&span())) }
}

fn stays_inside(file: &str) -> bool {
    file.as_bytes().get(1) != Some(&b':')
        && !file.bytes().any(|byte| matches!(byte, b'\\' | 0))
        && file.as_bytes().split(|&byte| byte == b'/').all(|part| !matches!(part, b"" | b"." | b".."))
}

fn check_version(version: u64, span: impl Fn() -> Span) -> Result<()> {
    if version <= VERSION {
        return Ok(());
    }
    Err(Diagnostic::error(
        Code::NewerLock,
        format!("the lock has format {version}, and this ctx reads format {VERSION}"),
    )
    .at(&span(), "written by a newer ctx")
    .with_help("upgrade ctx"))
}

const RESTORE: &str = "restore the lock from git, or delete it: `ctx apply` then adopts what matches the profile";

fn malformed(span: &Span, label: &str) -> Diagnostic {
    Diagnostic::error(Code::MalformedLock, format!("{} is damaged", span.source.name))
        .at(span, label)
        .with_help(RESTORE)
}

fn outside(span: &Span) -> Diagnostic {
    Diagnostic::error(Code::OutsideRepository, "the lock names a file outside the project")
        .at(span, "not a plain path below the project")
        .with_help(RESTORE)
}
