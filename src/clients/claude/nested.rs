//! Memory files in subfolders, which Claude Code loads once it works there.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde_json::json;

use super::settings::{EXCLUDES, personal_file};
use crate::files::{Pattern, Project, Walker, slashed};
use crate::model::{Address, Client, Found, Kind, Origin, Place, Switch, key_path};

/// The files that `patterns`, which are absolute, match. Only a rule makes it worth the walk.
/// `switches` are the settings that ctx has written.
pub fn nested_memory(project: &Project, patterns: &[&Pattern], switches: &HashSet<Place>) -> Vec<Found> {
    let mut found = Vec::new();
    for pattern in patterns {
        let start = if pattern.is_literal() { pattern.text() } else { pattern.folder().to_owned() };
        if project.global || !Path::new(&start).starts_with(&project.root) {
            continue;
        }
        let mut paths = vec![PathBuf::from(start)];
        let mut walker = Walker::new(&paths[0]).unwrap_or_default();
        while let Some(entry) = walker.find(|it| it.name != ".git") {
            if entry.is_folder && !entry.is_link && entry.level < pattern.depth() {
                // Claude Code could not read it either.
                let _ = walker.enter(&entry);
            }
            paths.push(entry.path);
        }
        paths.retain(|path| is_memory(project, path) && pattern.matches(&slashed(path)) && path.exists());
        found.extend(paths.iter().map(|path| describe(project, path, switches)));
    }
    found
}

fn is_memory(project: &Project, path: &Path) -> bool {
    let is_rule = || slashed(path).contains("/.claude/rules/") && path.extension().is_some_and(|it| it == "md");
    let is_nested = || path.parent() != Some(&project.root) && !path.starts_with(project.root.join(".claude"));
    (["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"].iter().any(|name| path.ends_with(name)) || is_rule()) && is_nested()
}

fn describe(project: &Project, path: &Path, switches: &HashSet<Place>) -> Found {
    let key = slashed(path);
    let address = Address::member(key_path(EXCLUDES), &json!(key));
    let place = Place { file: project.locate(&personal_file(project)), address };
    let switch = switches.contains(&place).then_some(Switch::denial(place, Origin::Local));
    Found {
        key,
        place: Some(Place { file: path.to_owned(), address: Address::File }),
        description: "loaded for work in its folder".to_owned(),
        loaded: switch.is_none(),
        switches: switch.into_iter().collect(),
        ..Found::new(Client::Claude, Kind::Memory, project.display(path), Origin::Project)
    }
}
