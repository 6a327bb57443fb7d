//! The switches that name an item, whether or not it exists. They will hold for a definition once it is applied.

use indexmap::IndexMap;
use serde_json::Value;

use super::Session;
use crate::clients::claude::settings::DENY;
use crate::clients::finder::members;
use crate::model::{Found, Kind, Origin};

const DENIED_SERVERS: &[&str] = &["deniedMcpServers"];

pub fn find(session: &Session) -> Vec<Found> {
    let mut named: IndexMap<_, Vec<_>> = IndexMap::new();
    for settings in session.settings.iter().filter(|_| session.finder.is_personal()) {
        let skills = settings.entries(&["skillOverrides"]).map(|(name, value)| {
            let on = *value == "on" || *value == "name-only";
            ((Kind::Skill, name.as_str()), settings.switch(&["skillOverrides", name], on))
        });
        let agents = members(settings.get(DENY)).iter();
        let agents = agents.filter_map(|it| Some(((Kind::Agent, denied_agent(it)?), settings.denial(DENY, it))));
        let servers = members(settings.get(DENIED_SERVERS))
            .iter()
            .filter_map(|it| Some(((Kind::Server, it["serverName"].as_str()?), settings.denial(DENIED_SERVERS, it))));
        for (item, switch) in skills.chain(agents).chain(servers) {
            named.entry(item).or_default().push(switch);
        }
    }
    let item = |kind, name| session.finder.item(kind, name, Origin::Project);
    named.into_iter().map(|((kind, name), switches)| Found { switches, loaded: false, ..item(kind, name) }).collect()
}

fn denied_agent(rule: &Value) -> Option<&str> {
    let (tool, name) = rule.as_str()?.strip_suffix(')')?.split_once('(')?;
    ["Agent", "Task"].contains(&tool).then_some(name)
}
