//! Makes a document's edits again, value by value, after somebody else has rewritten it.

use serde_json::Value;

use crate::clients::format_of;
use crate::document::{self, Document, Scaffolding};
use crate::files::{self, Project};
use crate::model::{Address, Blob, Digest, Result, Write};

/// What happens to a value that is no longer what an edit expects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnConflict {
    Keep,
    Overwrite,
}

/// Works out `write.after` from `write.before` and `write.edits`, of which it keeps those that it makes. Returns
/// the addresses in conflict.
pub fn replay(
    project: &Project,
    write: &mut Write,
    scaffolding: &Scaffolding,
    on_conflict: OnConflict,
) -> Result<Vec<Address>> {
    let (name, format) = (&project.name(&write.target), format_of(project, &write.target));
    let parse = |blob| Document::parse(format, files::to_source(blob, &write.path, name)?);
    let document = write.before.clone().map(parse).transpose()?;
    let mut conflicts = Vec::new();
    write.edits.retain_mut(|edit| {
        let now = document.as_ref().and_then(|document| document.at(&edit.address));
        let is_now = |value: &Option<Value>| value.as_ref().map(Digest::of_value) == now.map(Digest::of_value);
        if is_now(&edit.after) {
            return false;
        }
        let holds = is_now(&edit.before);
        conflicts.extend((!holds).then(|| edit.address.clone()));
        edit.before = now.cloned();
        holds || on_conflict == OnConflict::Overwrite
    });
    write.after = if write.edits.is_empty() {
        write.before.clone()
    } else {
        let text = document::edit(format, name, document.as_ref(), &write.edits, &mut scaffolding.clone())?;
        text.map(|text| Blob { private: write.client_lock.is_some(), ..Blob::new(text) })
    };
    Ok(conflicts)
}
