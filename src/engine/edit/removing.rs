//! Taking a definition or a preset out of a profile. It works while what goes is broken or out of reach.

use std::path::Path;

use super::adding::literal;
use crate::engine::resolve::{Reading, load};
use crate::engine::{Draft, Request, Resolution, Snapshot, items_called};
use crate::files::{LOCAL_PROFILE, PROFILE, relative};
use crate::model::{Code, Diagnostic, Diagnostics, Kind, nearest, some_of};
use crate::presets::{is_same_repository, short_name};
use crate::profile::edit::Removal;
use crate::profile::{self, Inputs, Role, What};
use crate::sources::{Definition, SKILL_FILE, kind_of};

/// `draft`, which must be as it is on disk, without the skills or agents called `names`.
pub fn remove_sources(
    snapshot: &Snapshot,
    draft: Draft,
    kind: Kind,
    names: &[String],
    request: &Request,
) -> Result<Draft, Diagnostics> {
    let file = draft.file;
    let (program, mut ignored) = load(snapshot, request);
    let own_name = snapshot.project.tree().name(file);
    let reading = Reading::new(snapshot, request, &program);
    let sources = reading.sources(&reading.steps(None), &mut ignored);
    let (mut removals, mut found) = (Vec::new(), Vec::new());
    // A line whose repository is out of reach is no step.
    let own = profile::parse(draft.editor()?.source(), Role::Project, &Inputs::default(), &mut ignored);
    let definitions = sources.definitions.iter().flatten().filter(|it| it.span.source.name == own_name);
    for statement in &own.statements {
        let What::Sources(node) = &statement.what else { continue };
        for pattern in node.patterns.iter().filter(|_| kind_of(node.kind) == kind) {
            let brought = definitions.clone().filter(|it| it.span.range == pattern.span.range);
            let (going, staying): (Vec<_>, Vec<_>) = brought.partition(|it| names.contains(&it.name));
            let unread = names.iter().find(|name| staying.is_empty() && is_called(node, pattern, name));
            found.extend(going.iter().map(|it| it.name.clone()).chain(unread.cloned()));
            if !going.is_empty() || unread.is_some() {
                let paths = going.iter().filter(|_| !staying.is_empty()).map(|it| path_of(snapshot, it));
                removals.push(Removal { pattern: pattern.span.clone(), except: paths.collect() });
            }
        }
    }
    match names.iter().find(|name| !found.contains(name)) {
        Some(name) => Err(not_defined(snapshot.resolve(request).ok(), file, kind, name).into()),
        None => draft.edit(|editor| editor.remove_sources(&removals)),
    }
}

/// The glob for just `definition`, as a line of the project's own profile spells it.
fn path_of(snapshot: &Snapshot, definition: &Definition) -> String {
    let name = definition.file.name.strip_suffix(SKILL_FILE).unwrap_or(&definition.file.name).trim_end_matches('/');
    let path = match name.split_once('/').filter(|_| !definition.file.in_repository) {
        Some((_repository, path)) => path.to_owned(),
        None if snapshot.project.global => {
            let own = snapshot.project.tree().name("");
            name.strip_prefix(&own).unwrap_or(name).to_owned()
        }
        None => relative(&snapshot.project.folder(), name),
    };
    // It may come to stand among others in braces.
    literal(&path).replace(',', "[,]")
}

/// Says where the item comes from instead, or which name is close.
pub(super) fn not_defined(now: Option<Resolution>, file: &str, kind: Kind, name: &str) -> Diagnostic {
    let problem = Diagnostic::error(Code::NotDefined, format!("{file} does not define {kind} `{name}`"));
    let Some(resolution) = now else { return problem };
    let snapshot = resolution.snapshot;
    let items = match items_called(&resolution, kind, name) {
        Ok(items) => items,
        Err(unknown) => return unknown,
    };
    let place = items.iter().find_map(|item| {
        let line = item.decisions.iter().rfind(|it| it.rule.is_none()).map(|it| it.span.source.name.clone());
        line.or_else(|| item.path().map(|path| snapshot.project.display(path)))
    });
    let disable = format!("`ctx disable {kind} {name}{}` turns it off wherever it is defined", snapshot.project.flag());
    problem.with_help(match place {
        Some(place) if place == LOCAL_PROFILE && file != place => format!("it comes from {place}: add `--local`"),
        Some(place) if place == PROFILE && file != place => {
            format!("it comes from {place}: leave out `--local`; {disable}")
        }
        Some(place) => format!("it comes from {place}; {disable}"),
        None => disable,
    })
}

/// Whether the text of a pattern alone says that it brings `name`.
fn is_called(node: &profile::Sources, pattern: &str, name: &str) -> bool {
    let last = pattern.trim_end_matches(SKILL_FILE).trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    node.name.as_ref().map_or(last.trim_end_matches(".md"), |it| it.as_str()) == name
}

/// Each of `names` is a preset's file or repository, or the last part of either.
pub fn remove_presets(draft: Draft, names: &[String]) -> Result<Draft, Diagnostics> {
    let file = draft.file;
    draft.edit(|editor| {
        names.iter().try_for_each(|name| {
            let index = find_preset(&editor.presets(), name, file)?;
            editor.remove_preset(index)
        })
    })
}

fn find_preset(presets: &[(&str, Option<&str>)], name: &str, file: &str) -> Result<usize, Diagnostic> {
    let own_name = |&(target, path): &(&str, Option<&str>)| {
        let path = Path::new(path.unwrap_or(short_name(target)));
        let named = if path.ends_with(PROFILE) { path.parent().and_then(Path::file_name) } else { None };
        let stem = named.or(path.file_name().filter(|it| *it != PROFILE)).and_then(|it| it.to_str());
        stem.unwrap_or(short_name(target.trim_end_matches(PROFILE))).trim_end_matches(".kdl").to_owned()
    };
    let is_called = |&(target, path): &(&str, Option<&str>)| {
        let ends_with_it =
            target.trim_end_matches(".git").strip_suffix(name).is_some_and(|it| it.ends_with(['/', ':']));
        path == Some(name) || ends_with_it || is_same_repository(target, name)
    };
    let names: Vec<_> = presets.iter().map(own_name).collect();
    let fits =
        |&at: &usize| if names.iter().any(|it| it == name) { names[at] == name } else { is_called(&presets[at]) };
    let mut fitting: Vec<_> = (0..presets.len()).filter(fits).collect();
    // A repository's URL alone stands for its main preset.
    if let Some(main) = fitting.iter().find(|&&at| presets[at] == (name, None)) {
        fitting = vec![*main];
    }
    match fitting[..] {
        [only] => Ok(only),
        [] => Err(Diagnostic::error(Code::UnknownPreset, format!("{file} uses no preset `{name}`")).with_help(
            match nearest(name, names.iter().map(String::as_str)) {
                Some(close) => format!("did you mean `{close}`?"),
                None if names.is_empty() => "it uses none; `--local` is for those of ctx.local.kdl".to_owned(),
                None => format!("it uses {}", some_of(&names)),
            },
        )),
        ref several => {
            let spelled: Vec<_> = several.iter().map(|&at| presets[at].1.unwrap_or(presets[at].0)).collect();
            Err(Diagnostic::error(Code::AmbiguousName, format!("more than one preset is called `{name}`"))
                .with_help(format!("name one of these: {}", some_of(&spelled))))
        }
    }
}
