//! The toggles of older tools, which do nothing in today's Claude Code, and the nodes that do what they meant.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::proposal::{Node, Section};
use super::switches;
use crate::clients::claude::{Home, settings};
use crate::document::kdl::quote;
use crate::document::markdown::Markdown;
use crate::document::{Document, Format};
use crate::engine::{Resolution, Toggle};
use crate::files::{Ignores, Pattern, Project, Tree, Walk, slashed};
use crate::model::{
    Address, Client, Diagnostic, Diagnostics, Kind, Result, Scope, Severity, Slot, Target, key_path, limits,
};

const STATE_FILE: &str = "toggle-state.json";
const BLOCKED: &str = ".blocked";

/// One toggle that the profile has not taken over yet.
pub struct Leftover {
    /// Where it is, as users see it.
    pub file: String,
    /// Whether it is the team's or one person's.
    pub scope: Scope,
    /// Nothing where the profile has it already.
    pub node: Option<Node>,
    /// The dead member of a deny list, which goes.
    pub dead: Option<Slot>,
}

/// Files that cannot be read are reported as warnings.
pub fn find(resolution: &Resolution, warnings: &mut Diagnostics) -> Vec<Leftover> {
    let project = &resolution.snapshot.project;
    if !resolution.program.clients.contains(&Client::Claude) {
        return Vec::new();
    }
    let home = Home::of(&project.machine).dir;
    let dir = if project.global { home.clone() } else { project.root.join(".claude") };
    let mut finder = Finder { resolution, project, ignores: Ignores::of(project), dir, home, warnings, found: vec![] };
    finder.memories();
    finder.deny_lists();
    finder.blocked_files();
    finder.state_files();
    finder.found
}

/// What `status` says of them.
pub fn hints(resolution: &Resolution) -> Diagnostics {
    let mut hints = Diagnostics::default();
    let flag = if resolution.snapshot.project.global { " --global" } else { "" };
    let first = if resolution.program.sources.is_empty() { format!("`ctx init{flag}`, then ") } else { String::new() };
    for Leftover { file, .. } in find(resolution, &mut hints) {
        let message = format!("Claude Code does not act on what an older tool left in {file}");
        let help = format!("run {first}`ctx import{flag}`, which turns it into rules that work");
        hints.push(Diagnostic::warning("legacy_toggle", message).in_file(file).with_help(help));
    }
    hints.deduplicate();
    hints
}

struct Finder<'a> {
    resolution: &'a Resolution<'a>,
    project: &'a Project,
    ignores: Ignores,
    /// The project's `.claude`, or the user's for the global profile.
    dir: PathBuf,
    home: PathBuf,
    warnings: &'a mut Diagnostics,
    found: Vec<Leftover>,
}

impl Finder<'_> {
    /// Claude Code loads nothing from `.claude/memories`.
    fn memories(&mut self) {
        let folder = self.dir.join("memories");
        let (items, name) = (&self.resolution.context().items, self.project.display(&folder));
        let named: HashSet<_> = items.iter().filter_map(|item| item.definition()?.file.real.as_deref()).collect();
        let files = self.matching(&folder, "**/*.md");
        let is_new = |file: &&PathBuf| dunce::canonicalize(file).is_ok_and(|real| !named.contains(real.as_path()));
        let new: Vec<_> = files.iter().filter(is_new).map(|it| (self.project.display(it), self.scope_of(it))).collect();
        let is_whole = !new.is_empty() && new.len() == files.len() && new.iter().all(|(_, scope)| *scope == new[0].1);
        let patterns = if is_whole { vec![(format!("{name}/**/*.md"), new[0].1)] } else { new };
        for (pattern, scope) in patterns {
            let node = Node {
                word: Some("memory".into()),
                client: (self.resolution.program.clients.len() > 1).then_some(Client::Claude),
                gives: Some(Client::Claude),
                loss: Some(format!("memory {pattern}")),
                ..Node::new(Section::Memory, quote(&pattern))
            };
            self.found.push(Leftover { file: name.clone(), scope, node: Some(node), dead: None });
        }
    }

    /// Claude Code drops a `{type, pattern}` object in `permissions.deny`.
    fn deny_lists(&mut self) {
        let shared = (!self.project.global).then(|| Target::Project(settings::SHARED.into()));
        for target in shared.into_iter().chain([settings::personal_file(self.project)]) {
            let (tree, relative) = self.project.tree_of(&target);
            // Discovery reports a settings file that cannot be read.
            let Ok(settings) = read_json(&tree, &relative) else { continue };
            let scope = if target.is_in_project() { self.scope_of(&tree.locate(&relative)) } else { Scope::Personal };
            for member in settings["permissions"]["deny"].as_array().into_iter().flatten() {
                let Some((kind, pattern)) = kind_of(&member["type"]).zip(member["pattern"].as_str()) else { continue };
                let dead = Slot { target: target.clone(), address: Address::member(key_path(settings::DENY), member) };
                self.add(tree.name(&relative), scope, kind, self.name_for(kind, pattern), Some(dead));
            }
        }
    }

    /// `NAME.blocked` is the item renamed, or a marker beside it.
    fn blocked_files(&mut self) {
        let folders =
            [("memories", Kind::Memory), ("rules", Kind::Memory), ("agents", Kind::Agent), ("commands", Kind::Skill)];
        let mut places: Vec<_> = folders.map(|(name, kind)| (self.dir.join(name), "**/*.blocked", kind)).into();
        places
            .extend(["*.blocked", "*/SKILL.md.blocked"].map(|pattern| (self.dir.join("skills"), pattern, Kind::Skill)));
        places.push((self.dir.clone(), "CLAUDE.md.blocked", Kind::Memory));
        places.extend((!self.project.global).then(|| (self.project.root.clone(), "CLAUDE.md.blocked", Kind::Memory)));
        for (folder, pattern, kind) in places {
            for file in self.matching(&folder, pattern) {
                let inner = slashed(file.strip_prefix(&folder).unwrap_or(&file));
                let inner = inner.trim_end_matches(BLOCKED);
                let name = match kind {
                    Kind::Memory => self.project.display(&folder.join(inner)),
                    _ => self.name_for(kind, inner),
                };
                self.add(self.project.display(&file), self.scope_of(&file), kind, name, None);
            }
        }
    }

    fn state_files(&mut self) {
        let own = self.matching(&self.dir.join("brewtools"), STATE_FILE);
        let own: Vec<_> = own.into_iter().map(|file| (self.scope_of(&file), file)).collect();
        let of_plugins = self.matching(&self.home.join("plugins/data"), &format!("*/{STATE_FILE}"));
        for (scope, file) in own.into_iter().chain(of_plugins.into_iter().map(|file| (Scope::Personal, file))) {
            let (tree, relative) = self.locate(&file);
            let state = read_json(&tree, &relative).map_err(|it| it.with_severity(Severity::Warning));
            let Some(state) = self.warnings.keep(state) else { continue };
            for (name, entry) in state["disabled"].as_object().into_iter().flatten() {
                let Some(kind) = kind_of(&entry["kind"]) else { continue };
                self.add(self.project.display(&file), scope, kind, name.clone(), None);
            }
        }
    }

    fn add(&mut self, file: String, scope: Scope, kind: Kind, name: String, dead: Option<Slot>) {
        let (context, clients) = (self.resolution.context(), &self.resolution.program.clients);
        let is_ruled = context.rules.iter().any(|rule| rule.kind == kind && *rule.written == name);
        let mut namesakes = context.items.iter().filter(|item| item.kind == kind && item.name == name);
        let is_off =
            scope == Scope::Personal && namesakes.any(|it| it.sighting.as_ref().is_some_and(|it| !it.is_unopposed()));
        let text = switches::rule(&Toggle { on: false, kind, name, client: Some(Client::Claude) }, clients);
        let is_repeat =
            self.found.iter().any(|it| it.scope <= scope && it.node.as_ref().is_some_and(|it| it.text == text));
        let node = Node { gives: Some(Client::Claude), loss: Some(text.clone()), ..Node::new(Section::Rules, text) };
        let node = (!is_ruled && !is_off && !is_repeat).then_some(node);
        if node.is_some() || dead.is_some() {
            self.found.push(Leftover { file, scope, node, dead });
        }
    }

    /// What rules call the item that an older tool knew by its file.
    fn name_for(&self, kind: Kind, pattern: &str) -> String {
        let stem = pattern.trim_end_matches("/SKILL.md").trim_end_matches(".md");
        match kind {
            Kind::Memory => {
                let folders = [self.dir.join("memories"), self.project.root.clone(), self.home.join("memories")];
                let is_elsewhere = pattern.starts_with(".claude/") || pattern.starts_with(['~', '/']);
                let existing = folders.iter().map(|folder| folder.join(pattern)).find(|file| file.exists());
                if is_elsewhere {
                    pattern.to_owned()
                } else {
                    self.project.display(&existing.unwrap_or(folders[0].join(pattern)))
                }
            }
            Kind::Agent => {
                let files = [&self.dir, &self.home].map(|dir| dir.join("agents").join(format!("{stem}.md")));
                let mut files = files.iter().flat_map(|file| [file.clone(), file.with_added_extension(&BLOCKED[1..])]);
                let own_name = files.find_map(|file| {
                    let (tree, relative) = self.locate(&file);
                    Markdown::parse(&tree.read_source(&relative, limits::FILE_BYTES).ok()??.text).text("name")
                });
                own_name.unwrap_or_else(|| stem.rsplit('/').next().unwrap_or(stem).to_owned())
            }
            Kind::Skill => stem.replace('/', ":"),
            Kind::Server | Kind::Plugin => pattern.to_owned(),
        }
    }

    fn scope_of(&self, file: &Path) -> Scope {
        if self.project.global || self.ignores.ignores(file) { Scope::Personal } else { Scope::Shared }
    }

    /// The tree to reach `path` through, so that no link leads out of the repository.
    fn locate(&self, path: &Path) -> (Tree, String) {
        match path.strip_prefix(&self.project.root).ok().filter(|_| !path.starts_with(&self.home)) {
            Some(relative) => (self.project.tree(), slashed(relative)),
            None => self.project.tree_of(&Target::User(path.to_owned())),
        }
    }

    fn matching(&self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        let (tree, relative) = self.locate(folder);
        let walk = || Walk { tree: &tree, ignores: None }.matching(&Pattern::for_paths(&relative, pattern)).ok();
        folder.is_dir().then(walk).flatten().into_iter().flatten().map(|found| tree.locate(&found.path)).collect()
    }
}

fn read_json(tree: &Tree, relative: &str) -> Result<Value> {
    let Some(source) = tree.read_source(relative, limits::FILE_BYTES)? else { return Ok(Value::Null) };
    Ok(Document::parse(Format::Json, source)?.value().clone())
}

fn kind_of(word: &Value) -> Option<Kind> {
    match word.as_str()? {
        "mcp" => Some(Kind::Server),
        "command" => Some(Kind::Skill),
        word => word.parse().ok(),
    }
}
