//! Claude Code's settings files: its switches, and `settings` fragments.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Home, copies, protections, validity};
use crate::clients::{Render, Why, fragment};
use crate::context::Item;
use crate::document::Document;
use crate::files::{Project, slashed};
use crate::model::{
    Code, Content, Diagnostic, Enforcement, Entry, Found, KeyPath, Kind, Origin, Slot, Subject, Target, Verb, key_path,
};
use crate::presets::Layer;
use crate::sources::Fragment;

pub const SHARED: &str = ".claude/settings.json";
pub const LOCAL: &str = ".claude/settings.local.json";
pub const DENY: &[&str] = &["permissions", "deny"];
const ASK: &[&str] = &["permissions", "ask"];
pub const EXCLUDES: &[&str] = &["claudeMdExcludes"];

/// The file for a person's settings. Unlike the committed one, it is also read from a subfolder or a worktree.
pub fn personal_file(project: &Project) -> Target {
    if project.global {
        Target::User(Home::of(&project.machine).dir.join("settings.json"))
    } else {
        Target::Repository(LOCAL.into())
    }
}

/// The same, for what must not reach the project around a nested one.
pub fn own_personal_file(project: &Project) -> Target {
    if project.folder().is_empty() { personal_file(project) } else { Target::Project(LOCAL.into()) }
}

/// The team's settings, or the user's for the global profile.
pub fn usual_file(render: &Render) -> Target {
    if render.is_global() { personal_file(render.view.project) } else { Target::Project(SHARED.into()) }
}

fn file(render: &Render) -> Target {
    if render.is_personal() { personal_file(render.view.project) } else { Target::Project(SHARED.into()) }
}

pub fn add_member(render: &mut Render, path: &[&str], value: Value, why: Why) {
    render.offer(render.member(&file(render), key_path(path), value, why));
}

fn set_key(render: &mut Render, path: &[&str], value: Value, why: Why) {
    render.offer(render.key(&file(render), key_path(path), value, why));
}

pub fn turn_off(render: &mut Render, item: &Item) {
    let (project, start) = (render.view.project, render.out.entries.len());
    write_off_switch(render, item);
    let is_outer = |found: &&Found| {
        found.origin == Origin::Parent && found.place.as_ref().is_some_and(|it| it.file.starts_with(project.checkout()))
    };
    // In the settings that the whole repository shares, it would take the item from the outer project too.
    if render.is_personal()
        && project.repository.is_some()
        && render.namesakes(item.kind, &item.name).iter().any(is_outer)
    {
        for (slot, entry) in render.out.entries.split_off(start) {
            render.put(Entry { slot: Slot { target: Target::Project(LOCAL.into()), ..slot }, ..entry });
        }
        let reason = "an outer project's item stays on when Claude Code starts in a subfolder of this one";
        render.fall_short(item, Enforcement::Partial, reason, "start it in this project's own folder");
    }
}

/// Every worktree reads the main checkout's local settings, so a linked one keeps its `profile` block in its own.
pub fn keep_mode_in_worktree(render: &mut Render) {
    let project = render.view.project;
    if project.checkout() == project.main_checkout() {
        return;
    }
    let is_shared = |entry: &&Entry| entry.slot.target == personal_file(project) && render.is_of_mode(entry);
    let (shared, mut subjects) = (Vec::from_iter(render.out.entries.values().filter(is_shared).cloned()), Vec::new());
    for entry in shared {
        render.out.entries.shift_remove(&entry.slot);
        subjects.push(Why { subject: entry.subject.clone(), asked_by: None });
        render.put(Entry { slot: Slot { target: Target::Project(LOCAL.into()), ..entry.slot }, ..entry });
    }
    let reason = "Claude Code reads a worktree's own settings only when it starts in the project's folder";
    let remedy = "start it there, or with `ctx run claude`";
    for why in subjects.iter().filter(|why| why.subject.verb != Verb::Approve) {
        match render.items().find(|item| Some(item.kind) == why.subject.kind && item.name == why.subject.name) {
            Some(item) => render.fall_short(item, Enforcement::Partial, reason, remedy),
            None => render.fall_short(why, Enforcement::Partial, reason, remedy),
        }
    }
}

fn write_off_switch(render: &mut Render, item: &Item) {
    let why = Why::switch(item, false);
    // A rule may name a plugin's item that only teammates have.
    let of_plugin = item.origin == Origin::Plugin || (!item.exists() && item.name.contains(':'));
    match item.kind {
        Kind::Server => {
            let prefix = if of_plugin && !item.key.starts_with("plugin:") { "plugin:" } else { "" };
            add_member(
                render,
                &["deniedMcpServers"],
                json!({ "serverName": format!("{prefix}{}", item.key) }),
                why.clone(),
            );
            let in_mcp_json =
                item.foreign().is_some_and(|found| matches!(found.origin, Origin::Project | Origin::Parent));
            if in_mcp_json
                || render.is_stray(item)
                || render.is_committed(Verb::Define, item)
                || (render.keeps_table(item) && !render.is_personal())
            {
                // Or else Claude Code asks whether to start the server that it has been denied.
                add_member(render, &["disabledMcpjsonServers"], json!(item.key), why);
            }
        }
        Kind::Agent => add_member(render, DENY, json!(format!("Agent({})", escaped(&item.key))), why),
        Kind::Skill if of_plugin => {
            add_member(render, DENY, json!(format!("Skill({})", escaped(&item.key))), why);
            let reason = "Claude Code refuses to run a plugin's skill, but goes on listing it";
            render.fall_short(item, Enforcement::Partial, reason, "disable the whole plugin to save its tokens");
        }
        Kind::Skill => {
            set_key(render, &["skillOverrides", &item.key], json!("off"), why);
            let denies_tool = |it: &Arc<Fragment>| {
                it.document.value()["permissions"]["deny"].as_array().is_some_and(|it| it.contains(&json!("Workflow")))
            };
            if item.key == "workflow-authoring" && !render.view.context.fragments.iter().any(denies_tool) {
                let reason = "Claude Code then sends this skill's whole text, about 4k tokens, with its Workflow tool";
                render.fall_short(
                    item,
                    Enforcement::Partial,
                    reason,
                    "enable it, or deny `Workflow` in a settings fragment",
                );
            }
        }
        Kind::Plugin => switch_plugin(render, item, false),
        Kind::Memory => exclude(render, item, why),
        Kind::Hook | Kind::Permission => {}
    }
}

pub fn turn_on(render: &mut Render, item: &Item) {
    match item.kind {
        Kind::Plugin => switch_plugin(render, item, true),
        Kind::Skill if item.origin != Origin::Plugin => {
            set_key(render, &["skillOverrides", &item.key], json!("on"), Why::switch(item, true));
        }
        Kind::Memory if item.key == AUTO_MEMORY => {
            set_key(render, &["autoMemoryEnabled"], json!(true), Why::switch(item, true))
        }
        _ => {
            let reason = format!("{SHARED} denies it for everyone, and Claude Code lets no other file undo that");
            render.fall_short(item, Enforcement::None, reason, "add `optional=#true` to the `disable` in ctx.kdl");
        }
    }
}

const AUTO_MEMORY: &str = "auto-memory";

fn switch_plugin(render: &mut Render, item: &Item, on: bool) {
    // Without its marketplace the name switches nothing. The personal world finds the whole name.
    if item.key.contains('@') {
        set_key(render, &["enabledPlugins", &item.key], json!(on), Why::switch(item, on));
    }
    if item.found().into_iter().flat_map(Found::foreign_switches).any(|it| it.origin == Origin::Managed && it.on != on)
    {
        render.fall_short(item, Enforcement::None, "managed settings decide this", "ask your administrator");
    }
}

fn exclude(render: &mut Render, item: &Item, why: Why) {
    if item.key == AUTO_MEMORY {
        return set_key(render, &["autoMemoryEnabled"], json!(false), why);
    }
    if item.origin == Origin::Managed {
        return render.fall_short(
            item,
            Enforcement::None,
            "managed memory cannot be excluded",
            "ask your administrator",
        );
    }
    let project = render.view.project;
    let path = match item.foreign() {
        Some(found) => Path::new(&found.key).to_owned(),
        None => project.locate(&copies::memory_copy(render, &item.name)),
    };
    // An exclude is absolute, so each worktree needs its own, unless it belongs to this one's mode.
    let is_in_block = |it: &Item| it.decision().map(|it| matches!(it.layer, Layer::Block { .. }));
    // A file that no rule names is off because it would stand in for one that is.
    let off = || render.items().filter(|it| it.kind == Kind::Memory && !it.wanted);
    let is_of_mode = is_in_block(item).unwrap_or_else(|| off().any(|it| is_in_block(it) == Some(true)));
    let paths = match (&project.repository, path.strip_prefix(project.checkout())) {
        (Some(repository), Ok(inner)) if !is_of_mode => {
            repository.checkouts().iter().map(|checkout| checkout.join(inner)).collect()
        }
        _ => vec![path],
    };
    for path in paths.iter().map(|path| slashed(path)) {
        // A worktree inside the main checkout loads that one's file too, as an item of its own.
        if path == item.key || !render.items().any(|other| other.wanted && other.key == path) {
            add_member(render, EXCLUDES, json!(path), why.clone());
        }
    }
}

/// A name inside a permission rule's parentheses.
pub fn escaped(name: &str) -> String {
    name.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)")
}

pub fn add_fragment(render: &mut Render, fragment: &Fragment) {
    let (shared, personal) = (Target::Project(SHARED.into()), personal_file(render.view.project));
    if fragment.document.source().path.as_ref() == Some(&render.view.project.locate(&shared)) {
        return;
    }
    render.out.diagnostics.extend(faults(&fragment.document, SHARED).into_iter().map(|(_, problem)| problem));
    for entry in fragment::entries(render, fragment, &shared, objection) {
        let taken = !render.is_global() && render.offer(entry.clone()).is_none();
        if !render.is_personal() {
            continue;
        }
        let own = (!render.is_global()).then(|| protections::stricter_own(render, &entry)).flatten();
        let is_teams = !render.is_global() && !fragment.document.source().is_private();
        if let (Some(file), Content::Value(server)) =
            (is_teams.then(|| protections::widened_list(render, &entry)).flatten(), &entry.content)
        {
            let note = Diagnostic::note(
                Code::KeptStricter,
                format!("what `allowedMcpServers` in {file} lacks is denied for you"),
            );
            let note =
                note.at(&fragment.span, "would widen that list").with_help("add the same entries there to allow them");
            render.out.diagnostics.push(note);
            let why = Why { subject: Subject::setting("deniedMcpServers"), asked_by: entry.asked_by.clone() };
            render.put(render.member(&personal, key_path(&["deniedMcpServers"]), server.clone(), why));
        }
        // What denies or asks is repeated like any off switch, so that it holds from a subfolder.
        let is_repeated = !taken || [DENY, ASK].iter().any(|list| entry.slot.address.path() == *list);
        let entry = Entry { slot: Slot { target: personal.clone(), ..entry.slot }, ..entry };
        if let Some(own) = own {
            let note = Diagnostic::note(
                Code::KeptStricter,
                format!("your own `{}` is stricter, and stays", entry.subject.name),
            );
            render.out.diagnostics.push(note.at(&fragment.span, "would loosen it"));
            render.put(Entry { content: Content::Value(own), copy_of: None, ..entry });
        } else if is_repeated {
            render.put(entry);
        }
    }
}

/// What in `document` would make Claude Code discard the settings file called `file`.
pub fn faults(document: &Document, file: &str) -> Vec<(KeyPath, Diagnostic)> {
    let describe = |(path, help): (KeyPath, String)| {
        let problem = Diagnostic::error(Code::SettingsIgnored, validity::message(file, &path)).with_help(help);
        let problem = problem.at(document.span(&path).as_ref(), "not a valid value");
        (path, problem)
    };
    validity::faults(document.value()).into_iter().map(describe).collect()
}

fn objection(path: &[String], value: &Value) -> Option<(&'static str, &'static str)> {
    use fragment::HAS_WORDS;
    let denies = |tool: &str| path == DENY && value.as_str().is_some_and(|rule| rule.starts_with(tool));
    match path.first()?.as_str() {
        _ if value.is_null() => Some(("is null, for which Claude Code discards the whole file", "remove the key")),
        _ if path == DENY && !value.is_string() => {
            Some(("holds something that is not a rule", "write a rule as a string"))
        }
        _ if denies("Agent(") || denies("Task(") => Some((HAS_WORDS, "write `disable agent NAME` instead")),
        _ if denies("Skill(") => Some((HAS_WORDS, "write `disable skill NAME` instead")),
        "mcpServers" => Some(("is not read from a settings file", "write `server NAME { … }` instead")),
        "deniedMcpServers" | "disabledMcpjsonServers" => Some((HAS_WORDS, "write `disable server NAME` instead")),
        "enabledMcpjsonServers" => Some(("is each person's own choice", "approve servers with `ctx apply --approve`")),
        "skillOverrides" => Some((HAS_WORDS, "write `disable skill NAME` instead")),
        "claudeMdExcludes" => Some((HAS_WORDS, "write `disable memory PATH` instead")),
        "enabledPlugins" => Some((HAS_WORDS, "write `enable plugin NAME` or `disable plugin NAME` instead")),
        _ => None,
    }
}
