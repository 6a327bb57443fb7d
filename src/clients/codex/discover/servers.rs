//! MCP servers. Codex merges the tables of one name; each that says how to reach the server is an item.

use foldhash::HashMap;
use serde_json::Value;

use super::Session;
use super::plugins::Plugin;
use crate::clients::codex::servers::is_valid_name;
use crate::clients::codex::tokens;
use crate::clients::finder::{Config, settle};
use crate::model::{Absence, Found, Kind};

const SERVERS: &str = "mcp_servers";

pub fn find(session: &Session, plugins: &[Plugin]) -> Vec<Found> {
    let mut servers = Vec::new();
    for layer in session.layers.iter().rev() {
        let Some(config) = &layer.config else { continue };
        for server in defined(session, config, &[SERVERS]) {
            let keys = [SERVERS, &server.key, "enabled"];
            let switches = if layer.trusted { session.flags(&keys) } else { config.flag(&keys).into_iter().collect() };
            servers.push(Found { switches, absence: layer.absence().or(server.absence.clone()), ..server });
        }
        report_leftovers(session, config);
    }
    servers.extend(plugins.iter().flat_map(|plugin| of_plugin(session, plugin)));

    let mut winners = HashMap::default();
    for server in &mut servers {
        if let Some(&origin) = winners.get(&server.key) {
            server.absence.get_or_insert(Absence::Shadowed(origin));
        } else if server.absence.is_none() && server.loaded {
            winners.insert(server.key.clone(), server.origin);
        }
        settle(server);
    }
    servers
}

fn has_transport(table: &Value) -> bool {
    table["command"].is_string() || table["url"].is_string()
}

fn defined(session: &Session, config: &Config, keys: &[&str]) -> Vec<Found> {
    let server = |(name, table): (&String, &Value)| Found {
        tokens: tokens::server(name),
        table: Some(table.clone()),
        absence: (!is_valid_name(name)).then(|| Absence::Skipped("Codex refuses a character in its name".to_owned())),
        ..session.finder.item_at(config, &[keys, &[name.as_str()]].concat(), Kind::Server, name)
    };
    config.entries(keys).filter(|(_, table)| has_transport(table)).map(server).collect()
}

/// A table that no layer gives a transport stops Codex. Only the personal world has all the layers.
fn report_leftovers(session: &Session, config: &Config) {
    let configs = || session.layers.iter().filter_map(|layer| layer.config.as_ref());
    for (name, _) in config.entries(&[SERVERS]).filter(|_| session.finder.is_personal()) {
        if !configs().any(|config| has_transport(config.get(&[SERVERS, name]))) {
            let message = format!("the server `{name}` in {} stops Codex from starting", config.name());
            let problem = config.problem("invalid_server", &[SERVERS, name], message);
            session.finder.warn(problem.with_help("give it a `command` or a `url`, or remove all its tables"));
        }
    }
}

fn of_plugin(session: &Session, plugin: &Plugin) -> Vec<Found> {
    const KEY: &str = "mcpServers";
    let servers = if plugin.manifest.get(&[KEY]).is_object() {
        defined(session, &plugin.manifest, &[KEY])
    } else {
        let files = plugin.paths(KEY, ".mcp.json").into_iter();
        let configs = files.filter_map(|file| session.finder.config(&file, plugin.manifest.origin));
        configs.flat_map(|it| defined(session, &it, if it.get(&[KEY]).is_null() { &[] } else { &[KEY] })).collect()
    };
    let adopt = |server: Found| Found {
        switches: session.flags(&["plugins", &plugin.item.key, SERVERS, &server.key, "enabled"]),
        ..plugin.adopt(server)
    };
    servers.into_iter().map(adopt).collect()
}
