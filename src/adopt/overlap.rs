//! Whether a client has a text already, under another name or in another format.

use foldhash::HashSet;

use super::Notes;
use super::survey::Survey;
use crate::document::markdown::Markdown;
use crate::document::{Document, Format};
use crate::files::{Project, slashed};
use crate::model::{Address, Client, Found, Kind, Source};

/// A file this short that names the other client's file says little more than "read that".
const POINTER_LINES: usize = 3;

/// The lines of the instructions that one client loads.
pub struct Known<'a> {
    project: &'a Project,
    client: Client,
    lines: HashSet<String>,
    /// The files that the other client's instructions import.
    imports: Vec<&'a Found>,
    /// Whether its config holds instructions that were written by hand, and that ctx's would replace.
    has_own_string: bool,
}

impl<'a> Known<'a> {
    pub fn of(survey: &Survey<'a>, client: Client) -> Self {
        let (project, memory) = (survey.project, |client| survey.of_kind(client, Kind::Memory));
        let others = Client::ALL.iter().copied().filter(|&other| other != client);
        let is_own_string = |found: &Found| {
            found.place.as_ref().is_some_and(|place| place.address != Address::File) && found.name.contains('#')
        };
        Self {
            project,
            client,
            lines: memory(client).flat_map(|found| statements(project, found)).collect(),
            imports: others.flat_map(memory).filter(|found| found.parent.is_some()).collect(),
            has_own_string: memory(client).any(is_own_string),
        }
    }

    /// Whether `found` would tell the client mostly new things. Where something is lost, the user is told.
    pub fn lacks(&self, found: &Found, notes: &mut Notes) -> bool {
        let imports = self.imports.iter().copied().filter(|it| it.parent.as_ref() == Some(&found.name));
        let lines: Vec<_> = [found].into_iter().chain(imports).flat_map(|it| statements(self.project, it)).collect();
        let new = lines.iter().filter(|line| !self.lines.contains(*line)).count();
        let (client, theirs) =
            (self.client.title(), if self.client == Client::Codex { "AGENTS.md" } else { "CLAUDE.md" });
        let reason = if new == 0 {
            return false;
        } else if new * 2 <= lines.len() {
            format!("{client} has most of that text already; put the rest into a file that both read")
        } else if lines.len() <= POINTER_LINES && lines.iter().any(|line| line.contains(theirs)) {
            format!("it only points to {theirs}")
        } else if self.has_own_string {
            "it would replace the developer_instructions in Codex's config; move those into a file first".to_owned()
        } else {
            return true;
        };
        notes.withhold(found.label(), &reason);
        false
    }
}

/// Whether two agents or skills tell the model the same, whatever their formats.
pub fn says_the_same(project: &Project, a: &Found, b: &Found) -> bool {
    a.description == b.description && lines(&body(project, a)).eq(lines(&body(project, b)))
}

/// What a memory file says, without its headings and imports.
fn statements(project: &Project, found: &Found) -> Vec<String> {
    let is_import = |line: &str| line.starts_with('@') && !line.contains(' ');
    lines(&body(project, found)).filter(|line| !line.starts_with('#') && !is_import(line)).map(Into::into).collect()
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty())
}

/// The text of an item, without its front matter or other keys. Empty where it cannot be read.
fn body(project: &Project, found: &Found) -> String {
    let from_file = || {
        let (tree, path) = (project.tree(), found.real_path()?);
        let blob = project.reads.read(&tree, &slashed(path)).ok()?.1?;
        let text = String::from_utf8_lossy(&blob.bytes);
        if path.extension().is_none_or(|it| it != "toml") {
            return Some(text[Markdown::parse(&text).body..].to_owned());
        }
        let agent = Document::parse(Format::Toml, Source::new(&found.name, None, text)).ok()?;
        agent.value()["developer_instructions"].as_str().map(str::to_owned)
    };
    found.table.as_ref().and_then(|it| it.as_str()).map(str::to_owned).or_else(from_file).unwrap_or_default()
}
