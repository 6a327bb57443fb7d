//! Skills. Namesakes all load.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::Deserialize;
use serde_json::Value;

use super::Session;
use super::plugins::Plugin;
use crate::clients::codex::{flaws, tokens};
use crate::clients::finder::{Listed, members, settle};
use crate::clients::flaw::Flaw;
use crate::files::map_in_parallel;
use crate::model::{Absence, Code, Found, Kind, Origin, Switch};
use crate::sources::SKILL_FILE;

/// What Codex 0.177.4 brings along and lists.
const BUNDLED: [(&str, &str); 4] = [
    ("imagegen", "Makes and edits images"),
    ("openai-docs", "Looks things up in OpenAI's documentation"),
    ("skill-creator", "Writes a skill"),
    ("skill-installer", "Installs a skill"),
];

pub fn find(session: &Session, plugins: &[Plugin]) -> Vec<Found> {
    let own = roots(session).into_iter().map(|(root, origin)| (root, origin, None));
    let of_plugins = plugins
        .iter()
        .flat_map(|it| it.paths("skills", "skills").into_iter().map(move |root| (root, Origin::Plugin, Some(it))));
    let mut candidates = Vec::new();
    for (root, origin, plugin) in own.chain(of_plugins) {
        candidates.extend(files(session, &root).into_iter().map(|file| (file, origin, plugin)));
    }
    let read = map_in_parallel(&candidates, |(file, origin, plugin)| read(session, file, *origin, *plugin));
    let mut skills: Vec<_> = read.into_iter().flatten().collect();
    let mut seen = HashSet::default();
    skills.retain(|skill| skill.absence.is_some() || seen.insert(skill.real_path().map(Path::to_owned)));
    skills.extend(BUNDLED.iter().filter(|_| session.finder.is_personal()).map(|&(name, description)| Found {
        description: description.to_owned(),
        tokens: tokens::skill(name, description),
        ..session.finder.item(Kind::Skill, name, Origin::Builtin)
    }));
    switch(session, &mut skills);
    skills
}

/// Even an untrusted project's skills load.
fn roots(session: &Session) -> Vec<(PathBuf, Origin)> {
    let shared = |folder: &Path| folder.join(".agents").join("skills");
    let user = session.home.as_ref().map(|_| (shared(&session.finder.project.machine.home), Origin::User));
    let project = session.folders.iter().rev().map(|&(folder, origin)| (shared(folder), origin));
    let layers = session.layers.iter().rev().map(|layer| (layer.dir.join("skills"), layer.origin));
    project.chain(layers).chain(user).collect()
}

fn files(session: &Session, root: &Path) -> Vec<Listed> {
    let enters = |it: &Listed| !it.name.starts_with('.') && !session.finder.skips(&it.path.join(SKILL_FILE));
    session.finder.walk(root, &|it, level| {
        if it.is_folder { level <= flaws::SKILL_LEVELS && enters(it) } else { it.name == SKILL_FILE }
    })
}

fn read(session: &Session, listed: &Listed, origin: Origin, plugin: Option<&Plugin>) -> Option<Found> {
    let finder = &session.finder;
    let file = finder.read(&listed.path)?;
    let folder = file.real.parent()?;
    let folder_name = folder.file_name()?.to_str()?;
    let unreadable = || Flaw::new("it is not UTF-8", "save it as UTF-8");
    let read = flaws::skill(&file.text, folder_name).and_then(|it| file.is_utf8.then_some(it).ok_or_else(unreadable));
    let (name, description) = read.map_err(|flaw| finder.reject(Code::InvalidSkill, &file.path, &flaw)).ok()?;
    let why_unlisted = if listed.is_link {
        Some("its SKILL.md is a link")
    } else {
        is_explicit_only(session, folder).then_some("its agents/openai.yaml keeps it off the model's list")
    };
    let mut skill = Found {
        description,
        alias: listed.path.parent()?.file_name()?.to_str().filter(|it| *it != name).map(str::to_owned),
        absence: why_unlisted.map(|why| Absence::Skipped(why.to_owned())),
        ..finder.item_in(&file, Kind::Skill, name, origin)
    };
    if let Some(plugin) = plugin {
        skill = plugin.adopt(skill);
    }
    Some(Found { key: skill.name.clone(), tokens: tokens::skill(&skill.name, &skill.description), ..skill })
}

fn is_explicit_only(session: &Session, folder: &Path) -> bool {
    #[derive(Deserialize)]
    struct Metadata {
        policy: Policy,
    }
    #[derive(Deserialize)]
    struct Policy {
        allow_implicit_invocation: bool,
    }
    let file = session.finder.read(&folder.join("agents").join("openai.yaml"));
    file.is_some_and(|it| {
        serde_saphyr::from_str::<Metadata>(&it.text).is_ok_and(|it| !it.policy.allow_implicit_invocation)
    })
}

/// `[[skills.config]]` counts in the user's configuration alone.
fn switch(session: &Session, skills: &mut [Found]) {
    const LIST: &[&str] = &["skills", "config"];
    let mut rules: Vec<(&Value, Option<PathBuf>, Switch)> = Vec::new();
    for config in session.configs().filter(|config| config.origin == Origin::User) {
        rules.extend(members(config.get(LIST)).iter().map(|rule| {
            let switch = Switch { on: rule["enabled"] != false, reversible: true, ..config.denial(LIST, rule) };
            (&rule["name"], rule["path"].as_str().and_then(|path| resolve(session, path)), switch)
        }));
    }
    for skill in skills {
        let matching = rules
            .iter()
            .filter(|(name, path, _)| **name == skill.key || path.is_some() && path.as_deref() == skill.real_path());
        skill.switches = matching.map(|(.., switch)| switch.clone()).collect();
        skill.switches.extend(session.veto(&["skills", "include_instructions"]));
        if skill.origin == Origin::Builtin {
            skill.switches.extend(session.veto(&["skills", "bundled", "enabled"]));
        }
        settle(skill);
    }
}

fn resolve(session: &Session, path: &str) -> Option<PathBuf> {
    let in_home = path.strip_prefix("~/").map(|rest| session.finder.project.machine.home.join(rest));
    dunce::canonicalize(in_home.unwrap_or(session.home.as_ref()?.dir.join(path))).ok()
}
