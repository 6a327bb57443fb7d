//! The copies through which Claude Code gets memory, agents, skills and commands.

use serde_json::json;

use super::flaws;
use crate::clients::flaw::Flaw;
use crate::clients::generated::{always_loaded, file_stem, provenance};
use crate::clients::{Holds, Render, common};
use crate::context::Item;
use crate::document::markdown::Markdown;
use crate::model::{Code, Enforcement, Kind, Origin, Target};
use crate::sources::{Body, Definition, File, SKILL_FILE};

/// Claude Code loads no other ending.
pub fn memory_copy(render: &Render, name: &str) -> Target {
    render.usual_target(Holds::Memory, &common::copies::memory_path(name, ".md"))
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    let (project, file) = (render.view.project, &definition.file);
    match &definition.body {
        Body::Agent(agent) => copy_agent(render, item, file, &agent.text, agent.markdown.clone()),
        Body::Command { path, text, markdown } => {
            let copy = render.usual_target(Holds::Commands, path);
            let is_folders = path.ends_with(&format!("/{SKILL_FILE}")).then(|| {
                Flaw::new(
                    "a file of this name stands for its whole folder, and hides the commands beside it",
                    "rename it",
                )
            });
            let flaw = flaws::command(&item.name, text.len() + provenance(file).len()).or(is_folders);
            judge_skill(render, item, &copy, markdown.clone(), text, flaw);
            render.copy(item, copy, file, || signed(text, markdown, file));
        }
        Body::Skill(skill) => {
            let folder = render.usual_surface(Holds::Skills);
            let copy = |path: &str| folder.target(project, &format!("{}/{path}", item.name));
            let text = file.blob.text().unwrap_or_default();
            judge_skill(
                render,
                item,
                &copy(SKILL_FILE),
                Markdown::parse(text),
                text,
                flaws::skill(&item.name, text.len()),
            );
            for (path, file) in &skill.files {
                render.copy(item, copy(path), file, || file.blob.bytes.clone());
            }
        }
        Body::NativeAgent { instructions, is_sandboxed, .. } => {
            let limits = if *is_sandboxed { "disallowedTools: Edit, Write, NotebookEdit\n" } else { "" };
            let (name, description) = (json!(item.name), json!(definition.description));
            let text =
                format!("---\nname: {name}\ndescription: {description}\n{limits}---\n\n{}\n", instructions.trim());
            copy_agent(render, item, file, &text, Markdown::parse(&text));
            if *is_sandboxed {
                let reason = "Claude Code has no read-only sandbox for one agent, so its shell commands can write";
                render.fall_short(item, Enforcement::Partial, reason, "write it in Markdown, with a list of `tools`");
            }
        }
        Body::Memory { .. } => return,
    }
    let outranks = |origin| origin == Origin::Managed || (origin == Origin::User && item.kind == Kind::Skill);
    let rivals = render.namesakes(item.kind, &item.name);
    if let Some(rival) = rivals.iter().find(|rival| outranks(rival.origin) && !project.global) {
        render.shadowed(item, rival.origin);
    }
}

fn copy_agent(render: &mut Render, item: &Item, source: &File, text: &str, markdown: Markdown) {
    let project = render.view.project;
    let copy = render.usual_target(Holds::Agents, &format!("{}.md", file_stem(&item.name)));
    let (markdown, warning) = flaws::front_matter(markdown, text, || project.name(&copy));
    match (warning, flaws::agent(&markdown, text.len() + provenance(source).len())) {
        (Some(warning), _) => {
            render.rule_out(item, "Claude Code cannot read its front matter", warning.help.clone().unwrap_or_default());
            render.warn_of_copy(item, warning);
        }
        (None, Err(flaw)) => render.reject(item, Code::InvalidAgent, &copy, &flaw),
        (None, Ok(_)) => render.report_doubles(item, &copy, false),
    }
    render.copy(item, copy, source, || signed(text, &markdown, source));
}

fn judge_skill(render: &mut Render, item: &Item, copy: &Target, markdown: Markdown, text: &str, flaw: Option<Flaw>) {
    if let (_, Some(warning)) = flaws::front_matter(markdown, text, || render.view.project.name(copy)) {
        render.warn_of_copy(item, warning);
    }
    match flaw {
        Some(flaw) => render.reject(item, Code::InvalidSkill, copy, &flaw),
        None => render.report_doubles(item, copy, false),
    }
}

/// Memory comes last and all together, because a file that several import is taken in once.
pub fn memory(render: &mut Render) {
    let mut loaded = always_loaded(render);
    for item in render.items().filter(|item| item.is_enabled_by_profile()) {
        let Some(Definition { body: Body::Memory { memory, when }, file, .. }) = item.definition() else { continue };
        if item.in_place {
            if !when.is_empty() && *when != memory.paths {
                let reason = "Claude Code reads this file where it lies, whatever `when=` says";
                render.fall_short(
                    item,
                    Enforcement::Partial,
                    reason,
                    "move it to a folder that Claude Code does not read",
                );
            }
            continue;
        }
        let diagnostics = &mut render.out.diagnostics;
        let (paths, text) = if when.is_empty() {
            (String::new(), memory.inlined(&mut loaded, diagnostics))
        } else {
            let paths: String = when.iter().map(|glob| format!("  - {}\n", json!(glob))).collect();
            (format!("paths:\n{paths}"), memory.inlined(&mut loaded.clone(), diagnostics))
        };
        let fields = paths + render.view.placement.veils.get(&item.id).unwrap_or(&"");
        let front = if fields.is_empty() { fields } else { format!("---\n{fields}---\n") };
        let copy = memory_copy(render, &item.name);
        let parts = [&front, "<!-- ", &provenance(file), " -->\n\n", &text, "\n"];
        if let Some(flaw) = flaws::memory(parts.iter().map(|part| part.len()).sum()) {
            render.reject(item, Code::InvalidMemory, &copy, &flaw);
        }
        render.copy(item, copy, file, || parts.concat().into_bytes());
    }
}

/// `text` with a comment that names its source, where the model's listing does not show it.
fn signed(text: &str, markdown: &Markdown, source: &File) -> Vec<u8> {
    let signed = match markdown.front.as_ref().and(text.split_once('\n')) {
        Some((fence, rest)) => [fence, "\n# ", &provenance(source), "\n", rest.trim_end(), "\n"].concat(),
        None => [text.trim_end(), "\n\n<!-- ", &provenance(source), " -->\n"].concat(),
    };
    signed.into_bytes()
}
