//! What can be typed at the cursor: words, properties and values from the vocabulary, and names from this machine.

use std::collections::BTreeMap;

use lsp_types::{CompletionItem, CompletionItemKind as Icon, CompletionTextEdit, Documentation};

use super::analysis::Known;
use super::buffer::Buffer;
use super::cursor::{Cursor, Expects, Subject};
use super::hover::{manual, markdown};
use crate::document::kdl;
use crate::files::{Pattern, Walk};
use crate::model::Kind;
use crate::presets::builtin;
use crate::profile::vocabulary::{Field, Type, Word};
use crate::report::style::{self, safe};

pub fn complete(buffer: &Buffer, known: &Known, cursor: &Cursor) -> Vec<CompletionItem> {
    let written = &buffer.source.text[cursor.entry.range.clone()];
    let is_quoted = written.contains('"');
    let keywords = match cursor.expects {
        Expects::Name => cursor.words().iter().map(|it| word(it)).collect(),
        Expects::Argument(_) | Expects::Value => [values(cursor.field()), properties(cursor)].concat(),
        Expects::Key => return Vec::new(),
    };
    let keywords = keywords.into_iter().filter(|it| !is_quoted || it.kind == Some(Icon::ENUM_MEMBER));
    let names = match cursor.subject() {
        Some(Subject::Items(kind)) => items(known, kind),
        Some(Subject::Tool) => tools(known, cursor.server(&buffer.source.text)),
        Some(Subject::Preset) => presets().chain(paths(buffer, cursor, ".kdl")).collect(),
        Some(Subject::Sources | Subject::File) if !cursor.has_property("from") => paths(buffer, cursor, ""),
        _ => Vec::new(),
    };
    // Some editors filter only by what follows the last `:`.
    let group = cursor.entry.text.rsplit_once(':').map_or("", |(group, _)| group);
    names
        .into_iter()
        .filter(|it| it.label.starts_with(group))
        .chain(keywords)
        .map(|it| with_edit(it, buffer, cursor))
        .collect()
}

/// Replaces the entry, in quotes where KDL needs them. Quotes that are there stay, so that the editor filters by
/// what is inside them.
fn with_edit(item: CompletionItem, buffer: &Buffer, Cursor { entry, offset, .. }: &Cursor) -> CompletionItem {
    let (label, start) = (&item.label, entry.range.start);
    let end = if entry.unclosed { *offset } else { entry.range.end };
    let quote = if entry.unclosed && item.kind != Some(Icon::FOLDER) { "\"" } else { "" };
    let is_inside = buffer.source.text[entry.range.clone()].starts_with('"') && *offset > start;
    let edit = match item.kind {
        Some(Icon::PROPERTY | Icon::CONSTANT) => buffer.edit(start..end, label.clone()),
        _ if is_inside && kdl::quote(label) == format!("\"{label}\"") => {
            buffer.edit(start + 1..(end - usize::from(!entry.unclosed)).max(*offset), format!("{label}{quote}"))
        }
        _ => buffer.edit(start..end, kdl::word(label)),
    };
    CompletionItem { filter_text: Some(label.clone()), text_edit: Some(CompletionTextEdit::Edit(edit)), ..item }
}

fn candidate(label: impl Into<String>, icon: Icon, detail: impl Into<Option<String>>) -> CompletionItem {
    CompletionItem { label: label.into(), kind: Some(icon), detail: detail.into(), ..CompletionItem::default() }
}

fn word(word: &Word) -> CompletionItem {
    let documentation = Some(Documentation::MarkupContent(markdown(manual(word))));
    CompletionItem { documentation, ..candidate(word.name, Icon::KEYWORD, word.usage()) }
}

fn values(field: Option<&Field>) -> Vec<CompletionItem> {
    match field.map(|field| field.kind) {
        Some(Type::Choice(words) | Type::Choices(words)) => {
            words.iter().map(|&word| candidate(word, Icon::ENUM_MEMBER, None)).collect()
        }
        Some(Type::Boolean) => ["#true", "#false"].map(|word| candidate(word, Icon::CONSTANT, None)).into(),
        _ => Vec::new(),
    }
}

/// Those that the node lacks, once it has the arguments that it needs.
fn properties(cursor: &Cursor) -> Vec<CompletionItem> {
    let (Some(word), Expects::Argument(index)) = (cursor.word(), cursor.expects) else { return Vec::new() };
    let missing =
        word.properties.iter().filter(|it| index >= word.required_arguments() && !cursor.has_property(it.name));
    missing.map(|field| candidate(format!("{}=", field.name), Icon::PROPERTY, field.doc.to_owned())).collect()
}

/// Each name once, and a glob for each plugin that has items of this kind.
fn items(known: &Known, kind: Kind) -> Vec<CompletionItem> {
    let mut by_name = BTreeMap::new();
    for item in known.items(kind) {
        by_name.entry(item.name.clone()).or_insert_with(|| {
            let cost = (item.tokens > 0).then(|| format!(", about {} tokens", style::tokens(item.tokens.into())));
            let detail = format!("{}{}", item.origin, cost.unwrap_or_default());
            let description = item.description().lines().next().map(|line| Documentation::String(safe(line)));
            CompletionItem { documentation: description, ..candidate(&item.name, Icon::VALUE, detail) }
        });
        if let Some((group, _)) = item.name.rsplit_once(':').filter(|_| kind != Kind::Memory) {
            let all = |glob: &String| candidate(glob, Icon::VALUE, format!("every {kind} of {}", safe(group)));
            by_name.entry(format!("{group}:*")).or_insert_with_key(all);
        }
    }
    by_name.into_values().collect()
}

/// Those that `doctor` has found, each with the most that it costs in any client.
fn tools(known: &Known, server: Option<String>) -> Vec<CompletionItem> {
    let mut costs = BTreeMap::new();
    let servers = known.items(Kind::Server).filter(|item| Some(&item.name) == server.as_ref());
    for tool in servers.filter_map(|item| item.measured.as_ref()).flat_map(|measured| &measured.tools) {
        let most = costs.entry(&tool.name).or_insert(0);
        *most = tool.tokens.max(*most);
    }
    let detail = |tokens: u32| (tokens > 0).then(|| format!("about {} tokens", style::tokens(tokens.into())));
    costs.into_iter().map(|(name, tokens)| candidate(name, Icon::VALUE, detail(tokens))).collect()
}

fn presets() -> impl Iterator<Item = CompletionItem> {
    builtin::all().map(|it| candidate(format!("builtin:{}", it.name), Icon::MODULE, it.summary().to_owned()))
}

/// The folders, and the files with this ending, in the folder that is typed so far.
fn paths(buffer: &Buffer, cursor: &Cursor, ending: &str) -> Vec<CompletionItem> {
    let Some(tree) = buffer.tree() else { return Vec::new() };
    let text = &cursor.entry.text;
    let (folder, name) = text.split_at(text.rfind('/').map_or(0, |slash| slash + 1));
    let pattern = Pattern::for_paths(folder, if name.starts_with('.') { ".*" } else { "*" });
    let matches = Walk { tree: &tree, git: None }.matching(&pattern).unwrap_or_default();
    let fitting = matches.iter().filter(|it| it.is_folder || it.path.ends_with(ending));
    let offered = fitting.filter(|it| buffer.source.path.as_ref() != Some(&tree.locate(&it.path))).map(|it| {
        let (icon, slash) = if it.is_folder { (Icon::FOLDER, "/") } else { (Icon::FILE, "") };
        candidate(format!("{folder}{}{slash}", &it.path[pattern.folder().len()..]), icon, None)
    });
    offered.collect()
}
