//! What OpenCode loads when it starts in the project's root.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{servers, surfaces};
use crate::clients::Search;
use crate::clients::common::finding::{Builtins, Folder, first_of_each_name, needs_name_and_description, settled};
use crate::clients::finder::{Config, Finder, Text, strings};
use crate::document::markdown::Markdown;
use crate::files::{Pattern, slashed};
use crate::model::restrictions::{Ban, Identity, Restrictions};
use crate::model::{Absence, Client, Found, Inventory, Kind, Origin, Switch, limits};

const AGENTS: &Builtins = &[("general", "Takes any task", 170), ("explore", "Searches many files", 530)];
const SKILLS: &Builtins = &[("customize-opencode", "Changes OpenCode's own configuration", 520)];

struct Session<'a> {
    finder: Finder<'a>,
    /// `~/.config/opencode`
    folder: PathBuf,
    /// From the weakest to the strongest.
    configs: Vec<Config>,
    reads_claude: bool,
}

pub fn discover(search: &Search) -> Inventory {
    let session = Session::start(search);
    let items = search.kinds.iter().flat_map(|kind| match kind {
        Kind::Server => session.servers(),
        Kind::Memory => session.memory(),
        Kind::Agent => session.agents(),
        Kind::Skill => [session.skills(), session.commands()].concat(),
        Kind::Plugin | Kind::Hook | Kind::Permission => Vec::new(),
    });
    let (items, restrictions) = (items.collect(), session.restrictions());
    Inventory { restrictions, ..session.finder.finish(items) }
}

impl<'a> Session<'a> {
    fn start(search: &'a Search) -> Self {
        let (finder, machine) = (Finder::new(search, Client::OpenCode), &search.project.machine);
        let folder = surfaces::folder(machine);
        let plain = finder.below_each(&[""]).into_iter().rev();
        let folders = finder.of_user(folder.clone()).into_iter().chain(plain).chain(finder.below_each(&[".opencode"]));
        let folders = folders.chain(finder.of_user(machine.home.join(".opencode")));
        let files = folders
            .flat_map(|(folder, origin)| ["opencode.json", "opencode.jsonc"].map(|name| (folder.join(name), origin)));
        let personal = search.project.root.join(surfaces::PERSONAL.path);
        let read = |(path, origin): Folder| finder.config(&path, if path == personal { Origin::Local } else { origin });
        let configs = files.filter(|(path, _)| finder.is_personal() || *path != personal).filter_map(read).collect();
        let reads_claude = !finder.is_personal() || machine.variable("OPENCODE_DISABLE_CLAUDE_CODE").is_none();
        Self { finder, folder, configs, reads_claude }
    }

    /// The project's folders of these names, and then the user's.
    fn folders(&self, names: &[&str]) -> Vec<Folder> {
        let own = names.iter().flat_map(|name| self.finder.below_each(&[&format!(".opencode/{name}")]));
        own.chain(names.iter().filter_map(|name| self.finder.of_user(self.folder.join(name)))).collect()
    }

    fn flags(&self, keys: &[&str]) -> Vec<Switch> {
        self.configs.iter().filter_map(|config| config.flag(keys)).collect()
    }

    fn restrictions(&self) -> Restrictions {
        let names: HashSet<_> =
            self.configs.iter().flat_map(|it| it.entries(&[servers::SHAPE.key()])).map(|it| it.0).collect();
        let ban = |name: &String| {
            let off = self.flags(&[servers::SHAPE.key(), name, "enabled"]).pop().filter(|switch| !switch.on)?;
            Some(Ban::of(off, Identity::named(name)))
        };
        Restrictions { bans: names.into_iter().filter_map(ban).collect(), tools: Vec::new() }
    }

    fn servers(&self) -> Vec<Found> {
        let key = servers::SHAPE.key();
        let all = self.configs.iter().rev().flat_map(|config| self.finder.servers(config, key, servers::is_server));
        settled(first_of_each_name(all.collect()), |server| self.flags(&[key, &server.key, "enabled"]))
    }

    fn memory(&self) -> Vec<Found> {
        let (finder, home) = (&self.finder, &self.finder.project.machine.home);
        let read = |files: Vec<Folder>| {
            Vec::from_iter(files.iter().filter_map(|(path, origin)| Some(finder.memory(&finder.read(path)?, *origin))))
        };
        let of_user = [self.folder.join("AGENTS.md"), home.join(".claude/CLAUDE.md")]
            .map(|it| Vec::from_iter(finder.of_user(it)));
        let mut items = Vec::new();
        for [own, claudes] in [of_user, ["AGENTS.md", "CLAUDE.md"].map(|name| finder.below_each(&[name]))] {
            let (own, claudes) = (read(own), read(claudes).into_iter().filter(|_| self.reads_claude));
            let hidden = own.first().map(|it| Absence::Skipped(format!("{} takes its place", it.name)));
            items.extend(
                own.into_iter().chain(claudes.map(|it| Found { absence: hidden.clone().or(it.absence.clone()), ..it })),
            );
        }
        for config in &self.configs {
            items.extend(read(
                strings(config.get(&["instructions"])).flat_map(|pattern| self.matching(pattern)).collect(),
            ));
        }
        let mut seen = HashSet::default();
        items.retain(|item| item.absence.is_some() || seen.insert(item.key.clone()));
        settled(items, |_| Vec::new())
    }

    /// The files that one of the `instructions` names.
    fn matching(&self, written: &str) -> Vec<Folder> {
        let finder = &self.finder;
        let starts = match written.strip_prefix("~/") {
            Some(rest) => {
                Vec::from_iter(finder.of_user(finder.project.machine.home.clone()).map(|start| (start, rest)))
            }
            None => finder.below_each(&[""]).into_iter().map(|start| (start, written)).collect(),
        };
        let below = |((start, origin), rest): (Folder, &str)| {
            let pattern = Pattern::for_paths(slashed(&start).trim_end_matches('/'), rest);
            let reaches = |it: &crate::clients::finder::Listed, level| {
                if it.is_folder { level < pattern.depth() } else { pattern.matches(&slashed(&it.path)) }
            };
            let found =
                || Vec::from_iter(finder.walk(pattern.folder().as_ref(), &reaches).into_iter().map(|it| it.path));
            let paths = if pattern.is_literal() { vec![start.join(rest)] } else { found() };
            paths.into_iter().map(move |path| (path, origin))
        };
        starts.into_iter().flat_map(below).collect()
    }

    fn agents(&self) -> Vec<Found> {
        let finder = &self.finder;
        let read = |file: &Text, path: &str, origin| {
            let front = Markdown::parse(&file.text);
            let agent = finder.described(
                file,
                Kind::Agent,
                front.text("name").unwrap_or(path.to_owned()),
                front.text("description"),
                origin,
            );
            let is_main = front.text("mode").is_some_and(|mode| mode == "primary");
            Some(Found {
                absence: is_main.then(|| Absence::Skipped("it is a main agent, not one to call".to_owned())),
                ..agent
            })
        };
        let all =
            [finder.each_file(&self.folders(&["agents", "agent"]), ".md", read), finder.builtins(Kind::Agent, AGENTS)];
        let inverted = |switch: Switch| Switch { on: !switch.on, ..switch };
        settled(first_of_each_name(all.concat()), |agent| {
            self.flags(&["agent", &agent.key, "disable"]).into_iter().map(inverted).collect()
        })
    }

    fn skills(&self) -> Vec<Found> {
        let (finder, home) = (&self.finder, &self.finder.project.machine.home);
        let others = &[".agents/skills", ".claude/skills"][..1 + usize::from(self.reads_claude)];
        let mut folders = [self.folders(&["skills", "skill"]), finder.below_each(others)].concat();
        folders.extend(others.iter().filter_map(|path| finder.of_user(home.join(path))));
        folders.sort_by_key(|(_, origin)| *origin);
        let all =
            [finder.skills(&folders, limits::DEPTH, needs_name_and_description), finder.builtins(Kind::Skill, SKILLS)];
        // Of the patterns that match, the last decides.
        let switches = |skill: &Found| {
            let rules =
                self.configs.iter().flat_map(|it| it.entries(&["permission", "skill"]).map(move |rule| (it, rule)));
            let matching = rules.filter(|(_, (pattern, _))| Pattern::for_names(pattern).matches(&skill.key));
            matching
                .map(|(config, (pattern, effect))| config.switch(&["permission", "skill", pattern], effect != "deny"))
                .collect()
        };
        settled(first_of_each_name(all.concat()), switches)
    }

    fn commands(&self) -> Vec<Found> {
        let read = |file: &Text, path: &str, origin| {
            Some(self.finder.command(file, path, Markdown::parse(&file.text).text("description"), origin))
        };
        settled(first_of_each_name(self.finder.each_file(&self.folders(&["commands", "command"]), ".md", read)), |_| {
            Vec::new()
        })
    }
}
