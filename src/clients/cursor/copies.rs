//! The files through which Cursor gets memory, agents, skills and commands. It reads front matter line by line, and
//! takes each value as it stands.

use serde_json::Value;

use crate::clients::common::tools::{Limits, Tool};
use crate::clients::common::{agent, copies, finding};
use crate::clients::generated::{file_stem, provenance};
use crate::clients::{Holds, Render};
use crate::context::Item;
use crate::model::Enforcement;
use crate::sources::{Body, Definition};

pub const MEMORY_ENDING: &str = ".mdc";

/// Claude Code's agent will do if it says nothing but its name and, on one plain line, its description.
pub fn takes_claudes(definition: &Definition) -> bool {
    match &definition.body {
        Body::Agent(agent) => {
            let has_own = ["cursor", "model"].iter().any(|key| agent.markdown.fields.contains_key(*key));
            let is_plain =
                agent.text.lines().any(|line| line.strip_prefix("description: ") == Some(&definition.description));
            is_plain && !has_own && !Limits::of(&agent.markdown.fields).are_set()
        }
        body => matches!(body, Body::Skill(_)),
    }
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    if let Body::Skill(skill) = &definition.body {
        return copies::skill(render, item, definition, skill, finding::needs_name_and_description);
    }
    let (Some(parts), file) = (agent::parts(render, definition), &definition.file) else { return };
    if matches!(definition.body, Body::Command { .. }) {
        let target = render.usual_target(Holds::Commands, &format!("{}.md", file_stem(&item.name)));
        return render
            .copy(item, target, file, || format!("{}\n\n<!-- {} -->\n", parts.body, provenance(file)).into_bytes());
    }
    if parts.limits.are_set() {
        parts.lose_limit(render, item, "readonly", "limit an agent's tools, except to reading");
    }
    let is_read_only = ![Tool::Write, Tool::Edit].iter().any(|tool| parts.limits.permit(tool));
    let (name, description) = (Some(item.name.as_str().into()), Some(definition.description.as_str().into()));
    let fields = parts.over([
        ("name", name),
        ("description", description),
        ("readonly", is_read_only.then_some(Value::Bool(true))),
    ]);
    let line = |(key, value): (&String, &Value)| {
        format!("{}: {}\n", one_line(key), one_line(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    };
    let text = format!(
        "---\n{}---\n\n{}\n\n<!-- {} -->\n",
        String::from_iter(fields.iter().map(line)),
        parts.body,
        provenance(file)
    );
    let target = render.folder_for(item).target(render.view.project, &format!("{}.md", file_stem(&item.name)));
    render.copy(item, target, file, || text.into_bytes());
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn memory(render: &mut Render) {
    for memory in copies::memory(render) {
        if render.is_global() {
            let reason = "Cursor keeps a user's rules in its own settings, and reads none from the home";
            render.rule_out(memory.item, reason, "paste it into Cursor's settings, or leave Cursor out with `client=`");
            continue;
        }
        if memory.when.iter().any(|glob| glob.contains(',')) {
            render.fall_short(
                memory.item,
                Enforcement::Partial,
                "Cursor splits a glob at each comma",
                "write one glob for each alternative",
            );
        }
        let globs = if memory.when.is_empty() {
            String::new()
        } else {
            format!("globs: {}\n", one_line(&memory.when.join(",")))
        };
        let front = format!("---\n{globs}alwaysApply: {}\n---\n", memory.when.is_empty());
        memory.copy(render, &copies::memory_path(&memory.item.name, MEMORY_ENDING), &front, &memory.text);
    }
}
