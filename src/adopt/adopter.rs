//! Nodes for everything that was made by hand.

use std::path::Path;

use super::proposal::{Node, Section};
use super::survey::Survey;
use super::{Notes, servers, sources, switches};
use crate::clients::{claude, codex};
use crate::document::kdl::quote;
use crate::document::{Document, Format};
use crate::engine::Toggle;
use crate::model::{Client, Found, Target, limits};

pub struct Adopter<'a> {
    pub survey: &'a Survey<'a>,
    /// The profile's clients.
    pub clients: &'a [Client],
    /// Whether each client is to get what the other has.
    pub share: bool,
    /// Whether the profile has yet to name an item.
    pub is_new: &'a dyn Fn(&Found) -> bool,
    pub is_new_switch: &'a dyn Fn(&Toggle) -> bool,
}

impl Adopter<'_> {
    pub fn nodes(&self, notes: &mut Notes) -> Vec<Node> {
        [servers::nodes(self, notes), sources::nodes(self, notes), self.switches()].concat()
    }

    pub fn other_than(&self, client: Client) -> Option<Client> {
        self.clients.iter().copied().find(|&other| other != client)
    }

    /// `path` as a profile names it. A linked folder of the repository goes by its real name.
    pub fn written_path(&self, path: &Path) -> String {
        let project = self.survey.project;
        let is_inside = |real: &std::path::PathBuf| real.starts_with(&project.root) && !project.global && real.is_dir();
        project.display(&dunce::canonicalize(path).ok().filter(is_inside).unwrap_or_else(|| path.to_owned()))
    }

    fn switches(&self) -> Vec<Node> {
        let project = self.survey.project;
        let toggles = |&client: &Client| {
            let target = match (client, project.global) {
                (Client::Claude, false) => Target::Project(claude::settings::SHARED.into()),
                (Client::Claude, true) => claude::settings::personal_file(project),
                (Client::Codex, false) => Target::Project(codex::PROJECT_FILE.into()),
                (Client::Codex, true) => codex::user_file(project),
            };
            let (tree, relative) = project.tree_of(&target);
            let source = tree.read_source(&relative, limits::FILE_BYTES).ok()??;
            Some(switches::all_in(client, Document::parse(Format::of(&target), source).ok()?.value()))
        };
        let node = |toggle: Toggle| {
            let text = switches::rule(&toggle, self.clients);
            Node { loss: Some(format!("`{text}`")), ..Node::new(Section::Rules, text) }
        };
        self.clients.iter().filter_map(toggles).flatten().filter(self.is_new_switch).map(node).collect()
    }

    /// `untracked` for the outputs that git ignores: a client's whole folder, where it ignores them all.
    pub fn untracked(&self) -> Vec<Node> {
        let (project, ignores) = (self.survey.project, &self.survey.ignores);
        let is_ignored =
            |output: &&str| !project.global && ignores.ignores(&project.root.join(output.replace("**", "any/any.md")));
        let node =
            |pattern: &str| Node { word: Some("untracked".into()), ..Node::new(Section::Untracked, quote(pattern)) };
        let mut nodes = Vec::new();
        for (_, whole, outputs) in OUTPUTS.iter().filter(|(client, ..)| self.clients.contains(client)) {
            let fallback: Vec<_> = outputs.iter().copied().filter(is_ignored).map(node).collect();
            nodes.extend(if fallback.len() == outputs.len() {
                vec![Node { fallback, ..node(whole) }]
            } else {
                fallback
            });
        }
        nodes
    }
}

/// Where each client's outputs go: a pattern for them all, and one for each.
const OUTPUTS: [(Client, &str, &[&str]); 4] = [
    (Client::Claude, ".mcp.json", &[".mcp.json"]),
    (
        Client::Claude,
        ".claude/**",
        &[
            ".claude/settings.json",
            ".claude/rules/ctx/**",
            ".claude/agents/**",
            ".claude/skills/**",
            ".claude/commands/**",
        ],
    ),
    (Client::Codex, ".codex/**", &[".codex/config.toml", ".codex/agents/**"]),
    (Client::Codex, ".agents/**", &[".agents/skills/**"]),
];
