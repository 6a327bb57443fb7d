//! The files through which Copilot gets memory, agents, skills and commands, where Claude Code's will not do.

use serde_json::{Value, json};

use crate::clients::Render;
use crate::clients::common::tools::{Limits, Tool};
use crate::clients::common::{agent, copies};
use crate::clients::flaw::Flaw;
use crate::clients::generated::file_stem;
use crate::context::Item;
use crate::document::markdown::Markdown;
use crate::sources::{Body, Definition, SKILL_FILE};

pub const MEMORY_ENDING: &str = ".instructions.md";
const DESCRIPTION_CHARS: usize = 1024;

/// It knows the names of Claude Code's own tools, but not those of a server's, and no `disallowedTools`.
pub fn takes_claudes(definition: &Definition) -> bool {
    match &definition.body {
        Body::Agent(agent) => {
            let limits = Limits::of(&agent.markdown.fields);
            let names_server = limits.allowed.iter().flatten().any(|tool| matches!(tool, Tool::Server(..)));
            limits.denied.is_empty()
                && !names_server
                && !limits.is_narrowed
                && !agent.markdown.fields.contains_key("copilot")
        }
        Body::NativeAgent { is_sandboxed, .. } => !is_sandboxed,
        Body::Command { path, .. } => !path.contains('/'),
        Body::Skill(_) | Body::Memory { .. } => true,
    }
}

pub fn judge_skill(text: &str) -> Option<Flaw> {
    let front = Markdown::parse(text);
    match front.text("description") {
        Some(text) if text.chars().count() > DESCRIPTION_CHARS => {
            Some(Flaw::new(format!("its description is longer than {DESCRIPTION_CHARS} characters"), "shorten it"))
        }
        None if front.text("name").is_none() => {
            Some(Flaw::new("it has no description", "add `description:` to its front matter"))
        }
        _ => None,
    }
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    if let Body::Skill(skill) = &definition.body {
        return copies::skill(render, item, definition, skill, judge_skill);
    }
    let Some(parts) = agent::parts(render, definition) else { return };
    let description = ("description", Some(json!(definition.description)).filter(|it| it != ""));
    let (path, fields) = if matches!(definition.body, Body::Command { .. }) {
        let (name, manual) = (file_stem(&item.name), ("disable-model-invocation", Some(json!(true))));
        (format!("{name}/{SKILL_FILE}"), parts.over([("name", Some(json!(name))), description, manual]))
    } else {
        if parts.limits.is_narrowed {
            parts.lose_limit(render, item, "tools", "limit what an agent's tool is used for");
        }
        let tools = parts.limits.are_set().then(|| parts.limits.as_allowed().iter().filter_map(name_of).collect());
        (
            format!("{}.agent.md", file_stem(&item.name)),
            parts.over([("name", Some(json!(item.name))), description, ("tools", tools)]),
        )
    };
    let target = render.folder_for(item).target(render.view.project, &path);
    render.copy(item, target, &definition.file, || agent::markdown(&fields, parts.body, &definition.file));
}

fn name_of(tool: &Tool) -> Option<Value> {
    Some(json!(match tool {
        Tool::Read => "read",
        Tool::Write | Tool::Edit => "edit",
        Tool::Glob | Tool::Grep => "search",
        Tool::Shell => "execute",
        Tool::Fetch | Tool::Search => "web",
        Tool::Agent => "agent",
        Tool::Todo => "todo",
        Tool::Skill => "skill",
        Tool::Server(server, tool) if server != "*" =>
            return Some(json!(format!("{server}/{}", tool.as_deref().unwrap_or("*")))),
        Tool::Server(..) | Tool::Other(_) => return None,
    }))
}

pub fn memory(render: &mut Render) {
    for memory in copies::memory(render) {
        // VS Code applies no file that lacks `applyTo`.
        let globs = if memory.when.is_empty() { "**".to_owned() } else { memory.when.join(",") };
        let front = format!("---\napplyTo: {}\n---\n", json!(globs));
        memory.copy(render, &copies::memory_path(&memory.item.name, MEMORY_ENDING), &front, &memory.text);
    }
}
