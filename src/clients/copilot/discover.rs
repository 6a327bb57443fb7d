//! What Copilot's CLI loads when it starts in the project's root.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde_json::Value;

use super::copies::{MEMORY_ENDING, judge_skill};
use super::settings::{SERVERS_OFF, SKILLS_OFF};
use super::{servers, surfaces};
use crate::clients::Search;
use crate::clients::claude::SERVER_SHAPE;
use crate::clients::common::finding::{Builtins, Folder, first_of_each_name, settled, unless_trusted};
use crate::clients::finder::{Config, Finder, Text, members, strings};
use crate::document::markdown::Markdown;
use crate::model::restrictions::{Ban, Identity, Restrictions};
use crate::model::{Absence, Client, Found, Inventory, Kind, Origin, Switch};

const AGENTS: &Builtins = &[
    ("explore", "Searches many files", 300),
    ("task", "Runs commands", 300),
    ("general-purpose", "Takes any task", 300),
    ("code-review", "Reviews a change", 300),
    ("research", "Researches a question", 300),
    ("security-review", "Reviews a change for security faults", 300),
];
const SKILLS: &Builtins = &[
    ("customize-cloud-agent", "Sets up the cloud agent", 400),
    ("github-pr-media", "Adds media to a pull request", 400),
];

struct Session<'a> {
    finder: Finder<'a>,
    /// `~/.copilot`
    folder: PathBuf,
    /// Those that take effect, from the weakest to the strongest.
    settings: Vec<Config>,
    is_trusted: bool,
}

pub fn discover(search: &Search) -> Inventory {
    let session = Session::start(search);
    let items = search.kinds.iter().flat_map(|kind| match kind {
        Kind::Server => session.servers(),
        Kind::Memory => session.memory(),
        Kind::Agent => session.agents(),
        Kind::Skill => session.skills(),
        Kind::Hook => super::hooks::find(&session.finder, &session.folder, &session.settings, session.is_trusted),
        Kind::Plugin | Kind::Permission => Vec::new(),
    });
    let (items, restrictions) = (items.collect(), session.restrictions());
    Inventory { is_distrustful: !session.is_trusted, restrictions, ..session.finder.finish(items) }
}

impl<'a> Session<'a> {
    fn start(search: &'a Search) -> Self {
        let (finder, project) = (Finder::new(search, Client::Copilot), search.project);
        let folder = surfaces::folder(&project.machine);
        let is_listed = |state: Config| strings(state.get(&["trustedFolders"])).any(|it| project.root.starts_with(it));
        // The shared world describes a teammate who has said yes.
        let is_trusted = !finder.is_personal()
            || project.global
            || finder.config(&folder.join("config.json"), Origin::User).is_some_and(is_listed);
        let own = [(&surfaces::SETTINGS, Origin::Project), (&surfaces::LOCAL_SETTINGS, Origin::Local)].into_iter();
        let own = own.filter(|(_, origin)| {
            is_trusted && !project.global && (finder.is_personal() || *origin == Origin::Project)
        });
        let files = finder
            .of_user(folder.join("settings.json"))
            .into_iter()
            .chain(own.map(|(it, origin)| (project.root.join(it.path), origin)));
        let settings = files.filter_map(|(path, origin)| finder.config(&path, origin)).collect();
        Self { finder, folder, settings, is_trusted }
    }

    fn denials(&self, list: &str, item: &Found) -> Vec<Switch> {
        self.settings.iter().flat_map(|config| config.denials(&[list], |name| *name == item.key)).collect()
    }

    fn of_user(&self, path: impl AsRef<Path>) -> Vec<Folder> {
        Vec::from_iter(self.finder.of_user(self.folder.join(path)))
    }

    fn restrictions(&self) -> Restrictions {
        let ban = |config: &Config, name: &Value| {
            Some(Ban::of(config.denial(&[SERVERS_OFF], name), Identity::named(name.as_str()?)))
        };
        let bans = self
            .settings
            .iter()
            .flat_map(|it| members(it.get(&[SERVERS_OFF])).iter().filter_map(move |name| ban(it, name)));
        Restrictions { bans: bans.collect(), tools: Vec::new() }
    }

    fn servers(&self) -> Vec<Found> {
        let finder = &self.finder;
        let file = |(folder, origin): (&Path, Origin)| {
            let shared = folder.join(".mcp.json");
            (if shared.exists() { shared } else { folder.join(".github/mcp.json") }, origin)
        };
        let configs = finder
            .repository_folders()
            .map(file)
            .chain(self.of_user("mcp-config.json"))
            .filter_map(|(path, origin)| finder.config(&path, origin));
        let all = configs.flat_map(|config| finder.servers(&config, SERVER_SHAPE.key(), servers::is_server)).collect();
        settled(first_of_each_name(unless_trusted(all, self.is_trusted)), |server| self.denials(SERVERS_OFF, server))
    }

    fn memory(&self) -> Vec<Found> {
        let (finder, mut seen) = (&self.finder, HashSet::default());
        let names = [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
        let mut items = Vec::new();
        for (path, origin) in [self.of_user("copilot-instructions.md"), finder.below_each(&names)].concat() {
            let Some(file) = finder.read(&path) else { continue };
            match path.ends_with("CLAUDE.md") {
                true => items.extend(finder.memory_with_imports(&file, origin, finder.project.checkout(), &mut seen)),
                false => items.extend(seen.insert(file.real.clone()).then(|| finder.memory(&file, origin))),
            }
        }
        let conditional = |key: &'static str| {
            move |file: &Text, _: &str, origin| {
                let (front, item) = (Markdown::parse(&file.text), finder.memory(file, origin));
                let globs: Vec<_> = front
                    .fields
                    .get(key)
                    .into_iter()
                    .flat_map(strings)
                    .filter(|glob| *glob != "**")
                    .map(str::to_owned)
                    .collect();
                let tokens = (surfaces::SPEC.costs.conditional_memory)(&item.name, &globs);
                Some(if globs.is_empty() {
                    item
                } else {
                    Found { tokens, description: format!("For work on {}", globs.join(", ")), ..item }
                })
            }
        };
        let own = [self.of_user("instructions"), finder.below_each(&[".github/instructions"])].concat();
        items.extend(finder.each_file(&own, MEMORY_ENDING, conditional("applyTo")));
        items.extend(finder.each_file(&finder.below_each(&[".claude/rules"]), ".md", conditional("paths")));
        settled(items, |_| Vec::new())
    }

    fn agents(&self) -> Vec<Found> {
        let finder = &self.finder;
        let read = |file: &Text, path: &str, origin| {
            let (front, stem) = (Markdown::parse(&file.text), path.rsplit('/').next()?.trim_end_matches(".agent"));
            let description = Some(front.text("description")?);
            Some(finder.described(
                file,
                Kind::Agent,
                front.text("name").unwrap_or(stem.to_owned()),
                description,
                origin,
            ))
        };
        let folders = [self.of_user("agents"), finder.below_each(&[".github/agents", ".claude/agents"])].concat();
        let all = [finder.each_file(&folders, ".md", read), finder.builtins(Kind::Agent, AGENTS)];
        settled(first_of_each_name(all.concat()), |_| Vec::new())
    }

    fn skills(&self) -> Vec<Found> {
        let (finder, machine) = (&self.finder, &self.finder.project.machine);
        let own =
            finder.skills(&finder.below_each(&[".github/skills", ".agents/skills", ".claude/skills"]), 1, judge_skill);
        let command = |file: &Text, path: &str, origin| {
            let front = Markdown::parse(&file.text);
            let skill = finder.described(file, Kind::Skill, path.to_owned(), front.text("description"), origin);
            let is_manual = front.text("disable-model-invocation").is_some_and(|it| it == "true");
            (!path.contains('/')).then(|| Found {
                absence: is_manual.then(|| Absence::Skipped("only the user can call it".to_owned())),
                ..skill
            })
        };
        let commands = finder.each_file(&finder.below_each(&[".claude/commands"]), ".md", command);
        let shared =
            finder.of_user(machine.home.join(".agents/skills")).filter(|_| machine.variable("COPILOT_HOME").is_none());
        let of_user = finder.skills(&[self.of_user("skills"), Vec::from_iter(shared)].concat(), 1, judge_skill);
        let all = [own, commands, of_user, finder.builtins(Kind::Skill, SKILLS)];
        settled(first_of_each_name(all.concat()), |skill| self.denials(SKILLS_OFF, skill))
    }
}
