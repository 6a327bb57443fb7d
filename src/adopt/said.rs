//! What a profile says already. No node says it again, whatever the clients make of it, so an import settles.

use foldhash::HashSet;

use super::node::{Node, Section};
use crate::document::kdl;
use crate::model::{Diagnostics, Source};
use crate::profile::edit::client_property;

/// A node's word, one thing that it names, and its client.
type Statement = (String, String, Option<String>);

pub struct Said<'a> {
    statements: HashSet<Statement>,
    lines: HashSet<&'a str>,
}

impl<'a> Said<'a> {
    pub fn by(profile: &'a str) -> Self {
        Self { statements: statements(profile).collect(), lines: profile.lines().map(str::trim).collect() }
    }

    pub fn includes(&self, node: &Node) -> bool {
        let text = match (node.section, &node.word) {
            (Section::CommentedOut, _) => return node.text.lines().nth(1).is_some_and(|it| self.lines.contains(it)),
            (_, Some(word)) => format!("{word} {}{}", node.text, client_property(node.client)),
            (_, None) => node.text.clone(),
        };
        statements(&text).any(|(word, name, client)| {
            [client, None].into_iter().any(|client| self.statements.contains(&(word.clone(), name.clone(), client)))
        })
    }
}

fn statements(text: &str) -> impl Iterator<Item = Statement> + use<> {
    let nodes = kdl::read(&Source::new("", None, text), &mut Diagnostics::default());
    nodes.into_iter().flat_map(|node| {
        let client = node.property("client").map(|client| client.text.clone());
        let is_rule = ["enable", "disable", "allow", "ask", "deny"].iter().any(|word| node.is(word));
        let mut names = node.arguments.into_iter().map(|value| value.text);
        let word = node.name.text + &is_rule.then(|| names.next()).flatten().unwrap_or_default();
        names.map(move |name| (word.clone(), name, client.clone()))
    })
}
