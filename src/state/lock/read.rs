//! Text to ledger.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{VERSION, WHOLE, words};
use crate::document::Before;
use crate::model::{
    Address, Diagnostic, Diagnostics, KeyPath, Result, Route, Slot, Source, Span, Subject, Target, Verb,
};
use crate::state::{Ledger, Pin, PinKey, Record};

/// A file that is no lock at all has a problem on every line.
const MOST_PROBLEMS: usize = 10;

enum Line {
    Version(u64),
    Pin(PinKey, Pin),
    Scaffolding(Target, KeyPath, Before),
    Record(Slot, Record),
    Outside,
}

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
            let is_last = problem.code == "newer_lock" || problems.len() + 1 == MOST_PROBLEMS;
            problems.push(problem);
            if is_last {
                return Err(problems);
            }
        }
        if reader.version < 2 {
            reader.ledger.records.values_mut().for_each(|record| record.route = Route::Unknown);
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

impl Line {
    /// Nothing if `text` is no line of a lock.
    fn parse(text: &str) -> Option<Self> {
        match &words::split(text)?[..] {
            [first, version] if first == "version" => version.parse().ok().map(Self::Version),
            [first, url, commit, digest, rest @ ..] if first == "pin" && is_hex(commit) && rest.len() < 2 => {
                let reference = match rest.first() {
                    Some(word) => Some(word.strip_prefix("ref=")?.to_owned()),
                    None => None,
                };
                let pin = Pin { commit: commit.to_string(), digest: digest.to_string() };
                Some(Self::Pin(PinKey { url: url.to_string(), reference }, pin))
            }
            [file, _, _, ..] if !stays_inside(file) => Some(Self::Outside),
            [file, place, note] => Self::scaffolding(file, place, note),
            [file, place, rest @ ..] => Self::record(file, place, rest),
            _ => None,
        }
    }

    fn scaffolding(file: &str, place: &str, note: &str) -> Option<Self> {
        let path = if place == WHOLE { Vec::new() } else { words::key_path(place)? };
        let before =
            if note == "created" { Before::Absent } else { Before::Blank(note.strip_prefix("blank=")?.into()) };
        Some(Self::Scaffolding(Target::Project(file.to_owned()), path, before))
    }

    fn record(file: &str, place: &str, words: &[Cow<str>]) -> Option<Self> {
        let verb = words.first()?.parse::<Verb>().ok();
        let [kind, name, digest, flags @ ..] = &words[usize::from(verb.is_some())..] else { return None };
        let kind = if kind == "setting" || kind == "tool" { None } else { Some(kind.parse().ok()?) };
        let subject = Subject { verb: verb.unwrap_or(Verb::Define), kind, name: name.to_string() };
        let mut member = digest.parse().ok().filter(|_| digest.len() == 16)?;
        let mut record = Record { route: Route::Direct, ..Record::new(subject, member) };
        for flag in flags {
            match flag.split_once('=') {
                None if flag == "adopted" => record.adopted = true,
                None if flag == "borrowed" => (record.adopted, record.borrowed) = (true, true),
                Some(("at", real)) => record.route = Route::Linked(real.to_owned()),
                None if flag == "executable" => record.executable = true,
                Some(("extra", key)) => record.extra_keys.push(key.to_owned()),
                Some(("member", digest)) => member = digest.parse().ok()?,
                _ => return None,
            }
        }
        let address = match place.strip_suffix("[]") {
            Some(array) => Address::Member(words::key_path(array)?, member),
            None if place == WHOLE => Address::File,
            None => Address::Key(words::key_path(place)?),
        };
        Some(Self::Record(Slot { target: Target::Project(file.to_owned()), address }, record))
    }
}

#[derive(Default)]
struct Reader {
    version: u64,
    ledger: Ledger,
    pinned_at: BTreeMap<PinKey, Span>,
}

impl Reader {
    fn take(&mut self, line: Option<Line>, span: impl Fn() -> Span) -> Result<()> {
        match line.ok_or_else(|| malformed(&span(), "not a line that ctx writes"))? {
            Line::Version(version) => {
                self.version = check_version(version, span).map(|()| self.version.max(version))?
            }
            Line::Pin(key, pin) => self.pin(key, pin, span())?,
            Line::Scaffolding(file, path, before) => {
                self.ledger.scaffolding.entry(file).or_default().insert(path, before);
            }
            Line::Record(slot, record) => {
                // After a merge, both sides can have a line for one slot.
                self.ledger.records.entry(slot).and_modify(|first| first.unite(&record)).or_insert(record);
            }
            Line::Outside => return Err(outside(&span())),
        }
        Ok(())
    }

    fn pin(&mut self, key: PinKey, pin: Pin, span: Span) -> Result<()> {
        let first = self.pinned_at.entry(key.clone()).or_insert_with(|| span.clone());
        if *self.ledger.pins.entry(key.clone()).or_insert_with(|| pin.clone()) == pin {
            return Ok(());
        }
        Err(Diagnostic::error("conflicting_pins", format!("the lock has two pins for {}", key.url))
            .at(&span, "this one")
            .at(&*first, "and this one")
            .with_help("delete the line of the pin that you do not want, then run `ctx apply`"))
    }
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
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
    Err(Diagnostic::error("newer_lock", format!("the lock has format {version}, and this ctx reads format {VERSION}"))
        .at(&span(), "written by a newer ctx")
        .with_help("upgrade ctx"))
}

const RESTORE: &str = "restore the lock from git, or delete it: `ctx apply` then adopts what matches the profile";

fn malformed(span: &Span, label: &str) -> Diagnostic {
    Diagnostic::error("malformed_lock", format!("{} is damaged", span.source.name)).at(span, label).with_help(RESTORE)
}

fn outside(span: &Span) -> Diagnostic {
    Diagnostic::error("outside_repository", "the lock names a file outside the project")
        .at(span, "not a plain path below the project")
        .with_help(RESTORE)
}
