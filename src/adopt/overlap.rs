//! Whether a client has a text already, under another name or in another format.

use std::collections::HashSet;

use super::Notes;
use super::survey::Survey;
use crate::document::markdown::Markdown;
use crate::files::read_source;
use crate::model::{Address, Client, Found, Kind, limits};

/// The lines of the instructions that one client loads.
pub struct Known {
    lines: HashSet<String>,
    /// Whether its config holds instructions that were written by hand, and that ctx's would replace.
    has_own_string: bool,
}

impl Known {
    pub fn of(memory: &[&Found]) -> Self {
        let is_own_string = |found: &&Found| {
            found.place.as_ref().is_some_and(|place| place.address != Address::File) && found.name.contains('#')
        };
        Self {
            lines: memory.iter().flat_map(|found| lines(found)).collect(),
            has_own_string: memory.iter().any(is_own_string),
        }
    }

    /// Whether `found` would tell `client` mostly new things. Where something is lost, the user is told.
    pub fn lacks(&self, found: &Found, survey: &Survey, client: Client, notes: &mut Notes) -> bool {
        let imports = survey.of_kind(found.client, Kind::Memory).filter(|it| it.parent.as_ref() == Some(&found.name));
        let lines: Vec<_> = [found].into_iter().chain(imports).flat_map(lines).collect();
        let new = lines.iter().filter(|line| !self.lines.contains(*line)).count();
        let theirs = if client == Client::Codex { "AGENTS.md" } else { "CLAUDE.md" };
        let reason = if new == 0 {
            return false;
        } else if new * 2 <= lines.len() {
            "it has most of that text already; put the rest into a file that both read"
        } else if lines.len() <= POINTER_LINES && lines.iter().any(|line| line.contains(theirs)) {
            "it only points to what that client reads anyway"
        } else if self.has_own_string {
            "it would replace the developer_instructions in Codex's config; move those into a file first"
        } else {
            return true;
        };
        notes.withhold(format!("memory {}", found.name), Some(client), reason);
        false
    }
}

/// A file this short that names the other client's file says little more than "read that".
const POINTER_LINES: usize = 3;

pub fn same_text(a: &Found, b: &Found) -> bool {
    text(a).trim_end().lines().eq(text(b).trim_end().lines())
}

fn text(found: &Found) -> String {
    let from_file = || Some(read_source(found.real_path()?, "", limits::FILE_BYTES).ok()??.text.clone());
    let text = found.table.as_ref().and_then(|it| it.as_str()).map(str::to_owned).or_else(from_file);
    text.unwrap_or_default().trim_start_matches('\u{feff}').to_owned()
}

/// What a memory file says, without its headings and imports.
fn lines(found: &Found) -> Vec<String> {
    let text = text(found);
    let is_import = |line: &str| line.starts_with('@') && !line.contains(' ');
    let lines = text[Markdown::parse(&text).body..].lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#') && !is_import(line)).map(Into::into).collect()
}
