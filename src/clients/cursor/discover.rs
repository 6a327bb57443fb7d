//! What Cursor loads when it opens the project's root.

use super::copies::MEMORY_ENDING;
use super::{servers, surfaces};
use crate::clients::Search;
use crate::clients::common::finding::{Builtins, Folder, first_of_each_name, needs_name_and_description, settled};
use crate::clients::finder::{Finder, Text};
use crate::document::markdown::Markdown;
use crate::model::{Absence, Client, Found, Inventory, Kind, Origin};

const AGENTS: &Builtins =
    &[("explore", "Searches many files", 0), ("bash", "Runs commands", 0), ("browser", "Drives a browser", 0)];

pub fn discover(search: &Search) -> Inventory {
    let finder = Finder::new(search, Client::Cursor);
    let items = search.kinds.iter().flat_map(|kind| match kind {
        Kind::Server => first_of_each_name(servers(&finder)),
        Kind::Memory => memory(&finder),
        Kind::Agent => first_of_each_name(agents(&finder)),
        Kind::Skill => skills(&finder),
        Kind::Hook => super::hooks::find(&finder),
        Kind::Plugin | Kind::Permission => Vec::new(),
    });
    let items = settled(items.collect(), |_| Vec::new());
    finder.finish(items)
}

fn in_project(finder: &Finder, paths: &[&str]) -> Vec<Folder> {
    paths
        .iter()
        .filter(|_| !finder.project.global)
        .map(|path| (finder.project.root.join(path), Origin::Project))
        .collect()
}

fn in_home(finder: &Finder, paths: &[&str]) -> Vec<Folder> {
    paths.iter().filter_map(|path| finder.of_user(finder.project.machine.home.join(path))).collect()
}

fn in_both(finder: &Finder, path: &str) -> Vec<Folder> {
    [in_project(finder, &[path]), in_home(finder, &[path])].concat()
}

fn servers(finder: &Finder) -> Vec<Found> {
    let configs =
        in_both(finder, surfaces::SERVERS.path).into_iter().filter_map(|(path, origin)| finder.config(&path, origin));
    configs.flat_map(|config| finder.servers(&config, servers::SHAPE.key(), servers::is_server)).collect()
}

fn memory(finder: &Finder) -> Vec<Found> {
    let mut files = in_project(finder, &["AGENTS.md", "CLAUDE.md", ".cursorrules"]);
    let local = in_project(finder, &["CLAUDE.local.md"]).into_iter().filter(|_| finder.is_personal());
    files.extend(local.map(|(path, _)| (path, Origin::Local)));
    let rule = |file: &Text, _: &str, origin| {
        let (front, item) = (Markdown::parse(&file.text), finder.memory(file, origin));
        Some(match (front.text("alwaysApply").is_some_and(|it| it == "true"), &front.front) {
            (true, _) => item,
            (false, Some(_)) => Found { tokens: 0, ..item },
            (false, None) => Found { absence: Some(Absence::Skipped("it has no front matter".to_owned())), ..item },
        })
    };
    let plain = files.iter().filter_map(|(path, origin)| Some(finder.memory(&finder.read(path)?, *origin)));
    plain.chain(finder.each_file(&in_project(finder, &[".cursor/rules"]), MEMORY_ENDING, rule)).collect()
}

fn agents(finder: &Finder) -> Vec<Found> {
    let read = |file: &Text, path: &str, origin| {
        let front = Markdown::parse(&file.text);
        let name = front.text("name").unwrap_or(path.rsplit('/').next()?.to_owned());
        front.front.is_some().then(|| finder.described(file, Kind::Agent, name, front.text("description"), origin))
    };
    let folders =
        [in_project(finder, &[".cursor/agents", ".claude/agents"]), in_home(finder, &[".cursor/agents"])].concat();
    [finder.each_file(&folders, ".md", read), finder.builtins(Kind::Agent, AGENTS)].concat()
}

/// A user's skill stays beside the project's of the same name.
fn skills(finder: &Finder) -> Vec<Found> {
    const FOLDERS: &[&str] = &[".cursor/skills", ".claude/skills", ".codex/skills", ".agents/skills"];
    let of = |folders: Vec<Folder>| first_of_each_name(finder.skills(&folders, 1, needs_name_and_description));
    let command = |file: &Text, path: &str, origin| Some(finder.command(file, path, None, origin));
    let commands = finder.each_file(&in_both(finder, ".cursor/commands"), ".md", command);
    [of(in_project(finder, FOLDERS)), of(in_home(finder, FOLDERS)), commands].concat()
}
