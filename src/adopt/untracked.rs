//! `untracked` nodes for the outputs that git ignores.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::node::{Node, Section};
use crate::clients::surfaces;
use crate::files::{Git, Project};
use crate::model::{Client, Scope};
use crate::profile::edit::quote;

/// A client's whole folder where git ignores all outputs in it.
pub fn nodes(project: &Project, clients: &[Client]) -> Vec<Node> {
    let mut by_top: IndexMap<_, IndexSet<_>> = IndexMap::new();
    for (client, surface) in surfaces().filter(|(_, it)| it.scope == Scope::Shared && !it.is_for_guardrails()) {
        let pattern = [surface.path, if surface.is_folder() { "**" } else { "" }].concat();
        by_top.entry(surface.top()).or_default().extend(clients.contains(&client).then_some(pattern));
    }
    let git = &Git::of(project);
    let is_ignored =
        |output: &&String| !project.global && is_left_out(git, &project.root.join(output.replace("**", "any/any.md")));
    let node =
        |pattern: &String| Node { word: Some("untracked".into()), ..Node::new(Section::Untracked, quote(pattern)) };
    let of_top = |(top, outputs): (&str, IndexSet<String>)| {
        let fallback: Vec<_> = outputs.iter().filter(is_ignored).map(node).collect();
        let is_whole = !outputs.is_empty() && fallback.len() == outputs.len() && !outputs.contains(top);
        if is_whole { vec![Node { fallback, ..node(&format!("{top}/**")) }] } else { fallback }
    };
    by_top.into_iter().flat_map(of_top).collect()
}

/// One person's ignore files do not speak for the team.
fn is_left_out(git: &Git, path: &Path) -> bool {
    git.team_ignores(path) && git.ignores(path)
}
