//! The files behind the entry under the cursor: a preset, sources, or wherever an item is defined.

use std::path::Path;

use indexmap::IndexSet;
use lsp_types::{Location, Range};

use super::analysis::Known;
use super::buffer::{Buffer, range_of};
use super::cursor::{Cursor, Subject};
use super::uri;
use crate::context::Item;
use crate::files::join;

pub fn definitions(buffer: &Buffer, known: &Known, cursor: &Cursor) -> Vec<Location> {
    if let Some(items) = known.items_at(buffer, cursor) {
        return items.iter().filter_map(|item| of_item(buffer, item)).collect::<IndexSet<_>>().into_iter().collect();
    }
    Vec::from_iter(match cursor.subject() {
        Some(Subject::Preset) => fetched(buffer, known, cursor).or_else(|| beside(buffer, cursor)),
        Some(Subject::Sources | Subject::File) if !cursor.has_property("from") => beside(buffer, cursor),
        _ => None,
    })
}

fn of_item(buffer: &Buffer, item: &Item) -> Option<Location> {
    let node = item.decisions.iter().rfind(|it| it.rule.is_none() && item.definition().is_none());
    match node.map(|node| &node.span) {
        Some(span) if buffer.holds(span) => Some(Location::new(buffer.uri.clone(), range_of(span))),
        Some(span) => Some(Location::new(uri::of(item.path()?)?, range_of(span))),
        None => start_of(item.path()?),
    }
}

/// The cached file of a git preset.
fn fetched(buffer: &Buffer, known: &Known, cursor: &Cursor) -> Option<Location> {
    let (program, line) = (&known.program, cursor.head(&buffer.source.text));
    let mut sources = program.sources.iter();
    let source = sources.find(|source| program.used_at.get(&source.name).is_some_and(|span| span.text() == line))?;
    start_of(source.path.as_ref()?)
}

fn beside(buffer: &Buffer, cursor: &Cursor) -> Option<Location> {
    start_of(&buffer.tree()?.resolve(&join("", &cursor.entry.text)).ok().filter(|path| path.is_file())?)
}

fn start_of(file: &Path) -> Option<Location> {
    Some(Location::new(uri::of(file)?, Range::default()))
}
