//! What the clients' generated files have in common.

use std::path::PathBuf;

use foldhash::HashSet;

use super::Render;
use crate::context::Item;
use crate::model::Kind;
use crate::sources::{Body, File, GENERATED};

/// The sentence by which a generated file sends its reader to the source. It cannot end the comment that holds it.
pub fn provenance(source: &File) -> String {
    let advice = if source.in_repository { "Edit that file" } else { "Change the preset" };
    format!("{GENERATED} {}. {advice}, then run `ctx apply`.", commentable(&source.name))
}

pub fn commentable(name: &str) -> String {
    name.replace(char::is_control, " ").replace("-->", "-- >")
}

/// `name` as a file's name on any system.
pub fn file_stem(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '/' | '\\' | ':' | '*' | '?' | '"' | '<' | '>' | '|'), "-")
}

/// The memory files that the model gets at the start in any case, so that no copy repeats them as an import.
pub fn always_loaded(render: &Render) -> HashSet<PathBuf> {
    let real = |item: &Item| match item.definition() {
        Some(definition) if matches!(&definition.body, Body::Memory { when, .. } if when.is_empty()) => {
            definition.file.real.clone()
        }
        Some(_) => None,
        None => item.foreign().filter(|found| found.tokens > 0)?.real_path().map(Into::into),
    };
    render.items().filter(|item| item.wanted && item.kind == Kind::Memory).filter_map(real).collect()
}
