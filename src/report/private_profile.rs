//! Finds what to hide in the text of a private profile. The text may be malformed, so a value is shown only where the
//! language says what it is for.

use std::ops::Range;

use crate::document::kdl::tokens::{Kind, Token, tokens};
use crate::model::secrets::{Public, Purpose, is_plain_words, secrets_in_lines, shifted};
use crate::model::variables;
use crate::profile::vocabulary::{self, TOP, Word};

/// The ranges to hide, from the first to the last.
pub fn secrets(text: &str, public: Public) -> Vec<Range<usize>> {
    let tokens = tokens(text);
    let (mut secrets, mut node, mut continues) = (Vec::new(), None::<Node>, false);
    for (at, token) in tokens.iter().enumerate() {
        let (written, range) = (&text[token.range.clone()], content(text, token));
        let neighbour = |at: usize, kind| tokens.get(at).is_some_and(|it: &Token| it.kind == kind);
        let touches = |next: &Token| next.kind.is_value() && next.range.start == token.range.end;
        let purpose = match (token.kind, &mut node) {
            (Kind::Comment | Kind::HashComment | Kind::UnclosedComment, _) => {
                secrets.extend(shifted(secrets_in_lines(&text[range.clone()], public), range.start));
                continue;
            }
            (Kind::Continuation, _) => {
                continues = true;
                continue;
            }
            (Kind::Newline, _) if std::mem::take(&mut continues) => continue,
            (Kind::Newline | Kind::Semicolon | Kind::Open | Kind::Close, _) => {
                node = None;
                continue;
            }
            (Kind::Slashdash | Kind::Equals | Kind::Punctuation, _) => continue,
            (_, None) => {
                node = Some(Node { word: word(TOP, written), arguments: 0, property: "" });
                name_if(is_plain_words(written))
            }
            // Where a quote has slipped, a part of a value can pass for a whole one.
            _ if token.kind == Kind::UnclosedString || tokens.get(at + 1).is_some_and(touches) => Purpose::Opaque,
            _ if neighbour(at - 1, Kind::Slashdash) => Purpose::Opaque,
            (_, Some(node)) if neighbour(at - 1, Kind::Equals) => node.property_value(),
            (_, Some(node)) if neighbour(at + 1, Kind::Equals) => node.property_key(written),
            (_, Some(node)) => node.argument(&text[range.clone()]),
        };
        secrets.extend(shifted(purpose.secrets(&text[range.clone()], public), range.start));
    }
    secrets
}

/// The node that is being read.
struct Node<'a> {
    word: Option<&'static Word>,
    arguments: usize,
    /// The last key.
    property: &'a str,
}

impl<'a> Node<'a> {
    fn argument(&mut self, text: &str) -> Purpose {
        let index = self.arguments;
        self.arguments += 1;
        match (self.word.filter(|word| word.argument(index).is_some()).map(|word| word.name), index) {
            (Some("command"), 0) => Purpose::Program,
            (Some("command" | "url"), _) => Purpose::Argument,
            (Some("env" | "header" | "with" | "extra"), _) => {
                name_if(index == 0 && variables::is_name(&text.trim_end_matches(':').replace(['-', '.'], "_")))
            }
            (name, _) => name_if(name.is_some()),
        }
    }

    fn property_key(&mut self, key: &'a str) -> Purpose {
        self.property = key;
        match self.word {
            Some(word) if word.name == "command" => Purpose::Argument,
            // As in `env NAME=value`.
            Some(word) if word.properties.is_empty() => self.argument(key),
            word => name_if(word.is_some() && is_plain_words(key)),
        }
    }

    fn property_value(&self) -> Purpose {
        let field = self.word.and_then(|word| word.property(self.property));
        name_if(field.is_some_and(|field| !["default", "json"].contains(&field.name)))
    }
}

fn name_if(is_name: bool) -> Purpose {
    if is_name { Purpose::Name } else { Purpose::Opaque }
}

/// The word called `name`, wherever it belongs.
pub fn word(words: &[&'static Word], name: &str) -> Option<&'static Word> {
    vocabulary::find(words, name).or_else(|| words.iter().find_map(|parent| word(parent.children, name)))
}

/// The token without the marks of a string or a comment.
fn content(text: &str, token: &Token) -> Range<usize> {
    let written = &text[token.range.clone()];
    let (rest, end) = match token.kind {
        Kind::Quoted => (written.trim_start_matches('#').trim_start_matches('"'), &['"', '#'][..]),
        Kind::UnclosedString => (written.trim_start_matches(['#', '"']), &[][..]),
        Kind::Comment | Kind::HashComment | Kind::UnclosedComment => {
            (written.trim_start_matches(['/', '*', '#', ' ']), &['*', '/'][..])
        }
        _ => (written, &[][..]),
    };
    let start = token.range.end - rest.len();
    start..start + rest.trim_end_matches(end).len()
}
