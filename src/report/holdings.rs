//! What a source offers, to read or to choose from.

use super::style::{self, BOLD, DIM, padded, paint, safe, shortened};
use crate::sources::Holding;

/// One line for each, `columns` wide. Namesakes show their paths.
pub fn list(all: &[Holding], numbered: bool, columns: usize) -> String {
    let name = |at: usize| {
        let mut neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|other| all.get(other));
        let Holding { name, path, .. } = &all[at];
        safe(if neighbours.any(|other| other.name == *name) { format!("{name} ({path})") } else { name.clone() })
    };
    let names: Vec<_> = (0..all.len()).map(name).collect();
    let name_columns = names.iter().map(|name| style::width(name)).filter(|&it| it <= 40).max().unwrap_or(0);
    let row = |(at, name): (usize, &String)| {
        let number = if numbered { format!("{:>3}  ", at + 1) } else { String::new() };
        let start = format!("{number}{}  ", padded(&paint(BOLD, name), name_columns));
        let description = safe(all[at].description.lines().next().unwrap_or_default());
        let room = columns.saturating_sub(style::width(&start)).max(10);
        format!("{start}{}\n", paint(DIM, shortened(&description, room)))
    };
    names.iter().enumerate().map(row).collect()
}
