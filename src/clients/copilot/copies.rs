//! The files through which Copilot gets memory, agents, skills and commands, where Claude Code's will not do.

use foldhash::HashMap;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::discover::id_of;
use super::{flaws, stubs};
use crate::clients::Render;
use crate::clients::common::tools::{Limits, Tool};
use crate::clients::common::{agent, copies};
use crate::clients::finder::strings;
use crate::clients::generated::file_stem;
use crate::context::Item;
use crate::document::markdown::Markdown;
use crate::model::{Code, Enforcement, GATEWAY, Kind, Origin, Target, Verb};
use crate::sources::{Agent, Body, Definition, SKILL_FILE};

pub const MEMORY_ENDING: &str = ".instructions.md";
/// The CLI counts as the coding agent. Claude Code ignores the line.
pub const NOT_FOR_COPILOT: &str = "excludeAgent: [\"coding-agent\", \"code-review\"]\n";

pub fn takes_claudes(definition: &Definition) -> bool {
    match &definition.body {
        Body::Agent(Agent { text, markdown }) => flaws::agent(text, markdown).is_none() && misreads(markdown).is_none(),
        Body::NativeAgent { is_sandboxed, .. } => !is_sandboxed,
        Body::Command { path, text, markdown } => {
            flaws::command(path.trim_end_matches(".md"), text).is_none() && !markdown.fields.contains_key("copilot")
        }
        Body::Skill(_) | Body::Memory { .. } => true,
    }
}

/// The key of an agent of Claude Code's that Copilot would take otherwise than it is meant.
fn misreads(front: &Markdown) -> Option<&'static str> {
    let limits = Limits::of(&front.fields);
    let mut tools = front.fields.get("tools").into_iter().flat_map(strings).flat_map(|list| list.split(','));
    let checks = [
        ("disallowedTools", !limits.denied.is_empty()),
        ("tools", tools.any(|tool| tool.trim().contains([' ', '(']) || tool.contains("mcp__"))),
        // It would ask its provider for a model of that very name.
        ("model", front.text("model").is_some_and(|model| model != "inherit")),
        ("copilot", front.fields.contains_key("copilot")),
    ];
    checks.into_iter().find_map(|(key, is_misread)| is_misread.then_some(key))
}

pub fn key_of(definition: &Definition) -> String {
    let own = match &definition.body {
        Body::Command { markdown, .. } => markdown.text("name"),
        _ => definition.alias(),
    };
    let name = own.unwrap_or_else(|| definition.name.clone());
    if definition.kind == Kind::Skill { name.replace(' ', "-") } else { name }
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    let (project, folder, stem) = (render.view.project, render.folder_for(item), file_stem(&item.name));
    let path = match &definition.body {
        Body::Memory { .. } => return,
        Body::Skill(_) => format!("{}/{SKILL_FILE}", item.name),
        _ if render.is_served(item) => format!("{stem}.md"),
        Body::Command { .. } => format!("{stem}/{SKILL_FILE}"),
        Body::Agent(_) | Body::NativeAgent { .. } => format!("{stem}.agent.md"),
    };
    let target = folder.target(project, &path);
    if stubs::is_committed(render, &target) {
        return render.cannot_undo(item);
    }
    report_namesakes(render, item, &target);
    if let Body::Skill(skill) = &definition.body {
        if let Some(flaw) = flaws::skill(&item.name, definition.file.blob.text().unwrap_or_default()) {
            render.reject(item, Code::InvalidSkill, &target, &flaw);
        }
        return copies::skill(render, item, definition, skill, |_| None);
    }
    let Some(parts) = agent::parts(render, definition) else { return };
    let fields = match &definition.body {
        Body::Command { markdown, .. } => command_fields(item, definition, markdown, &parts),
        _ => {
            let tools = tools(render, item, &parts);
            parts.over([
                ("name", Some(json!(item.name))),
                ("description", Some(json!(definition.description))),
                ("tools", tools),
            ])
        }
    };
    let bytes = agent::markdown(&fields, parts.body, &definition.file);
    let text = String::from_utf8_lossy(&bytes);
    let (code, flaw) = match item.kind {
        Kind::Agent => (Code::InvalidAgent, flaws::agent(&text, &Markdown::parse(&text))),
        _ => (Code::InvalidSkill, flaws::skill(&stem, &text)),
    };
    flaw.into_iter().for_each(|flaw| render.reject(item, code, &target, &flaw));
    render.copy(item, target, &definition.file, || bytes);
}

fn report_namesakes(render: &mut Render, item: &Item, copy: &Target) {
    let (id, rivals) = (id_of(&render.view.project.locate(copy)), render.namesakes(item.kind, &item.key));
    let hides = |rival: &&crate::model::Found| rival.place.as_ref().is_some_and(|it| id_of(&it.file) == id);
    if item.kind == Kind::Agent
        && !render.is_global()
        && rivals.iter().filter(|it| hides(it)).any(|it| it.origin == Origin::User)
    {
        render.shadowed(item, Origin::User);
    }
    render.report_doubles(item, copy, item.kind == Kind::Agent && !rivals.iter().any(hides));
}

fn command_fields(item: &Item, definition: &Definition, source: &Markdown, parts: &agent::Parts) -> Map<String, Value> {
    let is_manual = source.text("disable-model-invocation").is_some_and(|it| it == "true");
    let hint = source
        .fields
        .get("argument-hint")
        .map(|it| it.as_str().map_or_else(|| it.to_string().replace('"', ""), str::to_owned));
    parts.over([
        ("name", Some(json!(item.key))),
        ("description", Some(json!(definition.description)).filter(|it| it != "")),
        ("argument-hint", hint.map(Value::from)),
        ("disable-model-invocation", is_manual.then_some(json!(true))),
    ])
}

/// Copilot has only a list of what an agent may use, and no word in it for all servers.
fn tools(render: &mut Render, item: &Item, parts: &agent::Parts) -> Option<Value> {
    let limits = &parts.limits;
    if limits.is_narrowed {
        parts.lose_limit(render, item, "tools", "limit what an agent's tool is used for");
    }
    if limits.allowed.is_none() && limits.denied.iter().all(|tool| name_of(tool).is_none()) {
        return None;
    }
    let mut tools = limits.as_allowed();
    if limits.allowed.is_none() {
        parts.lose_limit(
            render,
            item,
            "tools",
            "deny an agent a tool, so it gets a list, with the profile's servers alone",
        );
        let is_teams = |it: &&Item| it.origin == item.origin || it.origin == Origin::Project;
        let servers =
            render.items().filter(|it| it.kind == Kind::Server && it.defined.is_some() && it.wanted).filter(is_teams);
        let is_open =
            |name: &&str| !limits.denied.iter().any(|it| matches!(it, Tool::Server(server, _) if server == name));
        let names = servers.map(|it| if it.is_behind_gateway() { GATEWAY } else { &it.key }).filter(is_open);
        tools.extend(names.map(|name| Tool::Server(name.to_owned(), None)));
    }
    // One word stands for both, so the denial of either takes both away.
    let is_barred = limits.denied.iter().filter_map(name_of).collect::<IndexSet<_>>();
    let names: IndexSet<_> = tools.iter().filter_map(name_of).filter(|name| !is_barred.contains(name)).collect();
    Some(json!(Vec::from_iter(names)))
}

/// The words that both the CLI and VS Code know.
fn name_of(tool: &Tool) -> Option<String> {
    Some(String::from(match tool {
        Tool::Read => "read",
        Tool::Write | Tool::Edit => "edit",
        Tool::Glob | Tool::Grep => "search",
        Tool::Shell => "execute",
        Tool::Fetch | Tool::Search => "web",
        Tool::Agent => "agent",
        Tool::Todo => "todo",
        Tool::Skill => "skill",
        Tool::Server(server, tool) if server != "*" => {
            return Some(format!("{server}/{}", tool.as_deref().unwrap_or("*")));
        }
        Tool::Server(..) | Tool::Other(_) => return None,
    }))
}

pub fn memory(render: &mut Render) {
    for memory in copies::memory(render) {
        let path = copies::memory_path(&memory.item.name, MEMORY_ENDING);
        if render.is_served(memory.item) && is_veiled(render, memory.item) {
            let reason = "the team's copy of it is marked as not for Copilot";
            render.fall_short(memory.item, Enforcement::None, reason, "give it to Copilot in ctx.kdl");
            continue;
        }
        // VS Code applies no file that lacks `applyTo`.
        let globs = if memory.when.is_empty() { "**".to_owned() } else { memory.when.join(",") };
        memory.copy(render, &path, &format!("---\napplyTo: {}\n---\n", json!(globs)), &memory.text);
    }
}

/// Whether the team's files have a copy of `item`, but not for Copilot.
fn is_veiled(render: &Render, item: &Item) -> bool {
    let copy = render.folder_for(item).target(render.view.project, &copies::memory_path(&item.name, ".md"));
    let slot = crate::model::Slot { target: copy, address: crate::model::Address::File };
    render.view.committed.entries.contains_key(&slot) && !render.is_committed(Verb::Define, item)
}

/// What Copilot makes of the sources that it reads where they lie.
pub fn judge_in_place(render: &mut Render) {
    let mut times: HashMap<_, usize> = HashMap::default();
    let sent = render.items().filter(|item| item.kind == Kind::Memory && item.wanted).filter_map(|item| item.found());
    sent.filter_map(|found| found.real_path()).for_each(|file| *times.entry(file).or_default() += 1);
    for item in render.items().filter(|item| item.in_place && item.wanted) {
        let Some((definition, file)) = item.definition().zip(item.found().and_then(|it| it.real_path())) else {
            continue;
        };
        match &definition.body {
            Body::Memory { .. } if times.get(file) > Some(&1) => {
                let reason = "Copilot reads it where it lies, and once more for each file that imports it";
                render.fall_short(
                    item,
                    Enforcement::Partial,
                    reason,
                    "drop the `@` import; ctx gives each client the file",
                );
            }
            Body::Memory { memory, when } if *when != memory.paths => {
                let reason = "Copilot reads this file where it lies, whatever `when=` says";
                render.fall_short(item, Enforcement::Partial, reason, "move it to a folder that Copilot does not read");
            }
            Body::Agent(agent) if file.components().any(|it| it.as_os_str() == ".claude") => {
                if let Some(key) = misreads(&agent.markdown) {
                    let reason = format!(
                        "Copilot reads this file where it lies, and does not take its `{key}` as Claude Code does"
                    );
                    render.fall_short(
                        item,
                        Enforcement::Partial,
                        reason,
                        "move it out of .claude/agents, so that ctx translates it",
                    );
                }
            }
            Body::Agent(_) => stubs::hide_copy(render, item, file),
            _ => {}
        }
    }
}
