//! The toggles of older tools, which do nothing in today's Claude Code, and the nodes that do what they meant.

mod files;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde_json::Value;

use super::node::{Node, Role, Section};
use super::settings::Settings;
use super::switches;
use crate::clients::claude::settings;
use crate::document::kdl::quote;
use crate::engine::{Resolution, Toggle};
use crate::files::{Privacy, Project};
use crate::model::{Address, Client, Diagnostic, Diagnostics, Kind, Scope, Severity, Slot, Target, key_path};
use files::{Blocked, Files};

const STATE_FILE: &str = "toggle-state.json";

/// One toggle that the profile has not taken over yet.
pub struct Leftover {
    /// Where it is, as users see it.
    file: String,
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
    let (files, privacy) = (Files::of(project), Privacy::of(project));
    let mut finder = Finder { resolution, project, files, privacy, warnings, found: Vec::new() };
    finder.memories();
    finder.deny_lists();
    finder.blocked_files();
    finder.state_files();
    finder.found
}

/// What `status` says of them.
pub fn hints(resolution: &Resolution) -> Diagnostics {
    let mut hints = Diagnostics::default();
    let flag = resolution.snapshot.project.flag();
    let first = if resolution.program.sources.is_empty() { format!("`ctx init{flag}`, then ") } else { String::new() };
    for Leftover { file, .. } in find(resolution, &mut hints) {
        let message = format!("Claude Code does not act on what an older tool left in {file}");
        let help = format!("run {first}`ctx import{flag}`, which turns it into rules that work");
        hints.push(Diagnostic::warning("legacy_toggle", message).in_file(file).with_help(help));
    }
    hints.deduplicate();
    hints
}

/// What to tell whoever turns on an item that an older tool has renamed.
pub fn still_renamed(project: &Project, kind: Kind, name: &str) -> Option<String> {
    let mut blocked = Files::of(project).blocked().into_iter();
    renaming_advice(project, &blocked.find(|it| it.kind == kind && it.name == name)?)
}

/// ctx renames nothing: the file is the user's, and its name also hides it from teammates who have no ctx.
fn renaming_advice(project: &Project, blocked: &Blocked) -> Option<String> {
    let (Blocked { kind, name, .. }, file) = (blocked, project.display(&blocked.file));
    blocked.hides_item().then(|| format!("To have {kind} {name} back, also take `.blocked` off the name of {file}."))
}

struct Finder<'a> {
    resolution: &'a Resolution<'a>,
    project: &'a Project,
    files: Files<'a>,
    privacy: Privacy<'a>,
    warnings: &'a mut Diagnostics,
    found: Vec<Leftover>,
}

impl Finder<'_> {
    /// Claude Code loads nothing from `.claude/memories`.
    fn memories(&mut self) {
        let folder = self.files.dir.join("memories");
        let files = self.files.matching(&folder, "**/*.md");
        if files.is_empty() {
            return;
        }
        let (items, name) = (&self.resolution.context().items, self.project.display(&folder));
        let named: HashSet<_> = items.iter().filter_map(|item| item.definition()?.file.real.as_deref()).collect();
        let is_new = |file: &&PathBuf| dunce::canonicalize(file).is_ok_and(|real| !named.contains(real.as_path()));
        let new: Vec<_> = files.iter().filter(is_new).map(|it| (self.project.display(it), self.scope_of(it))).collect();
        let is_whole = new.len() == files.len() && new.iter().all(|(_, scope)| *scope == new[0].1);
        let patterns = if is_whole { vec![(format!("{name}/**/*.md"), new[0].1)] } else { new };
        for (pattern, scope) in patterns {
            let node = Node {
                word: Some("memory".into()),
                client: (self.resolution.program.clients.len() > 1).then_some(Client::Claude),
                role: Role::Migrates,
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
            let file = Settings::at(self.project, &target);
            let scope = if target.is_in_project() { self.scope_of(&file.path) } else { Scope::Personal };
            for member in file.denials() {
                let Some(pattern) = member["pattern"].as_str() else { continue };
                let Some(kind) = self.kind_of(&member["type"], pattern, &file) else { continue };
                let dead = Slot { target: target.clone(), address: Address::member(key_path(settings::DENY), member) };
                let node = self.rule(scope, kind, self.files.name_for(kind, pattern));
                self.found.push(Leftover { file: file.name.clone(), scope, node, dead: Some(dead) });
            }
        }
    }

    fn blocked_files(&mut self) {
        for blocked in self.files.blocked() {
            let (scope, remark) = (self.scope_of(&blocked.file), renaming_advice(self.project, &blocked));
            let Some(node) = self.rule(scope, blocked.kind, blocked.name) else { continue };
            let file = self.project.display(&blocked.file);
            self.found.push(Leftover { file, scope, node: Some(Node { remark, ..node }), dead: None });
        }
    }

    fn state_files(&mut self) {
        let own = self.files.matching(&self.files.dir.join("brewtools"), STATE_FILE);
        let own: Vec<_> = own.into_iter().map(|file| (self.scope_of(&file), file)).collect();
        let of_plugins = self.files.matching(&self.files.home.join("plugins/data"), &format!("*/{STATE_FILE}"));
        for (scope, path) in own.into_iter().chain(of_plugins.into_iter().map(|file| (Scope::Personal, file))) {
            let file = Settings::read(self.project, &self.files.target(&path));
            let Some(file) = self.warnings.keep(file.map_err(|it| it.with_severity(Severity::Warning))) else {
                continue;
            };
            for (name, entry) in file.value()["disabled"].as_object().into_iter().flatten() {
                let node = self.kind_of(&entry["kind"], name, &file).and_then(|it| self.rule(scope, it, name.clone()));
                self.found.extend(node.map(|it| Leftover {
                    file: file.name.clone(),
                    scope,
                    node: Some(it),
                    dead: None,
                }));
            }
        }
    }

    /// Nothing where the item is taken care of already.
    fn rule(&self, scope: Scope, kind: Kind, name: String) -> Option<Node> {
        let (context, clients) = (self.resolution.context(), &self.resolution.program.clients);
        let is_ruled = context.rules.iter().any(|rule| rule.kind == kind && *rule.written == name);
        let mut namesakes = context.items.iter().filter(|item| item.kind == kind && item.name == name);
        let is_off =
            scope == Scope::Personal && namesakes.any(|it| it.sighting.as_ref().is_some_and(|it| !it.is_unopposed()));
        let text = switches::rule(&Toggle { on: false, kind, name, client: Some(Client::Claude) }, clients);
        let is_repeat =
            self.found.iter().any(|it| it.scope <= scope && it.node.as_ref().is_some_and(|it| it.text == text));
        let node = Node { role: Role::Migrates, loss: Some(format!("`{text}`")), ..Node::new(Section::Rules, text) };
        (!is_ruled && !is_off && !is_repeat).then_some(node)
    }

    /// The kind that `word` names for the toggle `name`. Any other word is reported.
    fn kind_of(&mut self, word: &Value, name: &str, file: &Settings) -> Option<Kind> {
        let kind = match word.as_str().unwrap_or_default().trim().to_lowercase().as_str() {
            "mcp" => Some(Kind::Server),
            "command" => Some(Kind::Skill),
            word => word.parse().ok(),
        };
        if kind.is_none() {
            let message = format!("{} does not say what kind of item `{name}` is, so no rule can be made", file.name);
            let help = format!("write the `disable` rule yourself, with one of: {}", Kind::WORDS.join(", "));
            self.warnings.push(Diagnostic::warning("legacy_toggle", message).in_file(&file.name).with_help(help));
        }
        kind
    }

    fn scope_of(&self, file: &Path) -> Scope {
        if self.privacy.covers(file) { Scope::Personal } else { Scope::Shared }
    }
}
