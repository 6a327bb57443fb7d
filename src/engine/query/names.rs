//! From the name that a user types to the one that a rule needs.

use indexmap::IndexSet;

use crate::context::Item;
use crate::engine::Resolution;
use crate::files::Pattern;
use crate::model::{Code, Diagnostic, Kind, Result, nearest};

/// The whole name that `typed` stands for: a unique ending is enough. A glob stands for itself, and so does a
/// name that is like nothing here, since teammates may have it.
pub fn whole_name(resolution: &Resolution, kind: Kind, typed: &str) -> Result<String> {
    let items = || resolution.context().listed().filter(move |item| item.kind == kind);
    if !Pattern::for_names(typed).is_literal() || items().any(|item| item.name == typed) {
        return Ok(typed.to_owned());
    }
    let fitting: IndexSet<_> = items().filter(|item| is_called(item, typed)).map(|item| item.name.as_str()).collect();
    if fitting.len() > 1 {
        let candidates = Vec::from_iter(fitting).join("\n");
        return Err(Diagnostic::error(Code::AmbiguousName, format!("more than one {kind} is called `{typed}`"))
            .with_help(format!("name one of these:\n{candidates}")));
    }
    let spellings = items().flat_map(|item| [item.name.as_str(), short(item)]);
    match (fitting.first(), nearest(typed, spellings)) {
        (Some(name), _) => Ok((*name).to_owned()),
        (None, Some(name)) => Err(unknown(kind, typed).with_help(format!("did you mean `{name}`?"))),
        (None, None) => Ok(typed.to_owned()),
    }
}

/// The items that `typed` names, in every client and from every source.
pub fn items_called<'a>(resolution: &'a Resolution, kind: Kind, typed: &str) -> Result<Vec<&'a Item>> {
    let pattern = Pattern::for_names(&whole_name(resolution, kind, typed)?);
    let is_named = |item: &Item| [&item.name].into_iter().chain(&item.aliases).any(|name| pattern.matches(name));
    let items: Vec<_> =
        resolution.context().items.iter().filter(|it| it.kind == kind && !it.is_repeat && is_named(it)).collect();
    if items.is_empty() {
        return Err(unknown(kind, typed).with_help(format!("`ctx list {kind}` shows what there is")));
    }
    Ok(items)
}

fn unknown(kind: Kind, typed: &str) -> Diagnostic {
    Diagnostic::error(Code::UnknownName, format!("no {kind} here is called `{typed}`"))
}

fn is_called(item: &Item, typed: &str) -> bool {
    let ends_with_it = item.name.strip_suffix(typed).is_some_and(|start| start.ends_with([':', '/']));
    let is_alias = item.part_of.is_none() && item.aliases.iter().any(|alias| alias == typed);
    item.key == typed || is_alias || short(item) == typed || ends_with_it
}

fn short(item: &Item) -> &str {
    match item.kind {
        Kind::Plugin => item.name.split('@').next(),
        Kind::Memory => item.name.rsplit('/').next().map(|file| file.trim_end_matches(".md")),
        Kind::Permission => item.permission().map(|it| it.pattern.as_str()),
        Kind::Server | Kind::Agent | Kind::Skill | Kind::Hook => item.name.rsplit(':').next(),
    }
    .unwrap_or(&item.name)
}
