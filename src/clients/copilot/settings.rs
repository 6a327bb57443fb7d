//! Copilot's settings: its switches, its trust, and `settings` fragments.

use serde_json::{Value, json};

use super::surfaces::{LOCAL_SETTINGS, STATE};
use crate::clients::{Holds, Render, Why, fragment};
use crate::context::Item;
use crate::model::{Entry, Kind, Subject, key_path};
use crate::sources::Fragment;

pub const SERVERS_OFF: &str = "disabledMcpServers";
pub const SKILLS_OFF: &str = "disabledSkills";

fn put(render: &mut Render, entry: Entry) {
    render.offer_or(entry, Some(LOCAL_SETTINGS.target(render.view.project, "")));
}

pub fn switch(render: &mut Render, item: &Item, on: bool) {
    let (target, why) = (render.usual_target(Holds::Settings, ""), Why::switch(item, on));
    let entry = match item.kind {
        Kind::Plugin if !item.key.contains('@') => return,
        Kind::Plugin => render.key(&target, key_path(&["enabledPlugins", &item.key]), json!(on), why),
        Kind::Memory => return render.no_switch(item, "instruction file"),
        Kind::Hook | Kind::Permission => return,
        Kind::Agent => return render.no_switch(item, "agent"),
        _ if on => return render.cannot_undo(item),
        Kind::Server => render.member(&target, key_path(&[SERVERS_OFF]), json!(item.key), why),
        Kind::Skill => render.member(&target, key_path(&[SKILLS_OFF]), json!(item.key), why),
    };
    put(render, entry);
    render.require_trust(item);
}

pub fn trust(render: &mut Render) {
    let (project, why) = (render.view.project, Why { subject: Subject::setting("trustedFolders"), asked_by: None });
    let folder = json!(project.checkout().to_string_lossy());
    render.trust(render.member(&STATE.target(project, ""), key_path(&["trustedFolders"]), folder, why));
}

pub fn add_fragment(render: &mut Render, fragment: &Fragment) {
    let objection = if render.is_global() { has_words } else { objection_in_project };
    for entry in fragment::entries(render, fragment, &render.usual_target(Holds::Settings, ""), objection) {
        put(render, entry);
    }
}

fn has_words(path: &[String], _: &Value) -> Option<(&'static str, &'static str)> {
    let help = match path.first()?.as_str() {
        "mcpServers" => "write `server NAME { … }` instead, with `extra` for other keys",
        SERVERS_OFF => "write `disable server NAME` instead",
        SKILLS_OFF => "write `disable skill NAME` instead",
        "enabledPlugins" => "write `enable plugin NAME` or `disable plugin NAME` instead",
        _ => return None,
    };
    Some((fragment::HAS_WORDS, help))
}

fn objection_in_project(path: &[String], value: &Value) -> Option<(&'static str, &'static str)> {
    let is_dead = ["permissions", "subagents"].contains(&path.first()?.as_str());
    has_words(path, value)
        .or(is_dead.then_some(("is ignored by Copilot in a project's settings", "set it in the global profile")))
}
