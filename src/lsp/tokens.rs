//! The words of each node in KDL that is still being typed. Unlike the parser, this gives up on nothing.

use std::ops::Range;

use crate::model::limits;

/// A node's name, an argument, or a property.
#[derive(Clone, Debug, Default)]
pub struct Token {
    /// A property's name, and where that starts.
    pub key: Option<(String, usize)>,
    /// Without its quotes.
    pub text: String,
    /// With its quotes.
    pub range: Range<usize>,
    /// A string whose closing quote is still missing.
    pub unclosed: bool,
}

/// One node without its block.
#[derive(Debug, Default)]
pub struct Node {
    /// The names of the nodes around it, outermost first.
    pub parents: Vec<String>,
    pub tokens: Vec<Token>,
    pub comments: Vec<Range<usize>>,
    /// Where the line end, `;` or brace that ends it is.
    pub end: usize,
}

/// Every node in order, with an empty one for each line that has none.
pub fn nodes(text: &str) -> impl Iterator<Item = Node> {
    let (mut at, mut parents) = (0, Vec::new());
    std::iter::from_fn(move || {
        let node = (at <= text.len() && parents.len() <= limits::DEPTH).then(|| node(text, at, parents.clone()))?;
        match text.as_bytes().get(node.end) {
            Some(b'{') => parents.push(node.tokens.first().map(|name| name.text.clone()).unwrap_or_default()),
            Some(b'}') => drop(parents.pop()),
            _ => {}
        }
        at = node.end + 1;
        Some(node)
    })
}

fn node(text: &str, start: usize, parents: Vec<String>) -> Node {
    let mut node = Node { parents, end: start, ..Node::default() };
    let mut continued = false;
    while let Some(first) = text[node.end..].chars().next() {
        let (at, rest) = (node.end, &text[node.end..]);
        node.end += match first {
            '\n' if std::mem::take(&mut continued) => 1,
            '\n' | ';' | '{' | '}' => break,
            '\\' => {
                continued = true;
                1
            }
            '/' if rest.starts_with("/-") => 2,
            _ if let Some(length) = comment(rest) => {
                // The cursor at the end of a line comment is still inside it.
                node.comments.push(at + 1..at + length + usize::from(!rest[..length].ends_with("*/")));
                length
            }
            _ if is_space(first) => first.len_utf8(),
            _ => {
                let token = entry(text, at);
                let length = token.range.end - at;
                node.tokens.push(token);
                length
            }
        };
    }
    node
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// The length of the comment that `rest` starts with.
fn comment(rest: &str) -> Option<usize> {
    if rest.starts_with("//") {
        return rest.lines().next().map(str::len);
    }
    rest.starts_with("/*").then_some(())?;
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < rest.len() {
        (at, depth) = match rest.as_bytes()[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

fn entry(text: &str, at: usize) -> Token {
    let first = value(text, at);
    if !text[first.range.end..].starts_with('=') {
        return first;
    }
    Token { key: Some((first.text, at)), ..value(text, first.range.end + 1) }
}

fn value(text: &str, at: usize) -> Token {
    let rest = &text[at..];
    let (content, length, unclosed) = string(rest).unwrap_or_else(|| {
        let length = rest.find(|c| is_space(c) || "{};=\\\"".contains(c)).unwrap_or(rest.len());
        (&rest[..length], length, false)
    });
    Token { key: None, text: content.to_owned(), range: at..at + length, unclosed }
}

/// The content and length of the string that `rest` starts with, and whether it lacks its end.
fn string(rest: &str) -> Option<(&str, usize, bool)> {
    let (fence, quoted) = rest.split_at(rest.len() - rest.trim_start_matches('#').len());
    let quotes = ["\"\"\"", "\""].into_iter().find(|quotes| quoted.starts_with(quotes))?;
    let (body, closer) = (&quoted[quotes.len()..], format!("{quotes}{fence}"));
    let mut escaped = false;
    let end = body.char_indices().find(|&(at, c)| {
        let ends = !escaped && (body[at..].starts_with(&closer) || (quotes.len() == 1 && matches!(c, '\r' | '\n')));
        escaped = !escaped && fence.is_empty() && c == '\\';
        ends
    });
    let (content, after) = body.split_at(end.map_or(body.len(), |(at, _)| at));
    let closed = after.starts_with(&closer);
    Some((content, closer.len() + content.len() + if closed { closer.len() } else { 0 }, !closed))
}
