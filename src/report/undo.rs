//! What an undo takes back.

use super::style::{BOLD, CYAN, GREEN, RED, YELLOW, paint, safe};
use crate::apply::{Reversal, Undo};
use crate::files::Project;
use crate::model::Address;
use crate::plan::Spared;

pub fn text(project: &Project, undo: &Undo) -> String {
    let mut text = paint(BOLD, "The last apply") + "\n";
    text.extend(undo.summary.iter().map(|line| format!("  {}\n", safe(line))));
    if undo.summary.is_empty() {
        text += "  changed your profile, choices or approvals\n";
    }
    let mut files: Vec<_> = undo.files.iter().map(|file| (safe(project.name(&file.write.target)), file)).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0));
    let lines: String = files.iter().flat_map(|(name, file)| lines(name, file)).collect();
    if !lines.is_empty() {
        text += &format!("\n{}\n{lines}", paint(BOLD, "Taking it back"));
    }
    text + "\n"
}

fn lines(name: &str, Reversal { write, conflicts, is_exact, spared, .. }: &Reversal) -> impl Iterator<Item = String> {
    let change = match (&write.before, &write.after) {
        (None, None) => None,
        (Some(_), None) => Some(format!("{} deletes {name}", paint(RED, "-"))),
        (None, Some(_)) => Some(format!("{} brings back {name}", paint(GREEN, "+"))),
        (Some(now), Some(then)) if now.bytes == then.bytes => None,
        _ if *is_exact => Some(format!("{} restores {name}", paint(YELLOW, "~"))),
        _ => Some(format!("{} edits {name}, which has changed since", paint(YELLOW, "~"))),
    };
    let conflicts = conflicts.iter().map(move |address| match address {
        Address::File => format!("{} conflict: {name} has changed again", paint(RED, "!")),
        _ => format!("{} conflict: {} in {name} has changed again", paint(RED, "!"), safe(address.path().join("."))),
    });
    let spared = spared.map(|reason| {
        let what = match reason {
            Spared::Relinked => "now leads to another file, which stays",
            Spared::Source | Spared::Borrowed => "stays, since it is a source now",
            Spared::WantedElsewhere => "keeps what another checkout wants",
        };
        format!("{} {name} {what}", paint(CYAN, "."))
    });
    change.into_iter().chain(spared).chain(conflicts).map(|line| format!("  {line}\n"))
}
