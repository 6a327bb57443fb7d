//! Copilot's settings: its switches, its trust, and `settings` fragments.

use serde_json::{Value, json};

use super::surfaces::{LOCAL_SETTINGS, SETTINGS, STATE};
use super::{discover, flaws, launch, stubs, surfaces};
use crate::clients::finder::Finder;
use crate::clients::{Holds, Render, Search, Why, fragment, shape};
use crate::context::Item;
use crate::model::{
    Client, Code, Content, Diagnostic, Enforcement, Entry, Kind, Origin, Slot, Subject, Verb, key_path,
};
use crate::sources::Fragment;

pub const SERVERS_OFF: &str = "disabledMcpServers";
pub const SKILLS_OFF: &str = "disabledSkills";
/// It counts only in the user's settings.
pub const AGENTS_OFF: &[&str] = &["subagents", "disabledSubagents"];
pub const PLUGINS: &str = "enabledPlugins";
const NO_HOOKS: &str = "disableAllHooks";
const ONLY_AT_ROOT: &str = "Copilot reads settings only in the repository's root";

fn put(render: &mut Render, entry: Entry) {
    render.offer_or(entry, Some(LOCAL_SETTINGS.target(render.view.project, "")));
}

fn list(render: &mut Render, keys: &[&str], name: &str, item: &Item) {
    let target = render.usual_target(Holds::Settings, "");
    put(render, render.member(&target, key_path(keys), json!(name), Why::switch(item, false)));
}

fn is_nested(render: &Render) -> bool {
    !render.is_global() && render.view.project.root != render.view.project.checkout()
}

pub fn switch(render: &mut Render, item: &Item, on: bool) {
    if discover::is_for_editor(item.found().and_then(|found| found.absence.as_ref())) {
        if !on {
            render.fall_short(item, Enforcement::None, "VS Code has it, and no switch in a file", "turn it off there");
        }
        return;
    }
    match item.kind {
        Kind::Hook | Kind::Permission => {}
        Kind::Plugin => switch_plugin(render, item, on),
        Kind::Memory => render.no_switch(item, "instruction file"),
        Kind::Server if on && item.is_unopposed() && !render.is_global() => by_flag(render, item, launch::ENABLE),
        _ if on => render.cannot_undo(item),
        Kind::Server => turn_off_server(render, item),
        Kind::Agent if render.is_global() => list(render, AGENTS_OFF, &item.key, item),
        Kind::Agent => turn_off_agent(render, item),
        Kind::Skill => turn_off_skill(render, item),
    }
}

/// Whether Copilot has `item` here, and it takes ctx to keep it from the model.
fn is_exposed(render: &Render, item: &Item) -> bool {
    let is_there = item.foreign().is_some() || render.is_stray(item) || render.is_committed(Verb::Define, item);
    let mut switches = item.found().into_iter().flat_map(|found| found.foreign_switches());
    is_there && !switches.any(|switch| switch.origin == Origin::User)
}

fn by_flag(render: &mut Render, item: &Item, flag: &str) {
    if render.is_personal() {
        render.out.overrides.entry(render.client).or_default().entry(flag).or_insert(json!({}))[&item.key] =
            json!(true);
        let reason = if flag == launch::ENABLE { "the team's settings turn it off" } else { ONLY_AT_ROOT };
        render.fall_short(item, Enforcement::Launcher, reason, "start it with `ctx run copilot`");
    }
}

fn turn_off_server(render: &mut Render, item: &Item) {
    let is_namesake = |other: &Item| other.kind == Kind::Server && other.key == item.key && !other.is_behind_gateway();
    if !item.exists() && item.name.contains(':') {
        // A plugin's server goes by its own name alone, which is known once it is installed.
    } else if item.origin == Origin::Plugin && render.items().any(|other| is_namesake(other) && other.wanted) {
        let reason = "Copilot's switch would turn off the other server of that name too";
        render.fall_short(item, Enforcement::None, reason, "disable the whole plugin, or rename the other server");
    } else if !is_nested(render) {
        list(render, &[SERVERS_OFF], &item.key, item);
        render.require_trust(item);
    } else if is_exposed(render, item) {
        by_flag(render, item, launch::DISABLE);
    }
}

fn turn_off_agent(render: &mut Render, item: &Item) {
    if is_exposed(render, item) && !stubs::hide(render, item) {
        let reason = "only the user's own settings turn off such an agent in Copilot";
        render.fall_short(item, Enforcement::None, reason, "disable it in your global profile");
    }
}

fn turn_off_skill(render: &mut Render, item: &Item) {
    if !is_nested(render) {
        list(render, &[SKILLS_OFF], if item.origin == Origin::Plugin { &item.name } else { &item.key }, item);
    }
    if render.is_global() || !is_exposed(render, item) || stubs::hide(render, item) {
        return;
    }
    let (enforcement, reason) = match is_nested(render) {
        true => (Enforcement::None, ONLY_AT_ROOT),
        false => (Enforcement::Partial, "`copilot -p` ignores a project's list of skills that are off"),
    };
    render.fall_short(item, enforcement, reason, "move it out of .github/skills, or disable it in your global profile");
    render.require_trust(item);
}

fn switch_plugin(render: &mut Render, item: &Item, on: bool) {
    if item.key.contains('@') && !is_nested(render) {
        let target = render.usual_target(Holds::Settings, "");
        put(render, render.key(&target, key_path(&[PLUGINS, &item.key]), json!(on), Why::switch(item, on)));
        render.require_trust(item);
    } else if item.exists() && item.loaded() != on {
        let reason =
            if is_nested(render) { ONLY_AT_ROOT } else { "Copilot's settings switch only a plugin from a marketplace" };
        render.fall_short(item, Enforcement::None, reason, "switch it with `copilot plugin`");
    }
}

/// Copilot follows Claude Code's switches of plugins, so where a rule is for that alone, its own say what holds here.
pub fn keep_plugins(render: &mut Render) {
    let all = &render.view.context.items;
    for item in render.items().filter(|item| item.kind == Kind::Plugin && item.exists() && item.decision().is_none()) {
        let is_switched =
            |other: &Item| other.client == Client::Claude && other.kind == Kind::Plugin && other.key == item.key;
        if all.iter().any(|other| is_switched(other) && other.decision().is_some_and(|it| it.on != item.wanted)) {
            switch_plugin(render, item, item.wanted);
        }
    }
}

/// `copilot -p` starts the servers of a downloaded plugin as the user's settings say, whatever the project's do.
pub fn follow_plugins(render: &mut Render) {
    let downloads = surfaces::folder(&render.view.project.machine).join("installed-plugins");
    for plugin in render.items().filter(|item| item.kind == Kind::Plugin) {
        let Some(found) =
            plugin.found().filter(|it| it.place.as_ref().is_some_and(|it| it.file.starts_with(&downloads)))
        else {
            continue;
        };
        if render.is_global()
            || (plugin.decision().is_none() && found.switches.iter().all(|it| it.origin == Origin::User))
        {
            continue;
        }
        let is_its = |item: &&Item| {
            item.kind == Kind::Server && item.found().is_some_and(|it| it.parent.as_ref() == Some(&plugin.name))
        };
        for server in render.items().filter(is_its) {
            if plugin.is_disabled_by_profile() {
                turn_off_server(render, server);
            } else {
                let reason =
                    "`copilot -p` starts a plugin's servers as your own settings say, and not as the project's do";
                render.fall_short(server, Enforcement::Partial, reason, "switch the plugin in your global profile");
            }
        }
    }
}

pub fn trust(render: &mut Render) {
    let (project, why) = (render.view.project, Why { subject: Subject::setting("trustedFolders"), asked_by: None });
    let folder = json!(project.checkout().to_string_lossy());
    render.trust(render.member(&STATE.target(project, ""), key_path(&["trustedFolders"]), folder, why));
}

pub fn add_fragment(render: &mut Render, fragment: &Fragment) {
    let (project, target) = (render.view.project, render.usual_target(Holds::Settings, ""));
    if fragment.document.source().path.as_ref() == Some(&project.locate(&target)) {
        return;
    }
    render
        .out
        .diagnostics
        .extend(flaws::settings(&fragment.document, SETTINGS.path).into_iter().map(|(_, problem)| problem));
    let objection = if render.is_global() { has_words } else { objection_in_project };
    for entry in fragment::entries(render, fragment, &target, objection) {
        let why = Why { subject: entry.subject.clone(), asked_by: entry.asked_by.clone() };
        if is_nested(render) {
            render.fall_short(&why, Enforcement::None, ONLY_AT_ROOT, "move the fragment to the profile there");
            continue;
        }
        if entry.slot.address.path() == ["deniedUrls"]
            && !render.is_global()
            && !render.out.unmet.iter().any(|it| it.subject == why.subject)
        {
            let reason = "`copilot -p` ignores a project's `deniedUrls`";
            render.fall_short(&why, Enforcement::Partial, reason, "deny them in your global profile too");
        }
        if stops_own_hooks(render, &entry) {
            let note = Diagnostic::note(
                Code::KeptStricter,
                format!("your own hooks stay on in Copilot, despite `{NO_HOOKS}`"),
            );
            render.out.diagnostics.push(note.at(&fragment.span, "would stop them"));
            let slot = Slot { target: LOCAL_SETTINGS.target(project, ""), ..entry.slot };
            render.put(Entry { slot, content: Content::Value(json!(false)), copy_of: None, ..entry });
        } else {
            put(render, entry);
        }
    }
}

/// Whoever has hooks of their own counts on them, without saying so.
fn stops_own_hooks(render: &Render, entry: &Entry) -> bool {
    let is_stop = entry.slot.address.path() == [NO_HOOKS] && entry.content == Content::Value(json!(true));
    if !is_stop || !render.is_personal() || render.is_global() {
        return false;
    }
    let (search, home) = (Search::for_settings(render.view.project), surfaces::folder(&render.view.project.machine));
    let finder = Finder::new(&search, Client::Copilot);
    let own = finder.config(&home.join("settings.json"), Origin::User);
    let has_hooks = own.iter().any(|it| it.entries(&["hooks"]).next().is_some())
        || !finder.files(&home.join("hooks"), ".json").is_empty();
    has_hooks && own.is_none_or(|it| *it.get(&[NO_HOOKS]) != true)
}

fn has_words(path: &[String], _: &Value) -> Option<(&'static str, &'static str)> {
    let help = match path.first()?.as_str() {
        "mcpServers" => "write `server NAME { … }` instead, with `extra` for other keys",
        SERVERS_OFF => "write `disable server NAME` instead",
        SKILLS_OFF => "write `disable skill NAME` instead",
        _ if path == AGENTS_OFF => "write `disable agent NAME` instead",
        PLUGINS => "write `enable plugin NAME` or `disable plugin NAME` instead",
        _ => return None,
    };
    Some((fragment::HAS_WORDS, help))
}

fn objection_in_project(path: &[String], value: &Value) -> Option<(&'static str, &'static str)> {
    let is_dead = !shape::knows(flaws::SETTINGS, path.first()?);
    has_words(path, value)
        .or(is_dead.then_some(("is ignored by Copilot in a project's settings", "set it in the global profile")))
}
