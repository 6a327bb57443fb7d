//! What Gemini CLI loads when it starts in the project's root.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde_json::Value;

use super::settings::{MEMORY_LIST, SERVERS_OFF, SKILLS_OFF};
use super::{approvals, servers, surfaces};
use crate::clients::Search;
use crate::clients::common::finding::{
    Builtins, Folder, first_of_each_name, needs_name_and_description, settled, unless_trusted,
};
use crate::clients::finder::{Config, Finder, Text, members, strings};
use crate::clients::flaw::Flaw;
use crate::document::markdown::Markdown;
use crate::files::slashed;
use crate::model::restrictions::{Ban, Identity, Restrictions};
use crate::model::{Absence, Client, Code, Digest, Found, Inventory, Kind, Origin, Switch};

const AGENTS: &Builtins = &[
    ("cli_help", "Answers questions about Gemini CLI", 200),
    ("codebase_investigator", "Analyses the code", 520),
    ("generalist", "Takes any task", 420),
];
const SKILLS: &Builtins =
    &[("skill-creator", "Writes a skill", 450), ("antigravity-support", "Helps with Antigravity", 400)];
const AGENT_KEYS: &str =
    "name description tools model kind display_name mcp_servers temperature max_turns timeout_mins";

struct Session<'a> {
    finder: Finder<'a>,
    /// `~/.gemini`
    folder: PathBuf,
    /// From the weakest to the strongest. Those of an untrusted project are among them.
    settings: Vec<Config>,
    is_trusted: bool,
}

struct Extension {
    item: Found,
    root: PathBuf,
    manifest: Config,
}

pub fn discover(search: &Search) -> Inventory {
    let session = Session::start(search);
    let extensions = session.extensions();
    let items = search.kinds.iter().flat_map(|kind| match kind {
        Kind::Server => session.servers(&extensions),
        Kind::Memory => session.memory(&extensions),
        Kind::Agent => session.agents(&extensions),
        Kind::Skill => [session.skills(&extensions), session.commands()].concat(),
        Kind::Hook => super::hooks::find(&session.finder, session.configs()),
        Kind::Permission => Vec::new(),
        Kind::Plugin => extensions.iter().map(|extension| extension.item.clone()).collect(),
    });
    let (items, restrictions) = (items.collect(), session.restrictions());
    Inventory { is_distrustful: !session.is_trusted, restrictions, ..session.finder.finish(items) }
}

impl<'a> Session<'a> {
    fn start(search: &'a Search) -> Self {
        let (finder, project) = (Finder::new(search, Client::Gemini), search.project);
        let folder = surfaces::folder(&project.machine);
        let own = (!project.global).then(|| (project.root.join(surfaces::SETTINGS.path), Origin::Project));
        let files = finder.of_user(folder.join("settings.json")).into_iter().chain(own);
        let settings: Vec<_> = files.filter_map(|(path, origin)| finder.config(&path, origin)).collect();
        // The shared world describes a teammate who has said yes.
        let is_trusted = !finder.is_personal() || project.global || is_trusted(&finder, &settings);
        Self { finder, folder, settings, is_trusted }
    }

    fn configs(&self) -> impl DoubleEndedIterator<Item = &Config> {
        self.settings.iter().filter(|it| self.is_trusted || it.origin != Origin::Project)
    }

    fn denials(&self, list: &[&str], item: &Found) -> Vec<Switch> {
        self.configs().flat_map(|config| config.denials(list, |name| *name == item.key)).collect()
    }

    /// The project's folder of this name, and then the user's.
    fn folders(&self, name: &str) -> Vec<Folder> {
        let project = self.finder.project;
        let own = (!project.global).then(|| (project.root.join(".gemini").join(name), Origin::Project));
        own.into_iter().chain(self.finder.of_user(self.folder.join(name))).collect()
    }

    fn restrictions(&self) -> Restrictions {
        let ban = |config: &Config, name: &Value| {
            Some(Ban::of(config.denial(SERVERS_OFF, name), Identity::named(name.as_str()?)))
        };
        let bans =
            self.configs().flat_map(|it| members(it.get(SERVERS_OFF)).iter().filter_map(move |name| ban(it, name)));
        Restrictions { bans: bans.collect(), tools: Vec::new() }
    }

    fn extensions(&self) -> Vec<Extension> {
        let finder = &self.finder;
        let Some((folder, _)) = finder.of_user(self.folder.join("extensions")) else { return Vec::new() };
        let switches = finder.config(&folder.join("extension-enablement.json"), Origin::User);
        let here = slashed(&finder.project.root) + "/";
        let open = |root: PathBuf| {
            let file = finder.read(&root.join("gemini-extension.json"))?;
            let item = finder.item_in(&file, Kind::Plugin, "", Origin::User);
            let manifest = finder.parse_config(file, Origin::Plugin)?;
            let name = manifest.get(&["name"]).as_str()?.to_owned();
            let keys = [name.as_str(), "overrides"];
            let switch = |config: &Config, rule: &Value| {
                let (on, pattern) = rule.as_str().map(|it| (!it.starts_with('!'), it.trim_start_matches('!')))?;
                let covers = pattern.strip_suffix('*').map_or(here == pattern, |start| here.starts_with(start));
                covers.then(|| Switch { on, reversible: true, ..config.denial(&keys, rule) })
            };
            let switches = switches
                .iter()
                .flat_map(|it| members(it.get(&keys)).iter().filter_map(move |rule| switch(it, rule)))
                .collect();
            let description = manifest.get(&["description"]).as_str().unwrap_or_default().to_owned();
            let item = settled(vec![Found { key: name.clone(), name, description, switches, ..item }], |_| Vec::new())
                .pop()?;
            Some(Extension { item, root, manifest })
        };
        finder.list(&folder).into_iter().filter(|entry| entry.is_folder).filter_map(|entry| open(entry.path)).collect()
    }

    fn servers(&self, extensions: &[Extension]) -> Vec<Found> {
        let of = |config: &Config| self.finder.servers(config, servers::SHAPE.key(), servers::is_server);
        let own = unless_trusted(self.settings.iter().rev().flat_map(of).collect(), self.is_trusted);
        let all = own.into_iter().chain(from_each(extensions, |it| of(&it.manifest)));
        settled(first_of_each_name(all.collect()), |server| self.denials(SERVERS_OFF, server))
    }

    fn memory(&self, extensions: &[Extension]) -> Vec<Found> {
        let (finder, mut seen) = (&self.finder, HashSet::default());
        let listed = self.configs().rev().map(|config| config.get(MEMORY_LIST)).find(|names| !names.is_null());
        let names: Vec<_> = listed.into_iter().flat_map(strings).chain([surfaces::SPEC.instructions]).collect();
        let of_user = names.iter().filter_map(|name| finder.of_user(self.folder.join(name)));
        let mut items = Vec::new();
        for (path, origin) in of_user.chain(finder.below_each(&names).into_iter().rev()) {
            let edge = if origin == Origin::User { &self.folder } else { finder.project.checkout() };
            items.extend(
                finder
                    .read(&path)
                    .into_iter()
                    .flat_map(|file| finder.memory_with_imports(&file, origin, edge, &mut seen)),
            );
        }
        let of_extension = |it: &Extension| {
            let names: Vec<_> = strings(it.manifest.get(&["contextFileName"])).collect();
            let names = if names.is_empty() { vec![surfaces::SPEC.instructions] } else { names };
            names
                .iter()
                .filter_map(|name| Some(finder.memory(&finder.read(&it.root.join(name))?, Origin::Plugin)))
                .collect()
        };
        settled([unless_trusted(items, self.is_trusted), from_each(extensions, of_extension)].concat(), |_| Vec::new())
    }

    fn agents(&self, extensions: &[Extension]) -> Vec<Found> {
        let finder = &self.finder;
        let approved = finder.is_personal().then(|| {
            finder.config(&finder.project.locate(&surfaces::APPROVALS.target(finder.project, "")), Origin::User)
        });
        let is_approved = |file: &Text, name: &str| {
            let keys = approvals::keys(finder.project, name);
            let has = |it: &Config| *it.get(&[&keys[0], &keys[1]]) == Digest::full(file.text.as_bytes());
            approved.as_ref().is_none_or(|config| config.as_ref().is_some_and(has))
        };
        let read = |file: &Text, path: &str, origin| {
            let front = Markdown::parse(&file.text);
            let name = (!path.contains('/'))
                .then(|| judge_agent(&front))?
                .map_err(|flaw| finder.reject(Code::InvalidAgent, &file.path, &flaw));
            let agent = finder.described(file, Kind::Agent, name.ok()?, front.text("description"), origin);
            let absence = (origin == Origin::Project && !is_approved(file, &agent.key)).then_some(Absence::Unapproved);
            Some(Found { absence, ..agent })
        };
        let own = unless_trusted(finder.each_file(&self.folders("agents"), ".md", read), self.is_trusted);
        let of_extensions =
            from_each(extensions, |it| finder.each_file(&[(it.root.join("agents"), Origin::Plugin)], ".md", read));
        let all = first_of_each_name([own, of_extensions, finder.builtins(Kind::Agent, AGENTS)].concat());
        settled(all, |agent| {
            self.configs().filter_map(|it| it.flag(&["agents", "overrides", &agent.key, "enabled"])).collect()
        })
    }

    fn skills(&self, extensions: &[Extension]) -> Vec<Found> {
        let (finder, project) = (&self.finder, self.finder.project);
        let shared = |(folder, origin): Folder| {
            let base = if origin == Origin::User { surfaces::home(&project.machine) } else { project.root.clone() };
            [(base.join(".agents/skills"), origin), (folder, origin)]
        };
        let find = |folders: &[Folder]| finder.skills(folders, 1, needs_name_and_description);
        let own =
            unless_trusted(find(&Vec::from_iter(self.folders("skills").into_iter().flat_map(shared))), self.is_trusted);
        let of_extensions = from_each(extensions, |it| find(&[(it.root.join("skills"), Origin::Plugin)]));
        let all = first_of_each_name([own, of_extensions, finder.builtins(Kind::Skill, SKILLS)].concat());
        settled(all, |skill| self.denials(SKILLS_OFF, skill))
    }

    fn commands(&self) -> Vec<Found> {
        let read = |file: &Text, path: &str, origin| {
            let description = self.finder.config(&file.path, origin)?.get(&["description"]).as_str().map(str::to_owned);
            Some(self.finder.command(file, path, description, origin))
        };
        settled(
            unless_trusted(self.finder.each_file(&self.folders("commands"), ".toml", read), self.is_trusted),
            |_| Vec::new(),
        )
    }
}

fn from_each(extensions: &[Extension], find: impl Fn(&Extension) -> Vec<Found>) -> Vec<Found> {
    extensions
        .iter()
        .flat_map(|extension| find(extension).into_iter().map(|item| item.in_plugin(&extension.item)))
        .collect()
}

/// The nearest folder that the user has decided on counts.
fn is_trusted(finder: &Finder, settings: &[Config]) -> bool {
    let project = finder.project;
    let is_unchecked = settings
        .iter()
        .any(|it| it.origin == Origin::User && *it.get(&["security", "folderTrust", "enabled"]) == false);
    let file = finder.config(&project.locate(&surfaces::TRUST.target(project, "")), Origin::User);
    let reach = |(path, level): (&String, &Value)| {
        let folder = if level == "TRUST_PARENT" { Path::new(path).parent()? } else { Path::new(path) };
        project.root.starts_with(folder).then(|| (path.len(), level != "DO_NOT_TRUST"))
    };
    is_unchecked
        || project.machine.variable("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|it| it == "true")
        || file.iter().flat_map(|it| it.entries(&[])).filter_map(reach).max().is_some_and(|(_, is_trusted)| is_trusted)
}

/// The agent's name.
fn judge_agent(front: &Markdown) -> Result<String, Flaw> {
    let is_slug =
        |name: &String| name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(c));
    let is_tool = |name: &Value| name.as_str().is_some_and(|it| !it.starts_with(char::is_uppercase));
    let unknown = front.fields.keys().find(|key| !AGENT_KEYS.split(' ').any(|known| known == *key));
    let tools = front.fields.get("tools").filter(|tools| tools.as_array().is_none_or(|it| !it.iter().all(is_tool)));
    match (front.text("name").filter(is_slug), unknown) {
        (None, _) => Err(Flaw::new("its name is not a slug in lower case", "add or change `name:`")),
        _ if front.text("description").is_none() => {
            Err(Flaw::new("it has no description", "add `description:` to its front matter"))
        }
        (_, Some(key)) => {
            Err(Flaw::new(format!("it has `{key}`, which Gemini CLI does not take"), format!("remove `{key}`")))
        }
        _ if tools.is_some() => {
            Err(Flaw::new("its `tools` are not a list of Gemini CLI's own", "write a list such as `[read_file]`"))
        }
        (Some(name), None) => Ok(name),
    }
}
