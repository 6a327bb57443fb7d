//! Agents: Markdown files that name and describe themselves.

use crate::document::markdown::Markdown;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::Value;

use super::plugin_files::Definition;
use super::plugins::Plugin;
use super::{Session, builtin, denies, is_custom, stem};
use crate::clients::claude::{flaws, tokens};
use crate::clients::finder::settle;
use crate::files::map_in_parallel;
use crate::model::{Absence, Code, Found, Kind, Origin};

pub fn find(session: &Session, plugins: &[Plugin]) -> Vec<Found> {
    let finder = &session.finder;
    let mut agents: Vec<_> = builtin::items(finder, Kind::Agent, builtin::AGENTS).collect();
    agents.extend(builtin::items(finder, Kind::Agent, builtin::INTERACTIVE_AGENTS).map(|agent| Found {
        absence: Some(Absence::Skipped("only interactive sessions offer it".to_owned())),
        ..agent
    }));
    let of_plugins: Vec<_> =
        plugins.iter().flat_map(|it| it.agents(finder).into_iter().map(move |file| (it, file))).collect();
    agents
        .extend(map_in_parallel(&of_plugins, |(plugin, file)| of_plugin(session, plugin, file)).into_iter().flatten());
    agents.extend(map_in_parallel(&files(session), |(path, origin)| own(session, path, *origin)).into_iter().flatten());

    let mut winners = HashMap::default();
    for agent in agents.iter_mut().rev() {
        match winners.get(&agent.name) {
            Some(&origin) => agent.absence = Some(Absence::Shadowed(origin)),
            None => drop(winners.insert(agent.name.clone(), agent.origin)),
        }
        let matches = |rule: &Value| ["Agent", "Task"].iter().any(|tool| denies(rule, tool, &agent.key));
        agent.switches = session.settings.iter().flat_map(|it| it.denials(&["permissions", "deny"], matches)).collect();
        agent.switches.extend(session.only_from_plugins("agents").filter(|_| is_custom(agent.origin)));
        settle(agent);
    }
    agents
}

/// From the weakest to the strongest.
fn files(session: &Session) -> Vec<(PathBuf, Origin)> {
    let projects = session.project_folders("agents").into_iter().rev();
    let folders = session.user_folder("agents").into_iter().chain(projects).chain(session.managed_folder("agents"));
    let below = |(folder, origin): (PathBuf, _)| {
        session.finder.files(&folder, ".md").into_iter().map(move |it| (it.path, origin))
    };
    folders.flat_map(below).collect()
}

fn own(session: &Session, path: &Path, origin: Origin) -> Option<Found> {
    let file = session.finder.read(path)?;
    let markdown = session.markdown(path, &file.text);
    match flaws::agent(&markdown, file.text.len()) {
        Ok((name, description)) => {
            let tokens = tokens::agent(&name, &description);
            return Some(Found {
                description,
                tokens,
                preloads: preloads(&markdown),
                ..session.finder.item_in(&file, Kind::Agent, name, origin)
            });
        }
        // Notes may lie among the agents.
        Err(_) if markdown.text("name").or(markdown.text("description")).is_none() => {}
        Err(flaw) => session.finder.reject(Code::InvalidAgent, path, &flaw),
    }
    None
}

/// A plugin's agent needs no front matter.
fn of_plugin(session: &Session, plugin: &Plugin, definition: &Definition) -> Option<Found> {
    let file = session.finder.read(&definition.path)?;
    let markdown = session.markdown(&file.path, &file.text);
    let name = format!("{}{}", definition.prefix, markdown.text("name").unwrap_or_else(|| stem(&file.path)));
    let description = markdown.text("description").unwrap_or_else(|| format!("Agent from {} plugin", plugin.name));
    let tokens = tokens::agent(&name, &description);
    Some(plugin.adopt(Found {
        description,
        tokens,
        preloads: preloads(&markdown),
        ..session.finder.item_in(&file, Kind::Agent, name, Origin::Plugin)
    }))
}

fn preloads(agent: &Markdown) -> Vec<String> {
    let fields = ["skills", "mcpServers"].into_iter().filter_map(|key| agent.fields.get(key));
    let lists = fields.flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice));
    lists.filter_map(Value::as_str).flat_map(|it| it.split([',', ' '])).map(str::to_owned).collect()
}
