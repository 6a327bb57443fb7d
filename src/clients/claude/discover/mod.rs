//! What Claude Code loads when it starts in the project's root.

mod agents;
mod auto_memory;
mod awaited;
mod builtin;
mod excludes;
mod memory;
mod plugin_files;
mod plugins;
mod servers;
mod settings;
mod skills;
mod state;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;

use serde_json::Value;

use super::Home;
use crate::clients::Search;
use crate::clients::finder::{Config, Finder};
use crate::document::markdown::Markdown;
use crate::model::{Client, Diagnostic, Found, Inventory, Kind, Origin};
use state::State;

/// Where an administrator puts files for every user.
const MANAGED: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

pub fn discover(search: &Search) -> Inventory {
    let finder = Finder::new(search, Client::Claude);
    if search.kinds.is_empty() {
        return Inventory::default();
    }
    let home = finder.sees_home().then(|| Home::of(&search.project.machine));
    let managed = managed(&finder);
    let settings = settings::read(&finder, home.as_ref(), managed);
    let session = Session { finder, home, managed, settings, state: OnceLock::new() };
    let items = thread::scope(|scope| {
        // The state file can take as long as all the rest.
        if session.home.is_some() && session.finder.wants(Kind::Server) {
            scope.spawn(|| session.state());
        }
        items(&session)
    });
    let awaited = awaited::find(&session);
    Inventory { awaited, ..session.finder.finish(items) }
}

fn items(session: &Session) -> Vec<Found> {
    let plugins = plugins::find(session);
    let mut items = Vec::new();
    // Servers come last, since they wait for the state file.
    for kind in Kind::ALL.iter().rev().filter(|&&kind| session.finder.wants(kind)) {
        items.extend(match kind {
            Kind::Server => servers::find(session, &plugins),
            Kind::Memory => memory::find(session),
            Kind::Agent => agents::find(session, &plugins),
            Kind::Skill => skills::find(session, &plugins),
            Kind::Plugin => plugins.iter().map(|plugin| plugin.item.clone()).collect(),
        });
    }
    items
}

/// The settings of a personal search, from the weakest to the strongest.
pub fn settings_files(finder: &Finder) -> Vec<Config> {
    settings::read(finder, Some(&Home::of(&finder.project.machine)), managed(finder))
}

fn managed(finder: &Finder) -> Option<&'static Path> {
    (finder.is_personal() && !finder.project.global).then(|| Path::new(MANAGED))
}

/// What Claude knows before it looks for items. Whatever lies outside the search's scope is missing.
struct Session<'a> {
    finder: Finder<'a>,
    home: Option<Home>,
    managed: Option<&'static Path>,
    /// From the weakest to the strongest.
    settings: Vec<Config>,
    state: OnceLock<State>,
}

impl Session<'_> {
    fn state(&self) -> &State {
        self.state.get_or_init(|| State::read(&self.finder, self.home.as_ref()))
    }

    fn user_folder(&self, name: &str) -> Option<(PathBuf, Origin)> {
        self.home.as_ref().map(|home| (home.dir.join(name), Origin::User))
    }

    fn managed_folder(&self, name: &str) -> Option<(PathBuf, Origin)> {
        self.managed.map(|managed| (managed.join(".claude").join(name), Origin::Managed))
    }

    /// Each `.claude/NAME` up to the repository's root, or outside git up to the home, nearest first.
    fn project_folders(&self, name: &str) -> Vec<(PathBuf, Origin)> {
        let project = self.finder.project;
        let within = |folder: &Path| {
            let is_home = self.home.is_some() && folder == project.machine.home;
            !is_home && project.repository.as_ref().is_none_or(|it| folder.starts_with(&it.checkout))
        };
        let below = |folder: &Path| folder.join(".claude").join(name);
        let folders = self.finder.folders().take_while(|(folder, _)| within(folder));
        let mut folders: Vec<_> = folders.map(|(folder, origin)| (below(folder), origin)).collect();
        let (checkout, main) = (project.checkout(), project.main_checkout());
        if self.finder.is_personal() && checkout != main && !below(checkout).is_dir() {
            folders.push((below(main), Origin::Parent));
        }
        folders
    }

    /// The strongest value of a setting.
    fn setting(&self, keys: &[&str]) -> &Value {
        let mut values = self.settings.iter().rev().map(|settings| settings.get(keys));
        values.find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    /// `text` with the front matter that Claude makes of it: none, if it is malformed.
    fn markdown(&self, path: &Path, text: &str) -> Markdown {
        let mut markdown = Markdown::parse(text);
        // Claude ends it at the first three dashes, even in the middle of a line.
        if let Some(front) = markdown.front.clone()
            && let Some((kept, _)) = text[front].trim_matches(['-', '\r', '\n', ' ']).split_once("---")
        {
            markdown.fields = Markdown::parse(&format!("---\n{kept}\n---")).fields;
        }
        if let Some((flaw, help)) = markdown.flaw(text) {
            markdown.fields.clear();
            let name = self.finder.project.display(path);
            let message = format!("Claude Code ignores the front matter of {name}, which {flaw}");

            self.finder.warn(Diagnostic::warning("invalid_front_matter", message).in_file(name).with_help(help));
        }
        markdown
    }
}

/// The names of the folders between `folder` and `file`, each followed by a colon.
fn namespace(folder: &Path, file: &Path) -> String {
    let between = file.parent().and_then(|parent| parent.strip_prefix(folder).ok());
    between.into_iter().flatten().map(|part| format!("{}:", part.to_string_lossy())).collect()
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}

/// Whether a permission rule covers `name`: `Tool(name)` does, and so do `Tool` and `Tool(*)`.
fn denies(rule: &Value, tool: &str, name: &str) -> bool {
    let Some(rest) = rule.as_str().and_then(|rule| rule.strip_prefix(tool)) else { return false };
    let argument = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    rest.is_empty() || argument.is_some_and(|argument| argument == "*" || argument == name)
}
