//! Nodes for a profile, each tried against the engine before it is kept.
//!
//! Clients and projects have too many corners to foresee. So a node that causes an error, or that would change a file
//! unasked, gives way to its fallback, until the plan is clean.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Notes;
use crate::engine::{Draft, Request, Resolution, Snapshot};
use crate::model::{Client, Diagnostic, Diagnostics, Scope, Severity, Span};
use crate::plan::{Action, Goal};

/// Patterns are joined into one node up to this many columns.
const WIDTH: usize = 100;

/// The paragraphs of a profile, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Servers,
    Memory,
    Sources,
    Rules,
    Untracked,
}

impl Section {
    fn comment(self) -> &'static str {
        match self {
            Self::Servers => "// MCP servers\n",
            Self::Memory => "// Instructions\n",
            Self::Sources => "// Agents, skills and commands. Their files stay where they are.\n",
            Self::Rules => "// Switches. The last rule that matches decides.\n",
            Self::Untracked => "// Git ignores these outputs, so each person's `ctx apply` writes them.\n",
        }
    }
}

#[derive(Clone)]
pub struct Node {
    pub section: Section,
    /// The word before `text`, if that is a pattern which can share a line with others.
    pub word: Option<String>,
    pub text: String,
    pub client: Option<Client>,
    /// The client that it is meant to give something new.
    pub gives: Option<Client>,
    /// What the user is told of if it fails. Nothing where the fallback does the same job.
    pub loss: Option<String>,
    pub fallback: Vec<Node>,
}

impl Node {
    pub fn new(section: Section, text: String) -> Self {
        Self { section, word: None, text, client: None, gives: None, loss: None, fallback: Vec::new() }
    }

    /// Whether `profile` has this rule, or this commented-out server, already.
    pub fn is_in(&self, profile: &str) -> bool {
        let head = self.text.lines().nth(usize::from(self.text.starts_with("//")));
        (self.section == Section::Rules || self.text.starts_with("//"))
            && profile.lines().any(|line| Some(line) == head)
    }
}

pub struct Proposal<'a> {
    pub snapshot: &'a Snapshot,
    /// The profile that the nodes are appended to.
    pub base: Draft,
    /// Whether each paragraph gets a comment.
    pub commented: bool,
    pub nodes: Vec<Node>,
}

impl<'a> Proposal<'a> {
    /// The profile with the nodes that hold, and what it resolves to. `request` holds every other edit.
    pub fn settle(mut self, request: &Request, notes: &mut Notes) -> Result<(Draft, Resolution<'a>), Diagnostics> {
        loop {
            self.nodes.sort_by_key(|node| node.section);
            let (text, ranges) = self.print();
            let draft = Draft { text, ..self.base.clone() };
            let mut request = request.clone();
            request.drafts.push(draft.clone());
            let name = self.snapshot.project.tree().name(draft.file);
            let mut trial = Trial { nodes: &self.nodes, name, ranges, faults: BTreeMap::new() };
            let outcome = trial.run(self.snapshot, &request);
            let mut faults = trial.faults;
            if faults.is_empty() {
                return outcome.map(|resolution| (draft, resolution));
            }
            for (at, node) in std::mem::take(&mut self.nodes).into_iter().enumerate() {
                let Some(reason) = faults.remove(&at) else {
                    self.nodes.push(node);
                    continue;
                };
                node.loss.into_iter().for_each(|loss| notes.withhold(loss, node.gives, &reason));
                self.nodes.extend(node.fallback);
            }
        }
    }

    /// The text, and where each node stands in it.
    fn print(&self) -> (String, Vec<Range<usize>>) {
        let mut text = self.base.text.clone();
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let push = |text: &mut String, part: &str| {
            let start = text.len();
            text.push_str(&part.replace('\n', newline));
            start..text.len()
        };
        let mut ranges = Vec::new();
        for paragraph in self.nodes.chunk_by(|a, b| a.section == b.section) {
            let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
            push(&mut text, gap);
            push(&mut text, if self.commented { paragraph[0].section.comment() } else { "" });
            for line in lines(paragraph) {
                push(&mut text, line[0].word.as_deref().unwrap_or_default());
                for node in line {
                    push(&mut text, if node.word.is_some() { " " } else { "" });
                    ranges.push(push(&mut text, &node.text));
                }
                push(&mut text, &line[0].client.map_or("\n".to_owned(), |client| format!(" client={client}\n")));
            }
        }
        (text, ranges)
    }
}

fn lines(paragraph: &[Node]) -> impl Iterator<Item = &[Node]> {
    let alike = paragraph.chunk_by(|a, b| a.word.is_some() && a.word == b.word && a.client == b.client);
    alike.flat_map(|nodes| {
        let widest = nodes.iter().map(|node| node.text.len() + 1).max().unwrap_or(1);
        nodes.chunks((WIDTH / widest).max(1))
    })
}

/// One run of the engine over a proposal.
struct Trial<'a> {
    nodes: &'a [Node],
    /// The profile's name in spans.
    name: String,
    ranges: Vec<Range<usize>>,
    /// Why nodes cannot stay, by their positions.
    faults: BTreeMap<usize, String>,
}

impl Trial<'_> {
    fn run<'a>(&mut self, snapshot: &'a Snapshot, request: &Request) -> Result<Resolution<'a>, Diagnostics> {
        let errors = |problems: &Diagnostics| -> Vec<Diagnostic> {
            problems.iter().filter(|problem| problem.severity == Severity::Error).cloned().collect()
        };
        let resolution = snapshot.resolve(request).inspect_err(|problems| {
            for problem in errors(problems) {
                let reason = match problem.message.split_once(", which server") {
                    Some((limit, _)) if problem.code == "inexpressible" => format!("{limit} without `wrap`"),
                    _ => problem.message.clone(),
                };
                self.blame(problem.labels.iter().map(|label| &label.span), &reason);
            }
        })?;
        let plan = resolution.plan(Goal::Converge, false).inspect_err(|problems| {
            errors(problems).iter().for_each(|problem| self.blame_for_file(&resolution, problem));
        })?;
        for change in plan.changes.iter().filter(|it| it.scope == Scope::Shared || snapshot.project.global) {
            let gives = change.asked_by.as_ref().and_then(|span| self.node_at(span)).map(|at| self.gives(at));
            let reason = match (change.action, gives) {
                (Action::Conflict, _) => format!("ctx would overwrite what was written by hand in {}", change.file),
                (Action::Create | Action::Update, Some(false)) => format!("ctx would have to change {}", change.file),
                _ => continue,
            };
            self.blame(&change.asked_by, &reason);
        }
        Ok(resolution)
    }

    /// Blames the nodes that want something in the file or folder that `problem` is about.
    fn blame_for_file(&mut self, resolution: &Resolution, problem: &Diagnostic) {
        let Some(file) = problem.file_name() else { return };
        let entries = resolution.shared_entries.entries.values().chain(resolution.personal_entries.entries.values());
        let concerned = entries.filter(|entry| resolution.snapshot.project.name(&entry.slot.target).starts_with(file));
        concerned.for_each(|entry| self.blame(&entry.asked_by, &problem.message));
    }

    /// Blames the node at one of `spans`. What a client has already outranks what it is offered.
    fn blame<'s>(&mut self, spans: impl IntoIterator<Item = &'s Span>, reason: &str) {
        let culprit = spans.into_iter().filter_map(|span| self.node_at(span)).min_by_key(|&at| !self.gives(at));
        if let Some(at) = culprit {
            self.faults.entry(at).or_insert_with(|| reason.to_owned());
        }
    }

    fn gives(&self, at: usize) -> bool {
        self.nodes[at].gives.is_some()
    }

    fn node_at(&self, span: &Span) -> Option<usize> {
        let at = self.ranges.partition_point(|range| range.end <= span.range.start);
        (span.source.name == self.name && self.ranges.get(at)?.start < span.range.end).then_some(at)
    }
}
