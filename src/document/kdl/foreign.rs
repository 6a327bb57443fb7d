//! Habits from JSON, TOML, YAML and the shell, and what git leaves after a conflict.

use super::Value;
use super::scan::Scan;
use super::tokens::{Kind, Token};

const IMPORT: &str = "write `server NAME { … }`, or put it in the client's own file and run `ctx import`";

impl Scan<'_> {
    /// Skips a run of text in another format with one message for all of it, and tells whether there was one.
    pub fn skip_foreign(&mut self) -> bool {
        let Some((first, after)) = self.rest.split_first() else { return false };
        let written = self.written(&first.range);
        let is_json_member = self.starts_json_object(self.rest) && after.get(1).is_some_and(|it| it.kind == Kind::Open);
        if is_json_member || (first.kind == Kind::Open && self.starts_json_object(after)) {
            let problem = self.error("not_kdl", "this is JSON, but a profile is KDL", &first.range, "JSON starts here");
            self.report(problem.with_help(IMPORT));
            self.skip_object();
        } else if written == "[" {
            let problem =
                self.error("not_kdl", "this is TOML, but a profile is KDL", &first.range, "a table starts here");
            self.report(problem.with_help(IMPORT));
            self.skip_lines_while(|line| line.iter().take(2).any(|it| matches!(it.kind, Kind::Equals | Kind::Newline)));
        } else if written == "<<<<<<<" {
            let problem =
                self.error("merge_conflict", "a merge conflict is left in this file", &first.range, "it starts here");
            self.report(problem.with_help("keep the lines that you want, and remove git's markers"));
            while self.rest.first().is_some_and(|it| self.written(&it.range) != ">>>>>>>") {
                self.take_if(|_| true);
            }
            self.skip_lines_while(|_| false);
        } else {
            return false;
        }
        true
    }

    /// Whether `tokens` start with `"key":`.
    pub fn starts_json_object(&self, tokens: &[Token]) -> bool {
        let mut tokens = tokens.iter().skip_while(|token| token.kind == Kind::Newline);
        tokens.next().is_some_and(|key| key.kind == Kind::Quoted)
            && tokens.next().is_some_and(|colon| self.written(&colon.range) == ":")
    }

    fn skip_object(&mut self) {
        let mut depth = 0;
        while let Some(token) = self.take_if(|_| true) {
            depth += i32::from(token.kind == Kind::Open) - i32::from(token.kind == Kind::Close);
            if depth == 0 && token.kind == Kind::Close {
                break;
            }
        }
        self.take(Kind::Punctuation);
    }

    /// Skips this line, and those after it that are `foreign` too.
    fn skip_lines_while(&mut self, foreign: impl Fn(&[Token]) -> bool) {
        while let Some(token) = self.take_if(|_| true) {
            if token.kind == Kind::Newline && !foreign(self.rest) {
                break;
            }
        }
    }

    /// The name in `name: value` and `name = value`.
    pub fn without_separator(&mut self, name: &Token) -> Token {
        let written = self.written(&name.range);
        let mut own = name.clone();
        let end = match self.rest.first() {
            _ if name.kind == Kind::Bare && written.len() > 1 && written.ends_with(':') => {
                own.range.end -= 1;
                name.range.end
            }
            Some(next) if matches!(self.written(&next.range), "=" | ":") => {
                self.take(next.kind);
                next.range.end
            }
            _ => return own,
        };
        let message = format!("a node takes no `{}` after its name", self.written(&(end - 1..end)));
        let problem = self.error("unexpected_separator", message, &(end - 1..end), "remove this");
        let touches = self.rest.first().is_some_and(|next| next.range.start == end && next.kind != Kind::Newline);
        let problem = self.with_fix(problem, &(own.range.end..end), if touches { " " } else { "" });
        self.report(problem.with_help("a space is all that separates a name from its values, as in `version 1`"));
        own
    }

    /// Punctuation where a value should be. If it opens a list, these are the members.
    pub fn stray(&mut self, token: &Token) -> Vec<Value> {
        let written = self.written(&token.range);
        let problem = |code| self.error(code, format!("unexpected `{written}`"), &token.range, "remove this");
        match written {
            "[" => return self.list(token),
            "," => {
                let touches =
                    self.rest.first().is_some_and(|it| it.range.start == token.range.end && it.kind.is_value());
                let problem = self.with_fix(problem("unexpected_comma"), &token.range, if touches { " " } else { "" });
                self.report(problem.with_help("spaces separate values, and lines separate nodes"));
            }
            _ => self.report(problem("invalid_syntax").with_help("put it in quotes if it is part of a value")),
        }
        Vec::new()
    }

    /// Reads `["a", "b"]` as its members.
    fn list(&mut self, open: &Token) -> Vec<Value> {
        let (mut members, mut end) = (Vec::new(), None);
        while self.take(Kind::Newline).is_some() {}
        while end.is_none()
            && let Some(token) = self.take_if(|it| it.is_value() || it == Kind::Punctuation)
        {
            if token.kind.is_value() {
                members.push(self.value(token));
            } else if self.written(&token.range) == "]" {
                end = Some(token.range.end);
            } else {
                while self.take(Kind::Newline).is_some() {}
            }
        }
        let range = open.range.start..end.unwrap_or(open.range.end);
        let problem = self.error("unexpected_list", "KDL has no lists", &range, "brackets and commas");
        let problem = problem.with_help("write the values one after another, with spaces between them");
        let written: Vec<_> = members.iter().map(|member| self.written(&member.range)).collect();
        self.report(if end.is_some() { self.with_fix(problem, &range, &written.join(" ")) } else { problem });
        members
    }

    pub fn report_detached(&mut self, open: &Token) {
        let problem = self.error("misplaced_brace", "this block belongs to no node", &open.range, "starts a line");
        self.report(problem.with_help("move the `{` to the end of its node's line"));
    }

    pub fn report_comment(&mut self, comment: &Token) {
        let start = comment.range.start;
        self.report(if comment.kind == Kind::HashComment {
            let problem =
                self.error("hash_comment", "`#` does not start a comment", &(start..start + 1), "not a comment");
            self.with_fix(problem, &(start..start + 1), "//").with_help("write `//`")
        } else {
            self.error("unclosed_comment", "this comment is never closed", &(start..start + 2), "opened here")
                .with_help("close it with `*/`; comments nest, so a `/*` inside it, as in `docs/*.md`, needs one too")
        });
    }
}
