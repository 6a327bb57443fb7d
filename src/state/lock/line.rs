//! The meaning of one line.

use std::borrow::Cow;

use super::{MOST_FOLDERS, SHARED_BYTES, WHOLE, words};
use crate::document::Before;
use crate::model::{Address, Digest, KeyPath, Route, Slot, Subject, Target, Verb};
use crate::state::{Pin, PinKey, Record};

pub enum Line {
    Version(u64),
    Pin(PinKey, Pin),
    Scaffolding(Target, KeyPath, Before),
    Records(Vec<(Slot, Record)>),
}

type Words<'a> = &'a [Cow<'a, str>];

impl Line {
    /// Nothing if `text` is no line of a lock.
    pub fn parse(text: &str) -> Option<Self> {
        match &words::split(text)?[..] {
            [first, version] if first == "version" => version.parse().ok().map(Self::Version),
            [first, url, commit, rest @ ..] if first == "pin" && is_hex(commit) => pin(url, commit, rest),
            words if let Some((subject, rest)) = subject(words) => records(&subject, rest).map(Self::Records),
            [file, place, note] => scaffolding(file, place, note),
            [file, place, rest @ ..] => {
                let (subject, [digest, flags @ ..]) = subject(rest)? else { return None };
                let (address, record) = record(subject, digest, place, flags)?;
                let slot = Slot { target: Target::Project(file.to_string()), address };
                Some(Self::Records(vec![(slot, Record { route: Route::Unknown, ..record })]))
            }
            _ => None,
        }
    }
}

fn pin(url: &str, commit: &str, mut rest: Words) -> Option<Line> {
    let reference = rest.last().and_then(|word| word.strip_prefix("ref=")).map(str::to_owned);
    rest = &rest[..rest.len() - usize::from(reference.is_some())];
    let digest = match rest {
        [] => None,
        [digest] if is_hex(digest) => Some(digest.to_string()),
        _ => return None,
    };
    Some(Line::Pin(PinKey { url: url.to_owned(), reference }, Pin { commit: commit.to_owned(), digest }))
}

fn scaffolding(file: &str, place: &str, note: &str) -> Option<Line> {
    let path = if place == WHOLE { Vec::new() } else { words::key_path(place)? };
    let before = if note == "created" { Before::Absent } else { Before::Blank(note.strip_prefix("blank=")?.into()) };
    Some(Line::Scaffolding(Target::Project(file.to_owned()), path, before))
}

/// The subject that `words` start with, and the rest of them.
fn subject(words: Words) -> Option<(Subject, Words)> {
    let verb = words.first()?.parse::<Verb>().ok();
    let [kind, name, rest @ ..] = &words[usize::from(verb.is_some())..] else { return None };
    let kind = if kind == "setting" || kind == "tool" { None } else { Some(kind.parse().ok()?) };
    Some((Subject { verb: verb.unwrap_or(Verb::Define), kind, name: name.to_string() }, rest))
}

fn records(subject: &Subject, mut rest: Words) -> Option<Vec<(Slot, Record)>> {
    let (mut records, mut folders) = (Vec::new(), vec![String::new()]);
    while records.is_empty() || !rest.is_empty() {
        let named: Vec<_> = rest.iter().map_while(|word| word.strip_prefix("in=")).collect();
        if named.len() > MOST_FOLDERS || named.iter().any(|folder| folder.len() > SHARED_BYTES) {
            return None;
        }
        let [digest, file, after @ ..] = &rest[named.len()..] else { return None };
        if !named.is_empty() {
            folders = named.iter().map(|folder| format!("{folder}/")).collect();
        }
        let length = after.iter().take_while(|word| parse_digest(word).is_none() && !word.starts_with("in=")).count();
        let (place, flags) = match &after[..length] {
            [place, flags @ ..] if place.starts_with('/') => (place.as_ref(), flags),
            flags => (WHOLE, flags),
        };
        let (address, record) = record(subject.clone(), digest, place, flags)?;
        let slot = |folder| Slot { target: Target::Project(format!("{folder}{file}")), address: address.clone() };
        records.extend(folders.iter().map(|folder| (slot(folder), record.clone())));
        if records.len() > 1 && subject.name.len() > SHARED_BYTES {
            return None;
        }
        rest = &after[length..];
    }
    Some(records)
}

fn record(subject: Subject, digest: &str, place: &str, flags: Words) -> Option<(Address, Record)> {
    let mut member = parse_digest(digest)?;
    let mut record = Record { route: Route::Direct, ..Record::new(subject, member) };
    for flag in flags {
        match flag.split_once('=') {
            None if flag == "adopted" => record.adopted = true,
            None if flag == "borrowed" => (record.adopted, record.borrowed) = (true, true),
            Some(("at", real)) => record.route = Route::Linked(real.to_owned()),
            None if flag == "executable" => record.executable = true,
            Some(("like", digest)) => record.meanings.push(parse_digest(digest)?),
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
    Some((address, record))
}

fn parse_digest(word: &str) -> Option<Digest> {
    (word.len() == 16).then(|| word.parse().ok())?
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
