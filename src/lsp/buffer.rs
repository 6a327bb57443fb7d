//! One open file: its text, the project that it belongs to, and positions in it as the protocol counts them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Position, TextDocumentItem, TextEdit, Uri};

use super::nodes::nodes;
use super::uri;
use crate::files::{LOCAL_PROFILE, Machine, PROFILE, Project, Tree};
use crate::model::{Source, Span, limits};
use crate::profile;
use crate::profile::vocabulary::{self, TOP};

pub struct Buffer {
    pub uri: Uri,
    pub version: i32,
    /// Its path has the links resolved.
    pub source: Arc<Source>,
    /// Where its relative paths start.
    pub folder: PathBuf,
    /// Nothing for a buffer that is no file, or that lies in a fetched preset.
    pub project: Option<Project>,
    /// Whether it is its project's `ctx.kdl` or `ctx.local.kdl`. Any other file is read as a preset.
    pub is_profile: bool,
}

impl Buffer {
    pub fn open(TextDocumentItem { uri, version, text, .. }: TextDocumentItem, machine: &Machine) -> Self {
        let path = uri::to_path(&uri).unwrap_or_default();
        let (folder, real) = (real(path.parent().unwrap_or(&path)), real(&path));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let project =
            real.as_deref().zip(folder.as_deref()).and_then(|(file, folder)| project_of(file, folder, machine));
        let is_profile =
            project.as_ref().zip(real.as_deref()).is_some_and(|(project, file)| is_profile_of(project, file));
        let source = project.iter().fold(Source::new(name, real, text), |source, project| project.judged(source));
        Self { uri, version, source, folder: folder.unwrap_or_default(), project, is_profile }
    }

    pub fn replace(&mut self, version: i32, text: String) {
        self.version = version;
        self.source = self.source.revised(&self.source.name, text);
    }

    pub fn is_too_large(&self) -> bool {
        self.source.text.len() as u64 > limits::PROFILE_BYTES
    }

    /// Whether it is another program's KDL, which editors send too: no node at its top is a word of the language.
    pub fn is_foreign(&self) -> bool {
        let mut top = nodes(&self.source.text).filter(|node| node.parents.is_empty());
        !self.is_profile && !top.any(|node| node.name().is_some_and(|name| vocabulary::find(TOP, name).is_some()))
    }

    pub fn holds(&self, span: &Span) -> bool {
        Arc::ptr_eq(&span.source, &self.source) || (span.source.path.is_some() && span.source.path == self.source.path)
    }

    /// The files around it, as far as its project may read.
    pub fn tree(&self) -> Option<Tree> {
        let edge = self.project.as_ref().and_then(|project| project.tree().edge);
        self.source.path.as_ref().map(|_| Tree { root: self.folder.clone(), edge, label: String::new() })
    }

    /// A position past the end of its line means that end.
    pub fn offset(&self, position: Position) -> usize {
        let text = &self.source.text;
        let start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
        let mut units = 0;
        let before = text[start..].lines().next().unwrap_or_default().chars().take_while(|c| {
            units += c.len_utf16();
            units <= position.character as usize
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    /// Nothing while it has a syntax error, which the diagnostics show.
    pub fn formatting(&self) -> Option<Vec<TextEdit>> {
        let text = &self.source.text;
        (!self.is_too_large() && !self.is_foreign()).then_some(())?;
        let formatted = profile::format(&self.source).ok()?;
        Some(Vec::from_iter((formatted != *text).then(|| self.edit(0..text.len(), formatted))))
    }

    pub fn range(&self, range: Range<usize>) -> lsp_types::Range {
        range_of(&self.source.span(range))
    }

    pub fn edit(&self, range: Range<usize>, text: String) -> TextEdit {
        TextEdit::new(self.range(range), text)
    }
}

/// In lines and UTF-16 units, both from 0.
pub fn range_of(Span { source, range }: &Span) -> lsp_types::Range {
    let position = |offset| {
        let (line, start) = source.line_at(offset);
        Position::new(line as u32 - 1, source.text[start..offset].encode_utf16().count() as u32)
    };
    lsp_types::Range::new(position(range.start), position(range.end))
}

/// `path` with its links resolved, even if it is not saved yet.
fn real(path: &Path) -> Option<PathBuf> {
    path.is_absolute().then(|| Tree { root: path.to_owned(), edge: None, label: String::new() }.resolve("").ok())?
}

fn project_of(file: &Path, folder: &Path, machine: &Machine) -> Option<Project> {
    let global = Project::global(machine.clone());
    // The global profile may be a link into a folder of dotfiles, and be opened there.
    if folder.starts_with(&global.root) || is_profile_of(&global, file) {
        return Some(global);
    }
    if real(&machine.cache_dir()).is_some_and(|cache| file.starts_with(cache)) {
        return None;
    }
    let found = Project::find(folder.ancestors().find(|it| it.exists())?, machine.clone()).ok()?;
    // A profile that is not saved yet starts a project too.
    let own = Project { root: folder.to_owned(), ..found.clone() };
    Some(if is_profile_of(&own, file) { own } else { found })
}

fn is_profile_of(project: &Project, file: &Path) -> bool {
    [PROFILE, LOCAL_PROFILE].iter().any(|name| real(&project.root.join(name)).is_some_and(|it| it == file))
}
