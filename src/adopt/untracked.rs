//! `untracked` nodes for the outputs that git ignores.

use std::path::Path;

use super::node::{Node, Section};
use crate::document::kdl::quote;
use crate::files::{Git, Project};
use crate::model::Client;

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

/// A client's whole folder where git ignores all outputs in it.
pub fn nodes(project: &Project, clients: &[Client]) -> Vec<Node> {
    let git = &Git::of(project);
    let is_ignored =
        |output: &&str| !project.global && is_left_out(git, &project.root.join(output.replace("**", "any/any.md")));
    let node = |pattern: &str| Node { word: Some("untracked".into()), ..Node::new(Section::Untracked, quote(pattern)) };
    let of_folder = |&(_, whole, outputs): &(Client, &str, &[&str])| {
        let fallback: Vec<_> = outputs.iter().copied().filter(is_ignored).map(node).collect();
        if fallback.len() == outputs.len() { vec![Node { fallback, ..node(whole) }] } else { fallback }
    };
    OUTPUTS.iter().filter(|(client, ..)| clients.contains(client)).flat_map(of_folder).collect()
}

/// One person's ignore files do not speak for the team.
fn is_left_out(git: &Git, path: &Path) -> bool {
    git.team_ignores(path) && git.ignores(path)
}
