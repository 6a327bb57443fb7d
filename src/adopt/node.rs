//! The nodes that a profile is to get, and their layout.

use std::ops::Range;

use crate::model::{Clients, Scope};
use crate::profile::edit::{WIDTH, client_property};

/// The paragraphs of a profile, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Servers,
    /// Each of these servers is a paragraph of comments.
    CommentedOut,
    Memory,
    Sources,
    /// Agents in one client's own format, for the others.
    Translations,
    Rules,
    Permissions,
    Hooks,
    Untracked,
}

impl Section {
    /// `client` is that of the paragraph's first node.
    fn comment(self, client: Option<Clients>) -> String {
        String::from(match self {
            Self::Servers => "// MCP servers\n",
            Self::CommentedOut => "",
            Self::Memory => "// Instructions\n",
            Self::Sources => "// Agents, skills and commands. Their files stay where they are.\n",
            Self::Translations => {
                return format!("// {} a translation of these agents.\n", client.unwrap_or_default().get());
            }
            Self::Rules => "// Switches. The last rule that matches decides.\n",
            Self::Permissions => "// Permissions. `deny` beats `ask`, which beats `allow`.\n",
            Self::Hooks => "// Hooks. Each gets its client's own input, unless it has `wrap`.\n",
            Self::Untracked => "// Git ignores these outputs, so each person's `ctx apply` writes them.\n",
        })
    }
}

/// What a node is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It says what is so already, and must change no file.
    Keeps,
    /// It gives a client what another has.
    Shares,
    /// It does what an older tool's toggle meant.
    Migrates,
}

#[derive(Clone)]
pub struct Node {
    pub section: Section,
    /// The word before `text`, if that is a pattern which can share a line with others.
    pub word: Option<String>,
    pub text: String,
    pub client: Option<Clients>,
    pub role: Role,
    /// Personal if it comes from a private file.
    pub scope: Scope,
    /// What the user is told if it stays.
    pub remark: Option<String>,
    /// What the user is told of if it fails. Nothing where the fallback speaks for itself.
    pub loss: Option<String>,
    /// What takes its place if it fails.
    pub fallback: Vec<Node>,
}

impl Node {
    pub fn new(section: Section, text: String) -> Self {
        let (role, scope) = (Role::Keeps, Scope::Shared);
        Self { section, word: None, text, client: None, role, scope, remark: None, loss: None, fallback: vec![] }
    }
}

/// `base` with `nodes` below it, and where each of them stands. If `commented`, each paragraph gets a heading.
pub fn print(base: &str, nodes: &[Node], commented: bool) -> (String, Vec<Range<usize>>) {
    let mut text = base.to_owned();
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let push = |text: &mut String, part: &str| {
        let start = text.len();
        text.push_str(&part.replace('\n', newline));
        start..text.len()
    };
    let mut ranges = Vec::new();
    for paragraph in nodes.chunk_by(|a, b| a.section == b.section && a.section != Section::CommentedOut) {
        let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
        push(&mut text, gap);
        push(&mut text, &if commented { paragraph[0].section.comment(paragraph[0].client) } else { String::new() });
        for line in lines(paragraph) {
            push(&mut text, line[0].word.as_deref().unwrap_or_default());
            for node in line {
                push(&mut text, if node.word.is_some() { " " } else { "" });
                ranges.push(push(&mut text, &node.text));
            }
            push(&mut text, &(client_property(line[0].client) + "\n"));
        }
    }
    (text, ranges)
}

/// Patterns of one kind and client share a line, as far as it has room.
fn lines(mut rest: &[Node]) -> impl Iterator<Item = &[Node]> {
    std::iter::from_fn(move || {
        let first = rest.first()?;
        let mut width = first.word.as_ref().map_or(0, String::len) + client_property(first.client).len();
        let fits = |node: &&Node| {
            width += 1 + node.text.len();
            node.word.is_some() && (&node.word, node.client) == (&first.word, first.client) && width <= WIDTH
        };
        let length = rest.iter().take_while(fits).count().max(1);
        rest.split_off(..length)
    })
}
