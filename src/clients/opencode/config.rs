//! OpenCode's configuration: its switches, and `settings` fragments.

use serde_json::{Value, json};

use super::servers::SHAPE;
use super::surfaces::PERSONAL;
use crate::clients::{Holds, Render, Why, fragment};
use crate::context::Item;
use crate::model::{Entry, Kind, Subject, Target, key_path};
use crate::sources::Fragment;

pub fn file(render: &Render) -> Target {
    render.usual_target(Holds::Settings, "")
}

pub fn put(render: &mut Render, entry: Entry) {
    render.offer_or(entry, Some(PERSONAL.target(render.view.project, "")));
}

pub fn set(render: &mut Render, path: &[&str], value: Value, why: Why) {
    put(render, render.key(&file(render), key_path(path), value, why));
}

pub fn switch(render: &mut Render, item: &Item, on: bool) {
    let why = Why::switch(item, on);
    match item.kind {
        Kind::Server if render.switch_kept_table(item, &file(render), on) => {}
        Kind::Server => set(render, &[SHAPE.key(), &item.key, "enabled"], json!(on), why),
        Kind::Agent => set(render, &["agent", &item.key, "disable"], json!(!on), why),
        Kind::Skill if item.is_command() => render.no_switch(item, "command"),
        Kind::Skill => set(render, &["permission", "skill", &item.key], json!(if on { "allow" } else { "deny" }), why),
        Kind::Memory => render.no_switch(item, "instruction file"),
        Kind::Hook | Kind::Permission => {}
        Kind::Plugin => render.no_switch(item, "plugin"),
    }
}

pub fn add_fragment(render: &mut Render, fragment: &Fragment) {
    for entry in fragment::entries(render, fragment, &file(render), objection) {
        put(render, entry);
    }
}

fn objection(path: &[String], _: &Value) -> Option<(&'static str, &'static str)> {
    let help = match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["permissions", ..] => return Some(("stops OpenCode from starting", "write `permission`")),
        ["mcp" | "mcpServers", ..] => "write `server NAME { … }` instead, with `extra` for other keys",
        ["agent", _, "disable"] => "write `disable agent NAME` instead",
        ["instructions"] => "write `memory PATH` instead",
        _ => return None,
    };
    Some((fragment::HAS_WORDS, help))
}

/// OpenCode edits a file that names no schema, so each that ctx starts gets one.
pub fn name_schema(render: &mut Render) {
    let project = render.view.project;
    for target in [file(render), PERSONAL.target(project, "")] {
        let why = Why { subject: Subject::setting("$schema"), asked_by: None };
        let entry = render.key(&target, key_path(&["$schema"]), json!("https://opencode.ai/config.json"), why);
        let is_ours = || (render.view.is_recorded)(&entry.slot) || !project.locate(&target).exists();
        if render.out.entries.keys().any(|slot| slot.target == target) && is_ours() {
            render.out.entries.shift_insert(0, entry.slot.clone(), entry);
        }
    }
}
