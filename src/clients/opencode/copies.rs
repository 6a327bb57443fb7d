//! The files through which OpenCode gets memory, agents, skills and commands.

use serde_json::{Map, Value, json};

use super::{config, servers};
use crate::clients::common::tools::{Limits, Tool};
use crate::clients::common::{agent, copies, finding};
use crate::clients::generated::file_stem;
use crate::clients::{Holds, Render};
use crate::context::Item;
use crate::model::key_path;
use crate::sources::{Body, Definition};

/// Never a plain copy: Claude Code's `tools` or `color` stops OpenCode from starting.
pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    if let Body::Skill(skill) = &definition.body {
        return copies::skill(render, item, definition, skill, finding::needs_name_and_description);
    }
    let Some(parts) = agent::parts(render, definition) else { return };
    let description = ("description", Some(json!(definition.description)).filter(|it| it != ""));
    let (target, fields) = if let Body::Command { path, .. } = &definition.body {
        (render.usual_target(Holds::Commands, path), parts.over([description]))
    } else {
        if parts.limits.is_narrowed {
            parts.lose_limit(render, item, "permission", "take over what an agent's tool may be used for");
        }
        let name = ("name", (file_stem(&item.name) != item.name).then(|| json!(item.name)));
        let permission = ("permission", parts.limits.are_set().then(|| permission(&parts.limits)));
        let target = render.usual_target(Holds::Agents, &format!("{}.md", file_stem(&item.name)));
        (target, parts.over([name, description, ("mode", Some(json!("subagent"))), permission]))
    };
    render.copy(item, target, &definition.file, || agent::markdown(&fields, parts.body, &definition.file));
}

/// An agent's own rules beat the user's, so none allows: `tools` lists what a `permission` would let run unasked.
fn permission(limits: &Limits) -> Value {
    let keys = [
        ("read", &[Tool::Read][..]),
        ("edit", &[Tool::Write, Tool::Edit]),
        ("glob", &[Tool::Glob]),
        ("grep", &[Tool::Grep]),
        ("bash", &[Tool::Shell]),
        ("webfetch", &[Tool::Fetch]),
        ("websearch", &[Tool::Search]),
        ("task", &[Tool::Agent]),
        ("skill", &[Tool::Skill]),
        ("todowrite", &[Tool::Todo]),
    ];
    let built_in = keys
        .iter()
        .filter(|(_, tools)| !tools.iter().any(|tool| limits.permit(tool)))
        .map(|(key, _)| (*key).to_owned());
    let of_server = |tool: &Tool| match tool {
        Tool::Server(server, tool) => Some(servers::tool_name(server, tool.as_deref().unwrap_or("*"))),
        _ => None,
    };
    let has_no_server =
        limits.allowed.as_ref().is_some_and(|allowed| allowed.iter().all(|tool| of_server(tool).is_none()));
    let denied =
        built_in.chain(limits.denied.iter().filter_map(of_server)).chain(has_no_server.then(|| "*_*".to_owned()));
    denied.map(|key| (key, json!("deny"))).collect::<Map<_, _>>().into()
}

pub fn memory(render: &mut Render) {
    for memory in copies::memory(render) {
        let copy = memory.copy_for_list(render);
        let name = json!(render.view.project.name(&copy));
        config::put(render, render.member(&config::file(render), key_path(&["instructions"]), name, memory.why()));
    }
}
