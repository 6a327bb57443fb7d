//! MCP servers.

use std::path::Path;

use foldhash::HashMap;
use serde_json::Value;

use super::plugins::Plugin;
use super::{FOR_EDITOR, Session};
use crate::clients::claude;
use crate::clients::common::finding::settled;
use crate::clients::copilot::settings::SERVERS_OFF;
use crate::clients::copilot::{flaws, surfaces};
use crate::clients::finder::{Config, Finder};
use crate::clients::flaw::Flaw;
use crate::document::Format;
use crate::model::{Absence, Code, Found, Kind, Origin, Switch};

const KEY: &str = "mcpServers";

pub fn find(session: &Session, plugins: &[Plugin]) -> Vec<Found> {
    let finder = &session.finder;
    let of_user =
        session.of_user("mcp-config.json").into_iter().flat_map(|(path, origin)| in_file(finder, &path, origin));
    // From the strongest to the weakest.
    let mut servers: Vec<_> = plugins.iter().rev().flat_map(|plugin| of_plugin(finder, plugin)).collect();
    servers.extend(finder.repository_folders().flat_map(|(folder, origin)| of_folder(session, folder, origin)));
    servers.extend(of_user.chain(built_in(finder)).chain(of_editor(finder)));
    let mut winners = HashMap::default();
    for server in servers.iter_mut().filter(|server| server.absence.is_none()) {
        match winners.get(&server.key) {
            Some(&origin) => server.absence = Some(Absence::Shadowed(origin)),
            None => winners.extend(server.loaded.then(|| (server.key.clone(), server.origin))),
        }
    }
    settled(servers, |server| session.denials(&[SERVERS_OFF], &[&server.key]))
}

fn of_folder(session: &Session, folder: &Path, origin: Origin) -> Vec<Found> {
    let finder = &session.finder;
    let [shared, own] = [&claude::surfaces::SERVERS, &surfaces::OWN_SERVERS].map(|it| folder.join(it.path));
    let (mut servers, mut others) = (in_file(finder, &shared, origin), in_file(finder, &own, origin));
    if shared.exists() {
        let is_lost = |other: &Found| servers.iter().all(|it| it.name != other.name);
        if others.iter().any(is_lost) {
            finder.reject(Code::InvalidServer, &own, &flaws::hidden_servers());
        }
        others.clear();
    }
    servers.append(&mut others);
    for server in servers.iter_mut().filter(|_| !session.trusts(folder)) {
        server.absence = Some(Absence::Untrusted);
    }
    servers
}

fn of_plugin(finder: &Finder, plugin: &Plugin) -> Vec<Found> {
    let files = plugin.paths(KEY, ".mcp.json").into_iter().flat_map(|path| in_file(finder, &path, Origin::Plugin));
    let inline = plugin.manifest.iter().flat_map(|manifest| defined(finder, manifest, &[KEY]));
    files.chain(inline).map(|server| server.in_plugin(&plugin.item)).collect()
}

/// The key around the servers may be left out.
fn in_file(finder: &Finder, path: &Path, origin: Origin) -> Vec<Found> {
    let Some(config) = finder.config(path, origin) else { return Vec::new() };
    defined(finder, &config, if config.get(&[KEY]).is_null() { &[] } else { &[KEY] })
}

fn defined(finder: &Finder, config: &Config, keys: &[&str]) -> Vec<Found> {
    let server = |(name, table): (&String, &Value)| {
        let at = [keys, &[name]].concat();
        if let Some(Flaw { cause, help }) = flaws::server(table) {
            let message = format!("Copilot skips the server `{name}` in {}: {cause}", config.name());
            finder.warn(config.problem(Code::InvalidServer, &at, message).with_help(help));
            return None;
        }
        let off = (table["disabled"] == true).then(|| config.switch(&[&at[..], &["disabled"]].concat(), false));
        Some(Found {
            switches: Vec::from_iter(off.map(|it| Switch { reversible: false, ..it })),
            ..at_keys(finder, config, &at, table)
        })
    };
    let servers = config.entries(keys).filter(|(_, table)| table.is_object()).map(server);
    let servers: Vec<_> = servers.collect();
    // In a plugin's file, one bad entry costs all.
    let is_void = config.origin == Origin::Plugin && servers.iter().any(Option::is_none);
    servers.into_iter().flatten().filter(|_| !is_void).collect()
}

fn at_keys(finder: &Finder, config: &Config, keys: &[&str], table: &Value) -> Found {
    let name = keys.last().copied().unwrap_or_default();
    let tokens = (surfaces::SPEC.costs.server)(name);
    Found { tokens, table: Some(table.clone()), ..finder.item_at(config, keys, Kind::Server, name) }
}

/// It needs a login, so its cost is not known.
fn built_in(finder: &Finder) -> Vec<Found> {
    let is_offline = finder.project.machine.variable("COPILOT_OFFLINE").is_some_and(|it| it == "true");
    finder.builtins(Kind::Server, if is_offline { &[] } else { &[("github-mcp-server", "Works with GitHub", 0)] })
}

fn of_editor(finder: &Finder) -> Vec<Found> {
    let file = (!finder.project.global).then(|| finder.read(&finder.project.root.join(surfaces::EDITOR_SERVERS)));
    let config = file.flatten().and_then(|file| finder.parse_config_as(Format::Jsonc, file, Origin::Project));
    let Some(config) = config else { return Vec::new() };
    let server = |(name, table): (&String, &Value)| {
        // In the CLI's spelling, which is the one that ctx reads back.
        let table = serde_json::from_str(&table.to_string().replace("${env:", "${")).unwrap_or_default();
        Found {
            absence: Some(Absence::Skipped(FOR_EDITOR.to_owned())),
            ..at_keys(finder, &config, &["servers", name], &table)
        }
    };
    config.entries(&["servers"]).filter(|(_, table)| table.is_object()).map(server).collect()
}
