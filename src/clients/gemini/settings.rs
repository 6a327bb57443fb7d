//! Gemini CLI's settings: its switches, its trust, and `settings` fragments. It has no personal layer for a project.

use serde_json::{Value, json};

use super::surfaces::{EXTENSION_SWITCHES, SETTINGS, TRUST};
use crate::clients::{Holds, Render, Why, fragment};
use crate::context::Item;
use crate::files::slashed;
use crate::model::{Enforcement, Entry, Kind, Subject, Target, key_path};
use crate::sources::Fragment;

pub const MEMORY_LIST: &[&str] = &["context", "fileName"];
pub const SERVERS_OFF: &[&str] = &["mcp", "excluded"];
pub const SKILLS_OFF: &[&str] = &["skills", "disabled"];

pub fn file(render: &Render) -> Target {
    render.usual_target(Holds::Settings, "")
}

pub fn set(render: &mut Render, entry: Entry, item: Option<&Item>) {
    let reason = "Gemini CLI has no settings for one person in one project";
    let remedy = format!("put it into your global profile, or have the team add `untracked {:?}`", SETTINGS.path);
    match (render.offer(entry), item) {
        (Some(_), Some(item)) => render.fall_short(item, Enforcement::None, reason, remedy),
        (Some(Entry { subject, asked_by, .. }), None) => {
            render.fall_short(&Why { subject, asked_by }, Enforcement::None, reason, remedy)
        }
        (None, item) => item.into_iter().for_each(|item| render.require_trust(item)),
    }
}

pub fn switch(render: &mut Render, item: &Item, on: bool) {
    let (target, why) = (file(render), Why::switch(item, on));
    let entry = match item.kind {
        Kind::Agent => render.key(&target, key_path(&["agents", "overrides", &item.key, "enabled"]), json!(on), why),
        Kind::Plugin => return switch_extension(render, item, on, why),
        Kind::Memory => return render.no_switch(item, "instruction file"),
        Kind::Hook | Kind::Permission => return,
        Kind::Skill if item.is_command() => return render.no_switch(item, "command"),
        _ if on => return render.cannot_undo(item),
        Kind::Server => render.member(&target, key_path(SERVERS_OFF), json!(item.key), why),
        Kind::Skill => render.member(&target, key_path(SKILLS_OFF), json!(item.key), why),
    };
    set(render, entry, Some(item));
}

/// Only a file in the user's home can, by the folders in which it starts.
fn switch_extension(render: &mut Render, item: &Item, on: bool, why: Why) {
    let project = render.view.project;
    let folder = if project.global { String::new() } else { slashed(&project.root) };
    let rule = json!(format!("{}{folder}/*", if on { "" } else { "!" }));
    if render.is_personal() && item.exists() {
        render.put(render.member(
            &EXTENSION_SWITCHES.target(project, ""),
            key_path(&[&item.key, "overrides"]),
            rule,
            why,
        ));
    }
}

pub fn trust(render: &mut Render) {
    let (project, why) = (render.view.project, Why { subject: Subject::setting("trust"), asked_by: None });
    let path = key_path(&[&project.checkout().to_string_lossy()]);
    render.trust(render.key(&TRUST.target(project, ""), path, json!("TRUST_FOLDER"), why));
}

pub fn add_fragment(render: &mut Render, fragment: &Fragment) {
    for entry in fragment::entries(render, fragment, &file(render), objection) {
        set(render, entry, None);
    }
}

fn objection(path: &[String], _: &Value) -> Option<(&'static str, &'static str)> {
    let help = match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["mcpServers", ..] => "write `server NAME { … }` instead, with `extra` for other keys",
        ["mcp", "excluded"] => "write `disable server NAME` instead",
        ["skills", "disabled"] => "write `disable skill NAME` instead",
        ["agents", "overrides", _, "enabled"] => "write `disable agent NAME` instead",
        ["context", "fileName"] => "write `memory PATH` instead",
        _ => return None,
    };
    Some((fragment::HAS_WORDS, help))
}
