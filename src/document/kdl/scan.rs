//! Walks the tokens once, reports each mistake, and builds the nodes that were meant.

use std::ops::Range;
use std::sync::Arc;

use super::literals::{Mistake, decode, is_not_text, mistake};
use super::tokens::{Kind, Token, tokens};
use super::{Block, Literal, Node, Value};
use crate::model::secrets::is_secret_name;
use crate::model::{Diagnostic, Source, limits};

pub struct Scan<'a> {
    source: &'a Arc<Source>,
    /// What is left to read, without comments.
    pub rest: &'a [Token],
    /// The last token taken.
    last: Range<usize>,
    /// How many more `{` than `}` the file has.
    unclosed: usize,
    /// The last name or value read, which tells whether the next one is a secret.
    label: Range<usize>,
    problems: Vec<Diagnostic>,
}

pub fn scan(source: &Arc<Source>) -> (Vec<Node>, Vec<Diagnostic>) {
    let mut scan = Scan { source, rest: &[], last: 0..0, unclosed: 0, label: 0..0, problems: Vec::new() };
    let tokens = scan.without_comments(tokens(&source.text));
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
    (scan.rest, scan.unclosed) = (&tokens, count(Kind::Open).saturating_sub(count(Kind::Close)));
    let mut nodes = Vec::new();
    while let Some(token) = scan.next_node() {
        if scan.take(Kind::Close).is_some() {
            let problem = scan.error("unmatched_brace", "this `}` closes nothing", &token.range, "no block is open");
            scan.report(problem.with_help("remove it, or add the `{` that is missing above"));
            // A row of them is one mistake.
            while scan.take(Kind::Close).is_some() {}
        } else {
            nodes.extend(scan.node(0));
        }
    }
    (nodes, scan.problems)
}

impl<'a> Scan<'a> {
    fn without_comments(&mut self, mut tokens: Vec<Token>) -> Vec<Token> {
        let mut continues = false;
        tokens.retain(|token| {
            match token.kind {
                Kind::Newline => return !std::mem::take(&mut continues),
                Kind::Continuation => continues = true,
                Kind::Comment => {}
                Kind::HashComment | Kind::UnclosedComment => self.report_comment(token),
                _ => return true,
            }
            false
        });
        tokens
    }

    /// Skips to where a node or a `}` is.
    fn next_node(&mut self) -> Option<&'a Token> {
        while self.take(Kind::Newline).or_else(|| self.take(Kind::Semicolon)).is_some() {}
        self.rest.first().filter(|_| self.problems.len() < limits::PROBLEMS)
    }

    /// Nothing for a node that is commented out, or for text that is no node.
    fn node(&mut self, depth: usize) -> Option<Node> {
        if self.slashdash() {
            self.node(depth);
            return None;
        }
        if self.skip_foreign() {
            return None;
        }
        let Some(first) = self.take_if(Kind::is_value) else {
            self.nameless(depth);
            return None;
        };
        let name = self.without_separator(first);
        self.label = 0..0;
        let mut node = Node::named(self.identifier(&name));
        while self.node_goes_on(&node) {
            if self.slashdash() {
                let label = self.label.clone();
                self.part(&mut Node::named(node.name.clone()), first.indent, depth);
                self.label = label;
            } else if node.block.is_none() {
                self.part(&mut node, first.indent, depth);
            } else {
                self.after_block();
                break;
            }
        }
        Some(node)
    }

    fn node_goes_on(&mut self, node: &Node) -> bool {
        if let [Token { kind: Kind::Newline, .. }, open @ Token { kind: Kind::Open, .. }, after @ ..] = self.rest
            && node.block.is_none()
            && !self.starts_json_object(after)
        {
            self.report_detached(open);
            self.take(Kind::Newline);
        }
        self.rest.first().is_some_and(|next| !matches!(next.kind, Kind::Newline | Kind::Semicolon | Kind::Close))
    }

    /// Adds an argument, a property or a block to `node`.
    fn part(&mut self, node: &mut Node, indent: usize, depth: usize) {
        let previous = self.last.clone();
        let Some(token) = self.take_if(|_| true) else { return };
        if token.kind == Kind::Open {
            node.block = Some(self.block(token, indent, depth + 1));
            return;
        }
        if !token.kind.is_value() {
            return self.stray(token).into_iter().for_each(|member| node.add(None, member));
        }
        let after_mark = self.written(&previous).ends_with(['[', ',', ':', '=']) || self.written(&previous) == "/-";
        if previous.end != token.range.start || after_mark {
            return self.entry(node, token);
        }
        let problem = self.error("missing_space", "two values touch", &token.range, "no space before this");
        self.report(problem.with_help(r#"put a space between them, or write `\"` for a quote inside a string"#));
        while self.rest.first().is_some_and(|next| next.range.start == self.last.end && next.kind.is_value()) {
            self.take_if(Kind::is_value);
        }
    }

    fn entry(&mut self, node: &mut Node, first: &Token) {
        let Some(equals) = self.take(Kind::Equals) else { return node.add(None, self.value(first)) };
        let Some(value) = self.take_if(Kind::is_value) else {
            let problem = self.error("missing_value", "nothing follows this `=`", &equals.range, "expected a value");
            return self.report(problem.with_help(r#"give a value on the same line; an empty one is written """#));
        };
        node.add(Some(self.identifier(first)), self.value(value));
    }

    fn block(&mut self, open: &Token, indent: usize, depth: usize) -> Block {
        if depth > limits::PROFILE_DEPTH {
            let message = format!("blocks are nested more than {} deep", limits::PROFILE_DEPTH);
            let problem = self.error("too_deep", message, &open.range, "too deep");
            self.report(problem.with_help("a profile needs three levels at most; close each block with `}`"));
            (self.rest, self.unclosed) = (&[], 0);
        }
        // Where a `}` is missing, the block ends with its indentation.
        let is_indented = self.next_node().is_some_and(|first| first.indent > indent);
        let mut nodes = Vec::new();
        while let Some(token) = self.next_node() {
            let is_outside = token.indent < indent || (token.indent == indent && token.kind != Kind::Close);
            if self.unclosed > 0 && is_indented && is_outside {
                break;
            }
            if self.take(Kind::Close).is_some() {
                return Block { nodes, range: open.range.start..token.range.end };
            }
            nodes.extend(self.node(depth));
        }
        if self.unclosed > 0 {
            self.unclosed -= 1;
            let problem = self.error("unclosed_block", "this block is never closed", &open.range, "opened here");
            self.report(problem.with_help("add `}` after its last line"));
        }
        Block { nodes, range: open.range.start..self.last.start }
    }

    /// Drops the values that follow a block on its line.
    fn after_block(&mut self) {
        let was_closed = self.written(&self.last) == "}";
        let Some(first) = self.take_if(|next| was_closed && next.is_value()) else { return };
        while self.take_if(|next| next.is_value() || next == Kind::Equals).is_some() {}
        let range = first.range.start..self.last.end;
        let problem = self.error("invalid_syntax", "a node ends with its block", &range, "follows the `}`");
        self.report(problem.with_help("start a new line, or move arguments and properties before the `{`"));
    }

    /// A line that starts with something other than a name.
    fn nameless(&mut self, depth: usize) {
        let Some(token) = self.take_if(|_| true) else { return };
        if token.kind == Kind::Open {
            self.report_detached(token);
            self.block(token, token.indent, depth + 1);
        } else {
            self.stray(token);
        }
    }

    /// Takes a `/-`, and tells whether something that it can comment out comes next.
    fn slashdash(&mut self) -> bool {
        let Some(slashdash) = self.take(Kind::Slashdash) else { return false };
        while self.take(Kind::Newline).is_some() {}
        let applies = self.rest.first().is_some_and(|next| next.kind.is_value() || next.kind == Kind::Open);
        if !applies {
            let problem =
                self.error("invalid_syntax", "`/-` has nothing to comment out", &slashdash.range, "stands alone");
            self.report(problem.with_help("put it before a node, a value or a block; `//` starts a comment"));
        }
        applies
    }

    /// A node's name or a property's key. One that is not text is left for the vocabulary to refuse.
    fn identifier(&mut self, token: &Token) -> Value {
        let written = self.written(&token.range);
        if token.kind == Kind::Bare && is_not_text(written) {
            return Value { text: written.to_owned(), literal: Literal::Text, range: token.range.clone() };
        }
        self.value(token)
    }

    pub fn value(&mut self, token: &Token) -> Value {
        let (written, range) = (self.written(&token.range), token.range.clone());
        let meant = mistake(token.kind, written).map(|mistake| self.report_mistake(mistake, &range));
        let (literal, text) = decode(meant.as_deref().unwrap_or(written)).unwrap_or_else(|| {
            let problem = self.error("invalid_syntax", "this value is not valid KDL", &range, "cannot be read");
            self.report(problem.with_help("put it in double quotes"));
            (Literal::Text, None)
        });
        self.label = range.clone();
        Value { text: text.unwrap_or_else(|| written.to_owned()), literal, range }
    }

    /// Returns what was meant.
    fn report_mistake(&mut self, mistake: Mistake, range: &Range<usize>) -> String {
        let problem = self.error(mistake.code, mistake.message, range, mistake.label);
        self.report(match mistake.help {
            Some(help) => problem.with_help(help),
            None if is_secret_name(self.written(&self.label).trim_matches('"')) => self
                .with_fix(problem, range, &mistake.meant)
                .with_help(r##"put it in double quotes, or in #"…"# if it holds a backslash"##),
            None => self.with_fix(problem, range, &mistake.meant).with_help(format!("write `{}`", mistake.meant)),
        });
        mistake.meant
    }

    pub fn take(&mut self, kind: Kind) -> Option<&'a Token> {
        self.take_if(|next| next == kind)
    }

    pub fn take_if(&mut self, wanted: impl Fn(Kind) -> bool) -> Option<&'a Token> {
        let (token, rest) = self.rest.split_first().filter(|(token, _)| wanted(token.kind))?;
        (self.rest, self.last) = (rest, token.range.clone());
        Some(token)
    }

    pub fn written(&self, range: &Range<usize>) -> &'a str {
        &self.source.text[range.clone()]
    }

    pub fn error(
        &self,
        code: &'static str,
        message: impl Into<String>,
        range: &Range<usize>,
        label: &str,
    ) -> Diagnostic {
        Diagnostic::error(code, message).at(&self.source.span(range.clone()), label)
    }

    pub fn with_fix(&self, problem: Diagnostic, range: &Range<usize>, replacement: &str) -> Diagnostic {
        problem.with_fix(&self.source.span(range.clone()), replacement)
    }

    pub fn report(&mut self, problem: Diagnostic) {
        if self.problems.len() < limits::PROBLEMS {
            self.problems.push(problem);
        }
    }
}
