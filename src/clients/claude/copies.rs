//! The copies through which Claude Code gets memory, agents, skills and commands.

use serde_json::json;

use super::Home;
use crate::clients::Render;
use crate::clients::generated::{always_loaded, file_stem, in_folder, provenance};
use crate::context::Item;
use crate::document::markdown::Markdown;
use crate::files::{Project, join, relative, slashed};
use crate::model::{Enforcement, Inventory, Kind, Origin, Target};
use crate::sources::{Body, Definition, File, MEMORY_COPIES};

const MEMORY: &str = "rules/ctx/";
/// Stands for `../` in the path of a copy.
const UP: &str = "_up/";

/// A file below `.claude/`, or below the user's own folder for the global profile.
pub fn target(project: &Project, path: &str) -> Target {
    in_folder(project, ".claude/", || Home::of(&project.machine).dir, path)
}

pub fn memory_copy(project: &Project, name: &str) -> Target {
    let name = name.replace("../", UP);
    // Claude Code loads no other ending.
    target(project, &format!("{MEMORY}{name}{}", if name.ends_with(".md") { "" } else { ".md" }))
}

/// Calls each copy of a memory file what its source is called.
pub fn name_after_sources(project: &Project, inventory: &mut Inventory) {
    for found in inventory.items.iter_mut().filter(|found| found.kind == Kind::Memory) {
        let Some((_, copy)) = found.name.split_once(&format!("/{MEMORY}")) else { continue };
        let name = copy.replace(UP, "../");
        found.name = match found.key.split_once(MEMORY_COPIES).filter(|_| found.origin == Origin::Parent) {
            Some((outer, _)) => relative(&slashed(&project.root), &join(outer, &name)),
            None => name,
        };
    }
}

pub fn define(render: &mut Render, item: &Item, definition: &Definition) {
    let (project, file) = (render.setting.project, &definition.file);
    match &definition.body {
        Body::Agent(agent) => {
            let path = format!("agents/{}.md", file_stem(&item.name));
            render.copy(item, target(project, &path), file, || signed(&agent.text, &agent.markdown, file));
        }
        Body::Command { path, text, markdown } => {
            render.copy(item, target(project, &format!("commands/{path}")), file, || signed(text, markdown, file));
        }
        Body::Skill(skill) => {
            for (path, file) in &skill.files {
                render.copy(item, target(project, &format!("skills/{}/{path}", item.name)), file, || {
                    file.blob.bytes.clone()
                });
            }
        }
        Body::NativeAgent { instructions, is_sandboxed, .. } => {
            let limits = if *is_sandboxed { "disallowedTools: Edit, Write, NotebookEdit\n" } else { "" };
            let (name, description) = (json!(item.name), json!(definition.description));
            let text =
                format!("---\nname: {name}\ndescription: {description}\n{limits}---\n\n{}\n", instructions.trim());
            let path = format!("agents/{}.md", file_stem(&item.name));
            render.copy(item, target(project, &path), file, || signed(&text, &Markdown::parse(&text), file));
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
        let (front, text) = if when.is_empty() {
            (String::new(), memory.inlined(&mut loaded, diagnostics))
        } else {
            let paths: String = when.iter().map(|glob| format!("  - {}\n", json!(glob))).collect();
            (format!("---\npaths:\n{paths}---\n"), memory.inlined(&mut loaded.clone(), diagnostics))
        };
        let copy = || [&front, "<!-- ", &provenance(file), " -->\n\n", &text, "\n"].concat().into_bytes();
        render.copy(item, memory_copy(render.setting.project, &item.name), file, copy);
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
