//! Ledger to text.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{MOST_FOLDERS, SHARED_BYTES, VERSION, WHOLE, words};
use crate::document::Before;
use crate::model::{Address, Digest, Route, Subject, Target, Verb};
use crate::state::{Ledger, Record};

const HEADER: &str =
    "# What ctx owns in this project. Commit this file; `ctx apply` writes it, and heals a merge conflict.\n";

/// The text of each of a subject's records, by the folder that it starts at. Most start at none.
type Folders<'a> = BTreeMap<&'a str, Vec<String>>;

impl Ledger {
    pub fn to_lock(&self) -> String {
        let mut text = format!("{HEADER}version {VERSION}\n");
        for (key, pin) in &self.pins {
            let reference = key.reference.as_ref().map(|it| format!("ref={it}"));
            text += &line(
                ["pin", &key.url, &pin.commit].into_iter().chain(pin.digest.as_deref()).chain(reference.as_deref()),
            );
            text.push('\n');
        }
        let mut subjects: BTreeMap<&Subject, Folders> = BTreeMap::new();
        for (slot, record) in &self.records {
            let Target::Project(file) = &slot.target else { continue };
            let (folder, file) =
                own_folder(file, &record.subject).filter(|_| slot.address == Address::File).unwrap_or(("", file));
            let texts = record.digests.iter().map(|&digest| record_text(file, &slot.address, record, digest));
            subjects.entry(&record.subject).or_default().entry(folder).or_default().extend(texts);
        }
        let mut lines: Vec<_> =
            subjects.iter().flat_map(|(subject, folders)| subject_lines(subject, folders)).collect();
        for (target, scaffolding) in &self.scaffolding {
            let Target::Project(file) = target else { continue };
            lines.extend(scaffolding.iter().map(|(path, before)| scaffolding_line(file, path, before)));
        }
        lines.sort();
        lines.iter().fold(text, |text, line| text + line + "\n")
    }
}

fn line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let mut line = String::new();
    words.into_iter().for_each(|word| words::push(&mut line, word));
    line
}

/// A setting is no item, and branches add to one independently, so each of its records has a line.
fn shares_a_line(subject: &Subject) -> bool {
    subject.kind.is_some() && subject.name.len() <= SHARED_BYTES
}

/// The folder above `file` that is called after `subject`, and the path from there.
fn own_folder<'a>(file: &'a str, subject: &Subject) -> Option<(&'a str, &'a str)> {
    let end = file.find(&format!("/{}/", subject.name))? + 1 + subject.name.len();
    (shares_a_line(subject) && end <= SHARED_BYTES).then(|| (&file[..end], &file[end + 1..]))
}

fn subject_lines(subject: &Subject, folders: &Folders) -> Vec<String> {
    let verb = (subject.verb != Verb::Define).then(|| subject.verb.into());
    let mut text = line(verb.into_iter().chain([subject.kind_word(), &subject.name]));
    if !shares_a_line(subject) {
        return folders.values().flatten().map(|record| format!("{text} {record}")).collect();
    }
    let mut alike: IndexMap<(bool, &Vec<String>), Vec<&str>> = IndexMap::new();
    for (folder, records) in folders {
        alike.entry((folder.is_empty(), records)).or_default().push(folder);
    }
    for ((_, records), folders) in &alike {
        for folders in folders.chunks(MOST_FOLDERS) {
            folders
                .iter()
                .filter(|it| !it.is_empty())
                .for_each(|folder| words::push(&mut text, &format!("in={folder}")));
            text.extend(records.iter().flat_map(|record| [" ", record]));
        }
    }
    vec![text]
}

fn record_text(file: &str, address: &Address, record: &Record, digest: Digest) -> String {
    let mut words = vec![digest.to_string(), file.to_owned()];
    match address {
        Address::File => {}
        Address::Key(path) => words.push(words::pointer(path)),
        Address::Member(path, member) => {
            words.push(words::pointer(path) + "[]");
            words.extend((*member != digest).then(|| format!("member={member}")));
        }
    }
    words.extend(record.meanings.iter().map(|meaning| format!("like={meaning}")));
    words.extend(record.adopted.then(|| if record.borrowed { "borrowed" } else { "adopted" }.to_owned()));
    if let Route::Linked(real) = &record.route {
        words.push(format!("at={real}"));
    }
    words.extend(record.executable.then(|| "executable".to_owned()));
    words.extend(record.extra_keys.iter().map(|key| format!("extra={key}")));
    line(words.iter().map(String::as_str))
}

fn scaffolding_line(file: &str, path: &[String], before: &Before) -> String {
    let place = if path.is_empty() { WHOLE.to_owned() } else { words::pointer(path) };
    match before {
        Before::Absent => line([file, &place, "created"]),
        Before::Blank(text) => line([file, &place, &format!("blank={text}")]),
    }
}
