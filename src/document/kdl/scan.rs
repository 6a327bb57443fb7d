//! Walks the tokens once, reports each mistake, and writes out the valid KDL that was meant.
//!
//! This also keeps the parser from what it is slow on or overflows its stack with: comments, slashdashes, deep nesting
//! and long runs of errors.

use std::ops::Range;
use std::sync::Arc;

use super::literals::{is_not_text, mistake};
use super::quote;
use super::tokens::{Kind, Token, tokens};
use crate::model::secrets::is_secret_name;
use crate::model::{Diagnostic, Source, limits};

/// One top-level node.
#[derive(Default)]
pub struct Piece {
    pub kdl: String,
    /// Where each of its names, values and braces is in the source, in order.
    pub origins: Vec<Range<usize>>,
}

pub struct Scan<'a> {
    source: &'a Arc<Source>,
    /// What is left to read, without comments.
    pub rest: &'a [Token],
    /// The last token taken.
    last: Range<usize>,
    /// How many more `{` than `}` the file has.
    unclosed: usize,
    piece: Piece,
    problems: Vec<Diagnostic>,
}

pub fn scan(source: &Arc<Source>) -> (Vec<Piece>, Vec<Diagnostic>) {
    let mut scan = Scan { source, rest: &[], last: 0..0, unclosed: 0, piece: Piece::default(), problems: Vec::new() };
    let tokens = scan.without_comments(tokens(&source.text));
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
    (scan.rest, scan.unclosed) = (&tokens, count(Kind::Open).saturating_sub(count(Kind::Close)));
    let mut pieces = Vec::new();
    while let Some(token) = scan.next_node() {
        if scan.take(Kind::Close).is_some() {
            let problem = scan.error("unmatched_brace", "this `}` closes nothing", &token.range, "no block is open");
            scan.report(problem.with_help("remove it, or add the `{` that is missing above"));
            // A row of them is one mistake.
            while scan.take(Kind::Close).is_some() {}
        } else {
            scan.node(0);
            pieces.extend(Some(std::mem::take(&mut scan.piece)).filter(|piece| !piece.origins.is_empty()));
        }
    }
    (pieces, scan.problems)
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

    fn node(&mut self, depth: usize) {
        if self.slashdash() {
            return self.muted(|scan| scan.node(depth));
        }
        if self.skip_foreign() {
            return;
        }
        let Some(name) = self.take_if(Kind::is_value) else { return self.nameless(depth) };
        let own = self.without_separator(name);
        self.identifier(&own, "");
        while self.node_goes_on() {
            if self.slashdash() {
                self.muted(|scan| scan.part(name, depth));
            } else if !self.piece.kdl.ends_with('}') {
                self.part(name, depth);
            } else {
                self.after_block();
                break;
            }
        }
        self.piece.kdl.push('\n');
    }

    fn node_goes_on(&mut self) -> bool {
        if let [Token { kind: Kind::Newline, .. }, open @ Token { kind: Kind::Open, .. }, after @ ..] = self.rest
            && !self.piece.kdl.ends_with('}')
            && !self.starts_json_object(after)
        {
            self.report_detached(open);
            self.take(Kind::Newline);
        }
        self.rest.first().is_some_and(|next| !matches!(next.kind, Kind::Newline | Kind::Semicolon | Kind::Close))
    }

    /// An argument, a property or a block of the node called `name`.
    fn part(&mut self, name: &Token, depth: usize) {
        let previous = self.last.clone();
        let Some(token) = self.take_if(|_| true) else { return };
        if token.kind == Kind::Open {
            return self.block(token, name.indent, depth + 1);
        }
        if !token.kind.is_value() {
            return self.stray(token);
        }
        let after_mark = self.written(&previous).ends_with(['[', ',', ':', '=']) || self.written(&previous) == "/-";
        if previous.end != token.range.start || after_mark {
            return self.entry(token);
        }
        let problem = self.error("missing_space", "two values touch", &token.range, "no space before this");
        self.report(problem.with_help(r#"put a space between them, or write `\"` for a quote inside a string"#));
        while self.rest.first().is_some_and(|next| next.range.start == self.last.end && next.kind.is_value()) {
            self.take_if(Kind::is_value);
        }
    }

    fn entry(&mut self, first: &Token) {
        let Some(equals) = self.take(Kind::Equals) else { return self.value(first, " ") };
        let Some(value) = self.take_if(Kind::is_value) else {
            let problem = self.error("missing_value", "nothing follows this `=`", &equals.range, "expected a value");
            return self.report(problem.with_help(r#"give a value on the same line; an empty one is written """#));
        };
        self.identifier(first, " ");
        self.value(value, "=");
    }

    fn block(&mut self, open: &Token, indent: usize, depth: usize) {
        self.emit("", "{", &open.range);
        if depth > limits::PROFILE_DEPTH {
            let message = format!("blocks are nested more than {} deep", limits::PROFILE_DEPTH);
            let problem = self.error("too_deep", message, &open.range, "too deep");
            self.report(problem.with_help("a profile needs three levels at most; close each block with `}`"));
            (self.rest, self.unclosed) = (&[], 0);
        }
        // Where a `}` is missing, the block ends with its indentation.
        let is_indented = self.next_node().is_some_and(|first| first.indent > indent);
        while let Some(token) = self.next_node() {
            let is_outside = token.indent < indent || (token.indent == indent && token.kind != Kind::Close);
            if self.unclosed > 0 && is_indented && is_outside {
                break;
            }
            if self.take(Kind::Close).is_some() {
                return self.emit("", "}", &token.range);
            }
            self.node(depth);
        }
        if self.unclosed > 0 {
            self.unclosed -= 1;
            let problem = self.error("unclosed_block", "this block is never closed", &open.range, "opened here");
            self.report(problem.with_help("add `}` after its last line"));
        }
        self.emit("", "}", &(self.last.start..self.last.start));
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
        if token.kind != Kind::Open {
            return self.stray(token);
        }
        self.report_detached(token);
        self.muted(|scan| scan.block(token, token.indent, depth + 1));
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

    /// Reads without writing anything out.
    fn muted(&mut self, read: impl FnOnce(&mut Self)) {
        let kept = std::mem::take(&mut self.piece);
        read(self);
        self.piece = kept;
    }

    /// A node's name or a property's key. One that is not text is left for the vocabulary to refuse.
    fn identifier(&mut self, token: &Token, before: &str) {
        match self.written(&token.range) {
            written if token.kind == Kind::Bare && is_not_text(written) => {
                self.emit(before, &quote(written), &token.range)
            }
            _ => self.value(token, before),
        }
    }

    pub fn value(&mut self, token: &Token, before: &str) {
        let written = self.written(&token.range);
        let Some(mistake) = mistake(token.kind, written) else { return self.emit(before, written, &token.range) };
        let problem = self.error(mistake.code, mistake.message, &token.range, mistake.label);
        let label = self.piece.origins.last().map_or("", |it| self.written(it).trim_matches('"'));
        let help = match mistake.help {
            Some(help) => help.to_owned(),
            None if is_secret_name(label) => r##"put it in double quotes, or in #"…"# if it holds a backslash"##.into(),
            None => format!("write `{}`", mistake.meant),
        };
        let problem = problem.with_help(help);
        self.report(if mistake.help.is_none() {
            self.with_fix(problem, &token.range, &mistake.meant)
        } else {
            problem
        });
        self.emit(before, &mistake.meant, &token.range);
    }

    fn emit(&mut self, before: &str, kdl: &str, origin: &Range<usize>) {
        self.piece.kdl.extend([before, kdl]);
        self.piece.origins.push(origin.clone());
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
