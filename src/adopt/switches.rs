//! `enable` and `disable` rules for the switches in the clients' settings.

use serde_json::Value;

use crate::engine::Toggle;
use crate::model::{Client, Kind};
use crate::profile::edit::rule_line;

/// What `value` at `path` of a client's settings switches, as the key's value or as a member of its list.
pub fn at(client: Client, path: &[String], value: &Value) -> Option<Toggle> {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    let (on, kind, name) = match path[..] {
        ["enabledPlugins", name] | ["plugins", name, "enabled"] => (value.as_bool()?, Kind::Plugin, name),
        ["mcp_servers", name, "enabled"] => (value.as_bool()?, Kind::Server, name),
        ["skillOverrides", name] if value == "on" || value == "off" => (value == "on", Kind::Skill, name),
        ["deniedMcpServers"] => (false, Kind::Server, value["serverName"].as_str()?.trim_start_matches("plugin:")),
        ["permissions", "deny"] => match value.as_str()?.strip_suffix(')')?.split_once('(')? {
            ("Agent", name) => (false, Kind::Agent, name),
            ("Skill", name) => (false, Kind::Skill, name),
            _ => return None,
        },
        _ => return None,
    };
    Some(Toggle { on, kind, name: name.to_owned(), client: Some(client) })
}

/// What a client's `settings` turn off. A rule for what they turn on would overrule each person's own settings.
pub fn all_in(client: Client, settings: &Value) -> Vec<Toggle> {
    let mut toggles = Vec::new();
    let mut pending = vec![(Vec::new(), settings)];
    while let Some((path, value)) = pending.pop() {
        match (at(client, &path, value), value) {
            (Some(toggle), _) => toggles.push(toggle),
            (None, Value::Array(members)) => pending.extend(members.iter().rev().map(|it| (path.clone(), it))),
            (None, Value::Object(fields)) => {
                pending.extend(fields.iter().rev().map(|(key, it)| ([path.clone(), vec![key.clone()]].concat(), it)));
            }
            (None, _) => {}
        }
    }
    toggles.retain(|toggle| !toggle.on);
    toggles
}

/// The rule, for a profile with these `clients`.
pub fn rule(toggle: &Toggle, clients: &[Client]) -> String {
    rule_line(toggle.on, toggle.kind, &[&toggle.name], toggle.client.filter(|_| clients.len() > 1))
}
