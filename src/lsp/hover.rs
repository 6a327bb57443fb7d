//! What the entry under the cursor means, and what the items behind it cost.

use std::cmp::Reverse;

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use super::analysis::Known;
use super::buffer::Buffer;
use super::cursor::{Cursor, Expects, Subject};
use crate::context::Item;
use crate::files::Project;
use crate::model::{Client, Kind};
use crate::presets::builtin;
use crate::profile::vocabulary::{Field, Word};
use crate::report::items;
use crate::report::style::{self, count, safe};

/// How many of a glob's items are listed for each client.
const LARGEST: usize = 8;

pub fn hover(buffer: &Buffer, known: &Known, cursor: &Cursor) -> Option<Hover> {
    let (word, entry) = (cursor.word()?, &cursor.entry);
    let range = Some(entry.start()..entry.range.end).filter(|range| !range.is_empty())?;
    let text = match (cursor.expects, cursor.subject()) {
        (Expects::Name, _) => manual(word),
        (_, Some(Subject::Preset)) if let Some(name) = entry.text.strip_prefix("builtin:") => {
            fenced("kdl", builtin::find(name).ok()?.text)
        }
        _ => match known.items_at(buffer, cursor).zip(buffer.project.as_ref()) {
            Some((items, project)) => fenced("text", &describe(project, &items)),
            None => field(cursor.field()?),
        },
    };
    let estimate = (word.name == "budget" && known.program.budget.is_some())
        .then(|| format!("\n\nThe shared context is about {} tokens.", style::tokens(known.shared_tokens)));
    let contents = HoverContents::Markup(markdown(text + &estimate.unwrap_or_default()));
    Some(Hover { contents, range: Some(buffer.range(range)) })
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn manual(word: &Word) -> String {
    format!("`{}`\n\n{}\n\n{}", word.usage(), word.doc, fenced("kdl", word.example))
}

fn field(field: &Field) -> String {
    format!("`{}`: {}\n\n{}", field.name, field.kind.describe(), field.doc)
}

/// Names and descriptions are somebody else's text. In a fence they cannot become links or images.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", style::uncoloured(text.trim_end()))
}

fn describe(project: &Project, items: &[&Item]) -> String {
    let sections: Vec<_> = if items.iter().all(|item| item.name == items[0].name) {
        let description = items.iter().find_map(|item| item.description().lines().next()).map(|line| safe(line) + "\n");
        description.into_iter().chain(items.iter().map(|item| items::why(project, item))).collect()
    } else {
        Client::ALL.iter().filter_map(|&client| summary(client, items)).collect()
    };
    sections.join("\n")
}

/// What one client has of `items`, the largest first.
fn summary(client: Client, items: &[&Item]) -> Option<String> {
    let mut items: Vec<_> = items.iter().filter(|item| item.client == client).collect();
    items.sort_by_key(|item| Reverse(item.tokens));
    let kind = items.first()?.kind;
    let number = count(items.len(), if kind == Kind::Memory { "file" } else { kind.into() });
    let total = style::tokens(items.iter().map(|item| u64::from(item.tokens)).sum());
    let row = |item: &&Item| format!("  {:>6}  {}\n", style::tokens(item.tokens.into()), safe(&item.name));
    let rows: String = items.iter().take(LARGEST).copied().map(row).collect();
    let more = if items.len() > LARGEST { format!("  and {} more\n", items.len() - LARGEST) } else { String::new() };
    Some(format!("{number} in {}, about {total} tokens while on\n{rows}{more}", client.title()))
}
