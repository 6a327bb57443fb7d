//! The words of each node in KDL that is still being typed. Unlike the parser, this keeps what is unfinished.

use std::ops::Range;

use crate::document::kdl::tokens::{Kind, Token, tokens};
use crate::model::limits;

/// A node's name, an argument, or a property.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// A property's name, and where that starts.
    pub key: Option<(String, usize)>,
    /// The value without its quotes.
    pub text: String,
    /// The value with its quotes.
    pub range: Range<usize>,
    /// A string whose closing quote is still missing.
    pub unclosed: bool,
}

/// One node without its block.
#[derive(Debug, Default)]
pub struct Node {
    /// The names of the nodes around it, outermost first.
    pub parents: Vec<String>,
    pub entries: Vec<Entry>,
    /// The cursor's places that count as inside a comment.
    pub comments: Vec<Range<usize>>,
    /// Where the line end, `;` or brace that ends it is.
    pub end: usize,
}

/// Every node in order, with an empty one for each line that has none.
pub fn nodes(text: &str) -> impl Iterator<Item = Node> {
    let (mut tokens, mut parents) = (tokens(text).into_iter(), Some(Vec::new()));
    std::iter::from_fn(move || {
        let mut around = parents.take().filter(|it| it.len() <= limits::DEPTH)?;
        let mut node = Node { parents: around.clone(), end: text.len(), ..Node::default() };
        let Some(last) = node.read(text, &mut tokens) else { return Some(node) };
        match last.kind {
            Kind::Open => around.push(node.name().unwrap_or_default().to_owned()),
            Kind::Close => drop(around.pop()),
            _ => {}
        }
        parents = Some(around);
        Some(Node { end: last.range.start, ..node })
    })
}

impl Node {
    pub fn name(&self) -> Option<&str> {
        self.entries.first().map(|entry| entry.text.as_str())
    }

    /// Takes tokens up to the one that ends the node, and returns that.
    fn read(&mut self, text: &str, tokens: &mut impl Iterator<Item = Token>) -> Option<Token> {
        let mut continued = false;
        for token in tokens {
            let Range { start, end } = token.range;
            match token.kind {
                Kind::Newline if std::mem::take(&mut continued) => {}
                Kind::Newline | Kind::Semicolon | Kind::Open | Kind::Close => return Some(token),
                Kind::Continuation => continued = true,
                Kind::Comment if text[start..].starts_with("/*") => self.comments.push(start + 1..end),
                Kind::Comment | Kind::HashComment | Kind::UnclosedComment => self.comments.push(start + 1..end + 1),
                Kind::Slashdash | Kind::Punctuation | Kind::Annotation => {}
                Kind::Equals => {
                    let key = self.entries.pop().map(|name| (name.text, name.range.start));
                    self.entries.push(Entry { key, range: end..end, ..Entry::default() });
                }
                Kind::Bare | Kind::Quoted | Kind::UnclosedString | Kind::Misquoted => {
                    let key = self.entries.pop_if(|it| it.range == (start..start)).and_then(|it| it.key);
                    self.entries.push(Entry { key, ..Entry::of(text, token) });
                }
            }
        }
        None
    }
}

impl Entry {
    fn of(text: &str, Token { kind, range, .. }: Token) -> Self {
        let written = &text[range.clone()];
        let content = match kind {
            Kind::Quoted => written.trim_matches('#').trim_matches('"'),
            Kind::UnclosedString => written.trim_start_matches('#').trim_start_matches('"'),
            _ => written,
        };
        Self { key: None, text: content.to_owned(), range, unclosed: kind == Kind::UnclosedString }
    }

    /// Where it starts, with its key.
    pub fn start(&self) -> usize {
        self.key.as_ref().map_or(self.range.start, |(_, start)| *start)
    }
}
