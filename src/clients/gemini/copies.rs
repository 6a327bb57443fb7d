//! The files through which Gemini CLI gets agents, skills and commands.

use serde_json::{Map, Value, json};

use super::{validity, wording};
use crate::clients::common::agent::{self, Parts};
use crate::clients::common::tools::Tool;
use crate::clients::common::{copies, finding};
use crate::clients::generated::provenance;
use crate::clients::{Holds, Render};
use crate::context::Item;
use crate::document::to_toml;
use crate::model::{Client, Code, Diagnostic, Kind, Origin};
use crate::sources::{Body, Definition, SKILL_FILE};

/// What it calls each tool. An agent cannot call another.
pub const TOOLS: [(&str, Tool); 11] = [
    ("read_file", Tool::Read),
    ("write_file", Tool::Write),
    ("replace", Tool::Edit),
    ("glob", Tool::Glob),
    ("list_directory", Tool::Glob),
    ("grep_search", Tool::Grep),
    ("run_shell_command", Tool::Shell),
    ("web_fetch", Tool::Fetch),
    ("google_web_search", Tool::Search),
    ("activate_skill", Tool::Skill),
    ("write_todos", Tool::Todo),
];

/// An agent's name must be a slug in lower case, and a skill goes by its front matter.
pub fn key_of(definition: &Definition) -> String {
    let name = || agent::own_name(definition, Client::Gemini).unwrap_or_else(|| definition.name.clone());
    match &definition.body {
        Body::Skill(_) => skill_name(&definition.alias().unwrap_or_else(name)),
        _ if definition.kind != Kind::Agent => name(),
        // It passes over a file whose name starts with `_`.
        _ => {
            name().trim_start_matches('_').to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")
        }
    }
}

pub fn skill_name(written: &str) -> String {
    written.replace([':', '\\', '/', '<', '>', '*', '?', '"', '|'], "-")
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    match (&definition.body, agent::parts(render, definition)) {
        (Body::Skill(skill), _) => {
            copies::skill(render, item, definition, skill, finding::needs_name_and_description);
            let main = render.folder_for(item).target(render.view.project, &format!("{}/{SKILL_FILE}", item.name));
            render.report_doubles(item, &main, false);
            agent::lose_manual_call(render, item, skill);
        }
        (Body::Command { path, .. }, Some(parts)) => define_command(render, item, definition, path, &parts),
        (_, Some(parts)) => define_agent(render, item, definition, &parts),
        (_, None) => return,
    }
    render.require_trust(item);
}

fn define_command(render: &mut Render, item: &Item, definition: &Definition, path: &str, parts: &Parts) {
    let description = Some(json!(definition.description)).filter(|it| it != "");
    let table =
        parts.over([("description", description), ("prompt", Some(json!(wording::command(parts.body) + "\n")))]);
    let (file, stem) = (&definition.file, path.strip_suffix(".md").unwrap_or(path));
    if let Some(flaw) = validity::flaw(&table.clone().into(), validity::COMMAND) {
        let problem = Diagnostic::error(Code::InvalidSkill, format!("`gemini:` in {}: {}", file.name, flaw.cause));
        return render.out.diagnostics.push(problem.at(&definition.span, "named here").with_help(flaw.help));
    }
    if let Some(what) = wording::lost_in_command(parts.body) {
        parts.lose_limit(render, item, "prompt", &format!("keep this command's meaning: it {what}"));
    }
    let target = render.usual_target(Holds::Commands, &format!("{stem}.toml"));
    render.copy(item, target, file, || format!("# {}\n{}", provenance(file), to_toml(&table)).into_bytes());
}

fn define_agent(render: &mut Render, item: &Item, definition: &Definition, parts: &Parts) {
    let (tools, unknown): (Vec<_>, Vec<_>) =
        parts.limits.as_allowed().iter().flat_map(names).partition(|name| validity::is_tool(name));
    if parts.limits.is_narrowed {
        parts.lose_limit(render, item, "tools", "limit what an agent's tool is used for");
    } else if let Some(name) = unknown.first() {
        parts.lose_limit(render, item, "tools", &format!("give an agent `{name}`"));
    }
    let name = key_of(definition);
    let tools = parts.limits.are_set().then(|| json!(tools));
    let mut fields: Map<_, Value> = parts.over([
        ("name", Some(json!(name))),
        ("description", Some(json!(definition.description))),
        ("tools", tools),
    ]);
    fields["name"] = json!(name);
    let (target, file) = (render.usual_target(Holds::Agents, &format!("{name}.md")), &definition.file);
    match validity::agent(&fields) {
        Err(flaw) => render.reject(item, Code::InvalidAgent, &target, &flaw),
        Ok(_) => render.report_doubles(item, &target, false),
    }
    if render.namesakes(Kind::Agent, &name).iter().any(|it| it.origin == Origin::Builtin) {
        render.shadowed(item, Origin::Builtin);
    }
    render.copy(item, target, file, || agent::markdown(&fields, &wording::agent(parts.body), file));
}

fn names(tool: &Tool) -> Vec<String> {
    match tool {
        Tool::Server(server, _) if server == "*" => vec!["mcp_*".to_owned()],
        Tool::Server(server, tool) => vec![format!("mcp_{server}_{}", tool.as_deref().unwrap_or("*"))],
        _ => TOOLS.iter().filter(|it| it.1 == *tool).map(|it| it.0.to_owned()).collect(),
    }
}
