//! The text of `ctx.lock`. Every line stands alone, so that git merges it well and a conflict can be read.
//!
//! ```text
//! version 1
//! pin https://example.com/presets.git COMMIT DIGEST ref=v2
//! .claude/agents/tester.md - agent tester DIGEST
//! .claude/settings.json /permissions/deny[] disable agent Explore DIGEST
//! .mcp.json /mcpServers created
//! .mcp.json /mcpServers/github server github DIGEST adopted
//! ```

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Ledger, Pin, PinKey, Record, words};
use crate::document::Before;
use crate::files::map_in_parallel;
use crate::model::{Address, Diagnostic, Diagnostics, Digest, Result, Slot, Source, Span, Subject, Target, Verb};

const HEADER: &str =
    "# What ctx owns in this project. Commit this file; `ctx apply` writes it, and heals a merge conflict.\n";
const VERSION: u64 = 1;
/// The address of a whole file.
const WHOLE: &str = "-";
const USUAL_LINE_BYTES: usize = 112;
/// A file that is no lock at all has a problem on every line.
const MOST_PROBLEMS: usize = 10;

impl Ledger {
    pub fn to_lock(&self) -> String {
        let mut text = format!("{HEADER}version {VERSION}\n");
        for (key, pin) in &self.pins {
            let reference = key.reference.as_ref().map(|it| format!("ref={it}"));
            text += &line(["pin", &key.url, &pin.commit, &pin.digest].into_iter().chain(reference.as_deref()));
        }
        let records = self.records.iter().filter_map(|(slot, record)| match &slot.target {
            Target::Project(file) => {
                Some(record.digests.iter().map(move |&digest| (file, &slot.address, record, digest)))
            }
            _ => None,
        });
        let records = Vec::from_iter(records.flatten());
        let mut lines =
            map_in_parallel(&records, |&(file, address, record, digest)| record_line(file, address, record, digest));
        for (target, scaffolding) in &self.scaffolding {
            let Target::Project(file) = target else { continue };
            lines.extend(scaffolding.iter().map(|(path, before)| scaffolding_line(file, path, before)));
        }
        lines.sort();
        text.reserve(lines.iter().map(String::len).sum());
        text.extend(lines);
        text
    }

    /// A lock in a merge conflict reads as the union of both sides.
    pub fn from_lock(source: &Arc<Source>) -> Result<Self, Diagnostics> {
        let mut reader = Reader::default();
        let mut problems = Diagnostics::default();
        let mut lines = content_lines(&source.text).peekable();
        let span = |line: &str| {
            let start = line.as_ptr().addr() - source.text.as_ptr().addr();
            source.span(start..start + line.len())
        };
        if let Some(first) = lines.peek().filter(|line| !line.starts_with("version ")) {
            return Err(malformed(&span(first), "expected `version 1`").into());
        }
        let mut words = Vec::new();
        for line in lines {
            let read = words::split(line, &mut words).and_then(|()| reader.read(&words, || span(line)));
            if let Err(problem) = read.unwrap_or_else(|| Err(malformed(&span(line), "not a line that ctx writes"))) {
                let is_last = problem.code == "newer_lock" || problems.len() + 1 == MOST_PROBLEMS;
                problems.push(problem);
                if is_last {
                    break;
                }
            }
        }
        problems.check().map(|()| reader.finish())
    }
}

fn line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let mut line = String::with_capacity(USUAL_LINE_BYTES);
    words.into_iter().for_each(|word| words::push(&mut line, word));
    line + "\n"
}

fn record_line(file: &str, address: &Address, record: &Record, digest: Digest) -> String {
    let mut flags = Vec::new();
    let place = match address {
        Address::File => WHOLE.to_owned(),
        Address::Key(path) => words::pointer(path),
        Address::Member(path, member) => {
            flags.extend((*member != digest).then(|| format!("member={member}")));
            words::pointer(path) + "[]"
        }
    };
    flags.extend(record.adopted.then(|| "adopted".to_owned()));
    flags.extend(record.executable.then(|| "executable".to_owned()));
    flags.extend(record.extra_keys.iter().map(|key| format!("extra={key}")));
    let (subject, digest) = (&record.subject, digest.to_string());
    let verb = (subject.verb != Verb::Define).then(|| subject.verb.into());
    let words = [file, &place].into_iter().chain(verb).chain([subject.kind_word(), &subject.name, &digest]);
    line(words.chain(flags.iter().map(String::as_str)))
}

fn scaffolding_line(file: &str, path: &[String], before: &Before) -> String {
    let place = if path.is_empty() { WHOLE.to_owned() } else { words::pointer(path) };
    match before {
        Before::Absent => line([file, &place, "created"]),
        Before::Blank(text) => line([file, &place, &format!("blank={text}")]),
    }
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
    records: Vec<(Slot, Record)>,
    pinned_at: BTreeMap<PinKey, Span>,
}

impl Reader {
    /// Nothing if the words make no line of a lock.
    fn read(&mut self, words: &[Cow<str>], span: impl Fn() -> Span) -> Option<Result<()>> {
        match words {
            [first, version] if first == "version" => Some(check_version(version.parse().ok()?, span)),
            [first, url, commit, digest, rest @ ..] if first == "pin" && is_hex(commit) && rest.len() < 2 => {
                let reference = match rest.first() {
                    Some(word) => Some(word.strip_prefix("ref=")?.to_owned()),
                    None => None,
                };
                let pin = Pin { commit: commit.to_string(), digest: digest.to_string() };
                Some(self.pin(PinKey { url: url.to_string(), reference }, pin, span()))
            }
            [file, _, _, ..] if !stays_inside(file) => Some(Err(outside(&span()))),
            [file, place, note] => self.scaffolding(file, place, note).map(Ok),
            [file, place, rest @ ..] => self.record(file, place, rest).map(Ok),
            _ => None,
        }
    }

    fn pin(&mut self, key: PinKey, pin: Pin, span: Span) -> Result<()> {
        let first = self.pinned_at.entry(key.clone()).or_insert_with(|| span.clone());
        if *self.ledger.pins.entry(key.clone()).or_insert_with(|| pin.clone()) == pin {
            return Ok(());
        }
        Err(Diagnostic::error("conflicting_pins", format!("the lock has two pins for {}", key.url))
            .at(&span, "this one")
            .at(first, "and this one")
            .with_help("delete the line of the pin that you do not want, then run `ctx apply`"))
    }

    fn scaffolding(&mut self, file: &str, place: &str, note: &str) -> Option<()> {
        let path = if place == WHOLE { Vec::new() } else { words::key_path(place)? };
        let before =
            if note == "created" { Before::Absent } else { Before::Blank(note.strip_prefix("blank=")?.into()) };
        self.ledger.scaffolding.entry(Target::Project(file.to_owned())).or_default().insert(path, before);
        Some(())
    }

    fn record(&mut self, file: &str, place: &str, words: &[Cow<str>]) -> Option<()> {
        let verb = words.first()?.parse::<Verb>().ok();
        let [kind, name, digest, flags @ ..] = &words[usize::from(verb.is_some())..] else { return None };
        let kind = if kind == "setting" || kind == "tool" { None } else { Some(kind.parse().ok()?) };
        let subject = Subject { verb: verb.unwrap_or(Verb::Define), kind, name: name.to_string() };
        let mut member = digest.parse().ok().filter(|_| digest.len() == 16)?;
        let mut record =
            Record { subject, digests: vec![member], adopted: false, executable: false, extra_keys: Vec::new() };
        for flag in flags {
            match flag.split_once('=') {
                None if flag == "adopted" => record.adopted = true,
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
        self.records.push((Slot { target: Target::Project(file.to_owned()), address }, record));
        Some(())
    }

    fn finish(mut self) -> Ledger {
        self.records.sort_by(|a, b| a.0.cmp(&b.0));
        self.records.dedup_by(|other, kept| {
            let is_repeat = other.0 == kept.0;
            if is_repeat {
                kept.1.unite(&other.1);
            }
            is_repeat
        });
        Ledger { records: self.records.into_iter().collect(), ..self.ledger }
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
