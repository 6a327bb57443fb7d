//! The meaning of a `policy` block.

use super::{Decoder, for_example, is_repository};
use crate::document::kdl::{Node, Value};
use crate::model::{Code, Spanned};
use crate::profile::vocabulary::{self, TOP};
use crate::profile::{Policy, Requirement};

impl Decoder<'_> {
    pub(super) fn policy(&mut self, node: &Node) -> Policy {
        if node.children().is_empty() && !self.has_error_in(&node.range()) {
            let problem =
                self.error(Code::MissingNode, "this policy says nothing", &node.head, "would allow everything");
            self.report(problem.with_help(vocabulary::find(TOP, "policy").map(for_example).unwrap_or_default()));
        }
        let lines = |word: &'static str| node.children().iter().filter(move |line| line.is(word));
        let required = lines("require").filter_map(|line| self.requirement(line)).collect();
        let mut patterns = |word, is_valid: fn(&mut Self, &Value) -> bool| {
            let head = &lines(word).next()?.head;
            let valid = lines(word).flat_map(|line| &line.arguments).filter(|pattern| is_valid(self, pattern));
            let patterns = valid.map(|pattern| pattern.text.clone()).collect();
            Some(Spanned { value: patterns, span: self.span(head) })
        };
        Policy {
            servers: patterns("servers", Self::is_server_pattern),
            sources: patterns("sources", Self::is_repository_pattern),
            pinned: lines("pinned").next().map(|line| self.span(&line.head)),
            required,
        }
    }

    fn requirement(&mut self, line: &Node) -> Option<Requirement> {
        let url = &line.arguments[0];
        self.is_repository_pattern(url).then(|| Requirement {
            remote: self.remote(url, line),
            path: line.property("path").map(|path| path.text.clone()),
            span: self.span(&line.head),
        })
    }

    fn is_server_pattern(&mut self, pattern: &Value) -> bool {
        self.passes(pattern.text.trim().is_empty().then(|| {
            self.error(Code::InvalidGlob, "the pattern is empty", &pattern.range, "matches nothing")
                .with_help("write a URL or a command line")
        }))
    }

    fn is_repository_pattern(&mut self, pattern: &Value) -> bool {
        self.passes((!is_repository(&pattern.text)).then(|| {
            self.error(Code::BadGitUrl, "this is no address of a git repository", &pattern.range, "matches nothing")
                .with_help("write it in full, such as \"https://example.com/team/base.git\"")
        }))
    }
}
