//! MCP servers, and the lists that allow and deny them.

use foldhash::HashMap;
use indexmap::IndexMap;
use serde_json::Value;

use super::Session;
use super::plugins::Plugin;
use crate::clients::claude::tokens;
use crate::clients::finder::{Config, Finder, members, settle, strings};
use crate::model::{Absence, Found, Kind, Origin, Switch};

const SERVERS: &str = "mcpServers";
const PROJECT_FILE: &str = ".mcp.json";

pub fn find(session: &Session, plugins: &[Plugin]) -> Vec<Found> {
    let mut servers = configured(session);
    let mut winners = HashMap::default();
    for server in &mut servers {
        let withdrawals = withdrawals(session, server);
        match winners.get(&server.name) {
            Some(&origin) => server.absence = Some(Absence::Shadowed(origin)),
            None if withdrawals.is_empty() => drop(winners.insert(server.name.clone(), server.origin)),
            None => {}
        }
        server.switches = [withdrawals, denials(session, server)].concat();
        settle(server);
    }
    let mut endpoints: Vec<_> = servers.iter().map(|server| endpoint(server).join("\0")).collect();
    for plugin in plugins {
        for mut server in of_plugin(&session.finder, plugin) {
            server.switches = denials(session, &server);
            settle(&mut server);
            let own = endpoint(&server).join("\0").replace("${CLAUDE_PLUGIN_ROOT}", &plugin.root.to_string_lossy());
            let twins = servers.iter().zip(&endpoints).filter(|(_, other)| **other == own).map(|(twin, _)| twin);
            stand_in(&mut server, twins);
            servers.push(server);
            endpoints.push(own);
        }
    }
    servers
}

/// A plugin's server gives way to those that have the same command or address.
fn stand_in<'a>(server: &mut Found, twins: impl Iterator<Item = &'a Found>) {
    let twins: Vec<_> = twins.filter(|twin| !matches!(twin.absence, Some(Absence::Shadowed(_)))).collect();
    if !twins.is_empty() {
        server.loaded &= !twins.iter().any(|twin| twin.loaded);
        server.absence = Some(Absence::StandsInFor(twins.iter().map(|twin| twin.name.clone()).collect()));
    }
}

/// From the strongest to the weakest.
fn configured(session: &Session) -> Vec<Found> {
    let (finder, state) = (&session.finder, session.state());
    let mut servers = Vec::new();
    servers.extend(state.local.iter().flat_map(|local| defined(finder, local, &state.keys(SERVERS))));
    for config in finder.folders().filter_map(|(folder, origin)| finder.config(&folder.join(PROJECT_FILE), origin)) {
        servers.extend(defined(finder, &config, &[SERVERS]));
    }
    servers.extend(state.user.iter().flat_map(|user| defined(finder, user, &[SERVERS])));
    let managed = session.managed.and_then(|folder| finder.config(&folder.join("managed-mcp.json"), Origin::Managed));
    servers.splice(..0, managed.iter().flat_map(|managed| defined(finder, managed, &[SERVERS])));
    servers
}

fn of_plugin(finder: &Finder, plugin: &Plugin) -> Vec<Found> {
    let mut servers = Vec::new();
    let files = [plugin.root.join(PROJECT_FILE)].into_iter().chain(plugin.paths(plugin.declared(SERVERS)));
    for config in
        files.chain(plugin.paths(&plugin.listing[SERVERS])).filter_map(|it| finder.config(&it, Origin::Plugin))
    {
        servers.extend(defined(finder, &config, if config.get(&[SERVERS]).is_null() { &[] } else { &[SERVERS] }));
    }
    servers.extend(plugin.manifest.iter().flat_map(|manifest| defined(finder, manifest, &[SERVERS])));
    let listed = plugin.listing[SERVERS].as_object().into_iter().flatten().filter(|(_, table)| fault(table).is_none());
    servers.extend(
        listed.map(|(name, table)| Found {
            table: Some(table.clone()),
            ..finder.item(Kind::Server, name, Origin::Plugin)
        }),
    );

    let last_of_each_name: IndexMap<_, _> = servers.into_iter().map(|server| (server.name.clone(), server)).collect();
    let qualify = |server: Found| {
        let name = format!("{}:{}", plugin.name, server.name);
        let key = format!("plugin:{name}");
        plugin.adopt(Found { tokens: tokens::server(&key), name, key, ..server })
    };
    last_of_each_name.into_values().map(qualify).collect()
}

/// The well-formed servers in the table at `keys`.
fn defined(finder: &Finder, config: &Config, keys: &[&str]) -> Vec<Found> {
    let mut servers = Vec::new();
    for (name, table) in config.entries(keys) {
        let keys = [keys, &[name.as_str()]].concat();
        match fault(table) {
            Some(help) => {
                let message = format!("Claude Code skips the malformed server `{name}` in {}", config.name());
                finder.warn(config.problem("invalid_server", &keys, message).with_help(help));
            }
            None => servers.push(Found {
                tokens: tokens::server(name),
                table: Some(table.clone()),
                ..finder.item_at(config, &keys, Kind::Server, name)
            }),
        }
    }
    servers
}

/// What would mend a table that Claude rejects.
fn fault(table: &Value) -> Option<&'static str> {
    let has = |key: &str| table[key].as_str().is_some_and(|text| !text.is_empty());
    let is_text_map = |key| {
        table.get(key).is_none_or(|it: &Value| it.as_object().is_some_and(|it| it.values().all(Value::is_string)))
    };
    let is_text_list =
        |key| table.get(key).is_none_or(|it: &Value| it.as_array().is_some_and(|it| it.iter().all(Value::is_string)));
    match table["type"].as_str() {
        None if has("url") && !has("command") => Some(r#"add "type": "http""#),
        None | Some("stdio") if !has("command") => Some("give it a `command`"),
        None | Some("stdio") => {
            (!is_text_list("args") || !is_text_map("env")).then_some("make each value in `args` and `env` a string")
        }
        Some("http" | "streamable-http" | "sse" | "ws") if !has("url") => Some("give it a `url`"),
        Some("http" | "streamable-http" | "sse" | "ws") => {
            (!is_text_map("headers")).then_some("make each value in `headers` a string")
        }
        Some(_) => Some("make its `type` one of stdio, http, sse and ws"),
    }
}

/// A server's command line, or its address.
fn endpoint(server: &Found) -> Vec<&str> {
    let keys: &[&str] = if is_stdio(server) { &["command", "args"] } else { &["url"] };
    server.table.iter().flat_map(|table| keys.iter().flat_map(|&key| strings(&table[key]))).collect()
}

fn is_stdio(server: &Found) -> bool {
    server.table.as_ref().is_some_and(|table| table["type"].as_str().is_none_or(|kind| kind == "stdio"))
}

/// The switches that take back a definition in `.mcp.json` alone, so that a weaker namesake takes over.
fn withdrawals(session: &Session, server: &Found) -> Vec<Switch> {
    const LIST: &str = "disabledMcpjsonServers";
    if !matches!(server.origin, Origin::Project | Origin::Parent) {
        return Vec::new();
    }
    let names_it = |member: &Value| *member == server.key;
    let in_state = session.state().local.iter().flat_map(|local| local.denials(&session.state().keys(LIST), names_it));
    session.settings.iter().flat_map(|settings| settings.denials(&[LIST], names_it)).chain(in_state).collect()
}

fn denials(session: &Session, server: &Found) -> Vec<Switch> {
    let (settings, state) = (&session.settings, session.state());
    let denied = settings.iter().flat_map(|it| it.denials(&["deniedMcpServers"], |entry| matches(entry, server)));
    let disabled =
        state.local.iter().flat_map(|it| it.denials(&state.keys("disabledMcpServers"), |it| *it == server.key));
    denied.chain(disabled).chain(allow_lists_against(session, server)).collect()
}

/// Once a list names a command or an address, a name no longer lets a server of that transport in.
fn allow_lists_against(session: &Session, server: &Found) -> Vec<Switch> {
    const LIST: &[&str] = &["allowedMcpServers"];
    let lists: Vec<_> = session.settings.iter().filter(|settings| settings.get(LIST).is_array()).collect();
    let entries = || lists.iter().flat_map(|settings| members(settings.get(LIST)));
    let exact = if is_stdio(server) { "serverCommand" } else { "serverUrl" };
    let by = if entries().any(|entry| entry.get(exact).is_some()) { exact } else { "serverName" };
    if entries().any(|entry| entry.get(by).is_some() && matches(entry, server)) {
        return Vec::new();
    }
    lists.iter().map(|settings| Switch { reversible: false, ..settings.switch(LIST, false) }).collect()
}

fn matches(entry: &Value, server: &Found) -> bool {
    let fits_url =
        |pattern| globset::Glob::new(pattern).is_ok_and(|it| it.compile_matcher().is_match(endpoint(server).concat()));
    entry["serverName"] == server.key
        || entry.get("serverCommand").is_some_and(|argv| is_stdio(server) && strings(argv).eq(endpoint(server)))
        || entry["serverUrl"].as_str().is_some_and(|pattern| !is_stdio(server) && fits_url(pattern))
}
