//! The files through which Gemini CLI gets memory, agents, skills and commands.

use serde_json::{Value, json};

use super::settings;
use crate::clients::common::tools::Tool;
use crate::clients::common::{agent, copies, finding};
use crate::clients::generated::provenance;
use crate::clients::{Holds, Render};
use crate::context::Item;
use crate::document::to_toml;
use crate::model::{Kind, key_path};
use crate::sources::{Body, Definition};

/// An agent's name must be a slug in lower case, and a skill goes by its front matter.
pub fn key_of(definition: &Definition) -> String {
    match definition.kind {
        Kind::Agent => definition.name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"),
        _ => definition.alias().unwrap_or_else(|| definition.name.clone()),
    }
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    if let Body::Skill(skill) = &definition.body {
        copies::skill(render, item, definition, skill, finding::needs_name_and_description);
        return render.require_trust(item);
    }
    let Some(parts) = agent::parts(render, definition) else { return };
    let (file, description) = (&definition.file, Some(json!(definition.description)));
    if let Body::Command { path, .. } = &definition.body {
        let prompt = parts.body.replace("$ARGUMENTS", "{{args}}") + "\n";
        let table = parts.over([("description", description), ("prompt", Some(json!(prompt)))]);
        let target = render.usual_target(Holds::Commands, &format!("{}.toml", path.trim_end_matches(".md")));
        render.copy(item, target, file, || format!("# {}\n{}", provenance(file), to_toml(&table)).into_bytes());
    } else {
        if parts.limits.is_narrowed {
            parts.lose_limit(render, item, "tools", "limit what an agent's tool is used for");
        }
        let tools = parts.limits.are_set().then(|| parts.limits.as_allowed().iter().flat_map(names).collect());
        let fields =
            parts.over([("name", Some(json!(key_of(definition)))), ("description", description), ("tools", tools)]);
        let target = render.usual_target(Holds::Agents, &format!("{}.md", key_of(definition)));
        render.copy(item, target, file, || agent::markdown(&fields, parts.body, file));
    }
    render.require_trust(item);
}

/// An agent cannot call another.
fn names(tool: &Tool) -> Vec<Value> {
    let names: &[&str] = match tool {
        Tool::Read => &["read_file"],
        Tool::Write => &["write_file"],
        Tool::Edit => &["replace"],
        Tool::Glob => &["glob", "list_directory"],
        Tool::Grep => &["grep_search"],
        Tool::Shell => &["run_shell_command"],
        Tool::Fetch => &["web_fetch"],
        Tool::Search => &["google_web_search"],
        Tool::Skill => &["activate_skill"],
        Tool::Todo => &["write_todos"],
        Tool::Agent | Tool::Other(_) => &[],
        Tool::Server(server, _) if server == "*" => &["mcp_*"],
        Tool::Server(server, tool) => return vec![json!(format!("mcp_{server}_{}", tool.as_deref().unwrap_or("*")))],
    };
    names.iter().map(|&name| name.into()).collect()
}

pub fn memory(render: &mut Render) {
    for memory in copies::memory(render) {
        memory.copy_for_list(render);
        // A name on the list is sought in the project's folders, and in the user's.
        let folder = render.usual_surface(Holds::Memory).path;
        let name = json!([folder, &copies::memory_path(&memory.item.name, ".md")].concat());
        let entry = render.member(&settings::file(render), key_path(settings::MEMORY_LIST), name, memory.why());
        settings::set(render, entry, Some(memory.item));
    }
}
