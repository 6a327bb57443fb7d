//! The management tools that change nothing.

use serde_json::{Value, json};

use crate::context::Item;
use crate::engine::{self, Request, Resolution, Snapshot};
use crate::mcp::{Profiles, doctor};
use crate::model::{Code, Diagnostic, Diagnostics, GATEWAY, Kind, Result, Scope, nearest};
use crate::report::json::ListedItem;
use crate::report::runs;

pub fn list(profiles: &Profiles) -> Result<String, Diagnostics> {
    look(profiles, |resolution| {
        let unapproved = engine::unapproved(resolution);
        let servers = servers(profiles, resolution).map(|item| {
            json!({
                "name": item.name,
                "source": item.origin,
                "enabled": item.wanted,
                "on_demand": item.is_behind_gateway(),
                "wrapped": item.server().is_some_and(|it| it.server.wrap),
                "awaits_approval": unapproved.iter().any(|it| it.key() == item.approval_key()),
            })
        });
        Ok(json!({
            "servers": servers.collect::<Vec<_>>(),
            "profiles": resolution.program.blocks.iter().map(|block| &block.value).collect::<Vec<_>>(),
            "active_profile": resolution.snapshot.saved.active_profile,
        }))
    })
}

pub fn details(profiles: &Profiles, name: &str) -> Result<String, Diagnostics> {
    look(profiles, |resolution| {
        let item = find(profiles, resolution, name)?;
        let project = &resolution.snapshot.project;
        Ok(json!({"server": ListedItem::of(project, item), "definition": runs::definition(project, item)}))
    })
}

pub fn health(profiles: &Profiles, name: Option<&str>) -> Result<String, Diagnostics> {
    look(profiles, |resolution| {
        name.map(|name| find(profiles, resolution, name)).transpose()?;
        // What the client's settings rule out does not start for the model here either.
        let is_ruled_out = |candidate: &str| {
            servers(profiles, resolution).any(|it| it.name == candidate && it.defined.is_some() && !it.wanted)
        };
        let wanted = |candidate: &str| name.is_none_or(|name| name == candidate) && !is_ruled_out(candidate);
        let reports = doctor::servers(resolution, &profiles.host, wanted);
        if let Some(name) = name.filter(|_| reports.is_empty()) {
            return Err(Diagnostic::error(Code::NotStartable, format!("ctx does not start server `{name}`"))
                .with_help("it checks only the servers that a profile defines and enables"));
        }
        Ok(json!({"servers": reports}))
    })
}

fn look(profiles: &Profiles, view: impl FnOnce(&Resolution) -> Result<Value>) -> Result<String, Diagnostics> {
    let snapshot = Snapshot::take(profiles.own(), Scope::Personal)?;
    Ok(view(&snapshot.resolve(&Request::without_fetching())?)?.to_string())
}

fn servers<'a>(profiles: &Profiles, resolution: &'a Resolution) -> impl Iterator<Item = &'a Item> + use<'a> {
    let client = profiles.client(&resolution.program);
    let listed = resolution.context().listed();
    listed.filter(move |item| item.client == client && item.kind == Kind::Server && item.name != GATEWAY)
}

fn find<'a>(profiles: &Profiles, resolution: &'a Resolution, name: &str) -> Result<&'a Item> {
    let namesakes = servers(profiles, resolution).filter(|item| item.name == name);
    namesakes.max_by_key(|item| (item.defined.is_some(), item.loaded())).ok_or_else(|| {
        let near = nearest(name, servers(profiles, resolution).map(|item| item.name.as_str()));
        Diagnostic::error(Code::UnknownServer, format!("there is no server `{name}`"))
            .with_help(near.map_or("list_servers shows them".to_owned(), |near| format!("did you mean `{near}`?")))
    })
}
