//! The files through which Codex gets agents and skills.

use serde_json::{Map, Value};

use super::flaws;
use crate::clients::flaw::Flaw;
use crate::clients::generated::{file_stem, provenance};
use crate::clients::{Holds, Render, common};
use crate::context::Item;
use crate::document::{Document, Format, to_toml};
use crate::model::{Code, Diagnostic, Enforcement, Source, Target};
use crate::sources::{Agent, Body, Definition, SKILL_FILE, Skill};

pub fn skill_file(render: &Render, skill: &str, path: &str) -> Target {
    render.usual_target(Holds::Skills, &format!("{skill}/{path}"))
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    match &definition.body {
        Body::Agent(agent) => {
            let own = own_keys(render, item, definition, agent);
            // Without keys of its own, a translation is as Codex wants it.
            let flaw = (!own.is_empty()).then(|| flaws::agent(&translate(definition, agent, own.clone()).into()));
            define_agent(render, item, definition, flaw.flatten(), || to_toml(&translate(definition, agent, own)));
        }
        Body::NativeAgent { text, .. } => {
            let document = Document::parse(Format::Toml, Source::new("", None, text)).ok();
            define_agent(render, item, definition, document.and_then(|it| flaws::agent(it.value())), || text.clone());
        }
        Body::Skill(skill) => define_skill(render, item, definition, skill),
        Body::Memory { .. } | Body::Command { .. } => {}
    }
}

fn define_agent(
    render: &mut Render,
    item: &Item,
    definition: &Definition,
    flaw: Option<Flaw>,
    text: impl FnOnce() -> String,
) {
    let target = render.usual_target(Holds::Agents, &format!("{}.toml", file_stem(&item.name)));
    match flaw {
        Some(flaw) => render.reject(item, Code::InvalidAgent, &target, &flaw),
        None => render.report_doubles(item, &target, false),
    }
    let file = &definition.file;
    render.copy(item, target, file, || ["# ", &provenance(file), "\n", &text()].concat().into_bytes());
    render.require_trust(item);
}

/// What the front matter has under `codex:`.
fn own_keys(render: &mut Render, item: &Item, definition: &Definition, agent: &Agent) -> Map<String, Value> {
    let fields = &agent.markdown.fields;
    let mut problem = |what: &str| {
        let message = format!("`codex:` in {} {what}", definition.file.name);
        let help = "write `codex:` with Codex's own keys below it, such as `model` or `sandbox_mode`";
        render
            .out
            .diagnostics
            .push(Diagnostic::error(Code::InvalidAgent, message).at(&definition.span, "named here").with_help(help));
    };
    let own = fields.get("codex").and_then(Value::as_object).cloned().unwrap_or_default();
    if fields.get("codex").is_some_and(|it| !it.is_object()) || own.values().any(Value::is_null) {
        problem("is not a map of keys to values");
    } else if own.contains_key("enabled") || own.get("tools").is_some_and(|tools| !tools.is_object()) {
        problem("sets `enabled` or a list of `tools`, for which Codex drops the agent");
    }
    if ["tools", "disallowedTools"].iter().any(|key| fields.contains_key(*key)) && !own.contains_key("sandbox_mode") {
        let remedy = "put `sandbox_mode` under `codex:` in its front matter";
        render.fall_short(item, Enforcement::Partial, "Codex cannot limit an agent's tools", remedy);
    }
    own
}

fn translate(definition: &Definition, agent: &Agent, own: Map<String, Value>) -> Map<String, Value> {
    // Codex refuses an agent without instructions.
    let body =
        Some(agent.text[agent.markdown.body..].trim()).filter(|it| !it.is_empty()).unwrap_or(&definition.description);
    let mut table = Map::from_iter(
        [("name", &definition.name), ("description", &definition.description)]
            .map(|(key, text)| (key.to_owned(), text.as_str().into())),
    );
    table.extend(own);
    table.entry("developer_instructions").or_insert([body, "\n"].concat().into());
    table
}

fn define_skill(render: &mut Render, item: &Item, definition: &Definition, skill: &Skill) {
    let main = skill_file(render, &item.name, SKILL_FILE);
    let text = definition.file.blob.text().unwrap_or_default().trim_start_matches('\u{feff}');
    let is_hidden = item.name.starts_with('.').then(|| Flaw::new("its folder's name starts with a dot", "rename it"));
    match is_hidden.or(flaws::skill(text, &item.name).err()) {
        Some(flaw) => render.reject(item, Code::InvalidSkill, &main, &flaw),
        None => render.report_doubles(item, &main, true),
    }
    if item.description().is_empty() {
        return;
    }
    report_inner_skills(render, item, definition);
    for (path, file) in &skill.files {
        let bytes = || common::copies::without_mark(path, &file.blob.bytes);
        render.copy(item, skill_file(render, &item.name, path), file, bytes);
    }
    let has_policy = skill.files.iter().any(|(path, _)| path == "agents/openai.yaml");
    if skill.fields.get("disable-model-invocation").is_some_and(|it| *it == true || *it == "true") && !has_policy {
        let remedy = "set `policy.allow_implicit_invocation: false` in the skill's agents/openai.yaml";
        render.fall_short(item, Enforcement::Partial, "Codex ignores `disable-model-invocation`", remedy);
    }
}

/// Codex looks for skills inside a skill too.
fn report_inner_skills(render: &mut Render, item: &Item, definition: &Definition) {
    for (path, file) in definition.inner_skills() {
        let is_reached =
            path.split('/').count() <= flaws::SKILL_LEVELS && !path.split('/').any(|it| it.starts_with('.'));
        let folder = path.rsplit('/').nth(1).unwrap_or_default();
        let Some(text) = file.blob.text().filter(|_| is_reached) else { continue };
        let problem = match flaws::skill(text, folder) {
            Ok((name, _)) => {
                let message =
                    format!("skill `{}` holds {path}, which Codex loads as another skill, `{name}`", item.name);
                Diagnostic::warning(Code::InnerSkill, message)
            }
            Err(flaw) => {
                let project = render.view.project;
                flaw.warning(Code::InvalidSkill, render.client, project.name(&skill_file(render, &item.name, path)))
            }
        };
        render.warn_of_copy(item, problem.with_help(format!("rename {}, or move it out of the skill", file.name)));
    }
}
