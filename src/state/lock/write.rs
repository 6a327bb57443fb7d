//! Ledger to text.

use super::{VERSION, WHOLE, words};
use crate::document::Before;
use crate::model::{Address, Digest, Route, Target, Verb};
use crate::state::{Ledger, Record};

const HEADER: &str =
    "# What ctx owns in this project. Commit this file; `ctx apply` writes it, and heals a merge conflict.\n";
const USUAL_LINE_BYTES: usize = 112;

impl Ledger {
    pub fn to_lock(&self) -> String {
        let mut text = format!("{HEADER}version {VERSION}\n");
        for (key, pin) in &self.pins {
            let reference = key.reference.as_ref().map(|it| format!("ref={it}"));
            text += &line(["pin", &key.url, &pin.commit, &pin.digest].into_iter().chain(reference.as_deref()));
        }
        let mut lines = Vec::new();
        for (slot, record) in &self.records {
            let Target::Project(file) = &slot.target else { continue };
            lines.extend(record.digests.iter().map(|&digest| record_line(file, &slot.address, record, digest)));
        }
        for (target, scaffolding) in &self.scaffolding {
            let Target::Project(file) = target else { continue };
            lines.extend(scaffolding.iter().map(|(path, before)| scaffolding_line(file, path, before)));
        }
        lines.sort();
        text + &lines.concat()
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
    flags.extend(record.adopted.then(|| if record.borrowed { "borrowed" } else { "adopted" }.to_owned()));
    if let Route::Linked(real) = &record.route {
        flags.push(format!("at={real}"));
    }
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
