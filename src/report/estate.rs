//! `list --all`: which project has what, at which version.

use indexmap::IndexMap;

use super::json::ListedItem;
use super::style::{self, BOLD, DIM, padded, paint, safe};
use crate::model::Origin;

/// Each item with a line for each project that has it, once for all clients. What the user's home brings is left out.
pub fn text(items: &[ListedItem]) -> String {
    let mut own: Vec<_> = items.iter().filter(|it| matches!(it.source, Origin::Project | Origin::Local)).collect();
    own.sort_by_key(|item| (item.kind, &item.name));
    let project = |item: &ListedItem| safe(item.project.as_deref().unwrap_or_default());
    let columns = own.iter().map(|item| style::width(&project(item))).max().unwrap_or(0);
    let mut out = String::new();
    for namesakes in own.chunk_by(|a, b| (a.kind, &a.name) == (b.kind, &b.name)) {
        out += &(paint(BOLD, safe(format_args!("{} {}", namesakes[0].kind, namesakes[0].name))) + "\n");
        let mut rows = IndexMap::new();
        for item in namesakes {
            *rows.entry((project(item), details(item))).or_insert(false) |= item.enabled != item.pending;
        }
        for ((project, details), on) in rows {
            let row = format!("  {}  {}  {details}", padded(&project, columns), if on { "on " } else { "off" });
            out += &format!("{}\n", row.trim_end());
        }
    }
    if out.is_empty() { "There are none.\n".to_owned() } else { out }
}

fn details(item: &ListedItem) -> String {
    let pin = item.pin.as_ref().map(|pin| {
        let reference = pin.reference.as_ref().map(|it| format!("{it} ")).unwrap_or_default();
        paint(DIM, safe(format_args!("from {} at {reference}{}", pin.url, pin.commit.get(..12).unwrap_or_default())))
    });
    let parts = item.command.iter().chain(&item.url).map(safe).chain(pin);
    parts.collect::<Vec<_>>().join("  ")
}
