//! Nodes for a profile, each tried against the engine before it is kept.
//!
//! Clients and projects have too many corners to foresee. So a node that causes an error, or that would change a file
//! unasked, gives way to its fallback, until the plan is clean.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Notes;
use super::node::{self, Node, Role};
use super::said::Said;
use crate::engine::{Draft, Request, Resolution, Snapshot};
use crate::files::LOCAL_PROFILE;
use crate::model::{Code, Diagnostic, Diagnostics, Scope, Severity, Span};
use crate::plan::{Action, Change};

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
        let base = self.base.text.clone();
        let said = Said::by(&base);
        loop {
            self.nodes.retain(|node| !said.includes(node));
            self.nodes.sort_by_key(|node| node.section);
            let (text, ranges) = node::print(&self.base.text, &self.nodes, self.commented);
            let draft = Draft { text, ..self.base.clone() };
            let mut request = request.clone();
            request.drafts.push(draft.clone());
            let name = self.snapshot.project.tree().name(draft.file);
            let mut trial = Trial { nodes: &self.nodes, name, ranges, faults: BTreeMap::new() };
            let outcome = trial.run(self.snapshot, &request);
            let faults = trial.faults;
            if faults.is_empty() {
                notes.remarks.extend(self.nodes.into_iter().filter_map(|node| node.remark));
                return outcome.map(|resolution| (draft, resolution));
            }
            self.fall_back(&faults, notes);
        }
    }

    fn fall_back(&mut self, faults: &BTreeMap<usize, String>, notes: &mut Notes) {
        for (at, node) in std::mem::take(&mut self.nodes).into_iter().enumerate() {
            let Some(reason) = faults.get(&at) else {
                self.nodes.push(node);
                continue;
            };
            match node.loss {
                Some(loss) if node.role == Role::Shares => notes.withhold(loss, reason),
                Some(loss) => notes.leave(loss, reason),
                None => {}
            }
            self.nodes.extend(node.fallback);
        }
    }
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
        let resolution = snapshot.resolve(request).inspect_err(|problems| {
            for problem in errors(problems) {
                self.blame(problem.labels.iter().map(|label| &label.span), &reason(problem));
            }
        })?;
        let plan = resolution.plan().inspect_err(|problems| {
            errors(problems).for_each(|problem| self.blame_for_file(&resolution, problem));
        })?;
        // A person's own files may gain entries, but lose nothing.
        let counts = |it: &&Change| {
            it.scope == Scope::Shared
                || snapshot.project.global
                || (self.name == LOCAL_PROFILE && it.action == Action::Conflict)
        };
        for change in Vec::from_iter(plan.changes.iter().filter(counts)) {
            let role = change.asked_by.as_ref().and_then(|span| self.node_at(span)).map(|at| self.nodes[at].role);
            let reason = match (change.action, role) {
                (Action::Conflict, _) => format!("ctx would overwrite what was written by hand in {}", change.file),
                (Action::Create | Action::Update, Some(Role::Keeps)) => {
                    format!("ctx would have to change {}", change.file)
                }
                _ => continue,
            };
            self.blame(&change.asked_by, &reason);
        }
        Ok(resolution)
    }

    /// Blames the nodes that want something in the file or folder that `problem` is about.
    fn blame_for_file(&mut self, resolution: &Resolution, problem: &Diagnostic) {
        let Some(file) = problem.file_name() else { return };
        let concerned =
            resolution.entries().filter(|entry| resolution.snapshot.project.name(&entry.slot.target).starts_with(file));
        concerned.for_each(|entry| self.blame(&entry.asked_by, &problem.message));
    }

    /// Blames the node at one of `spans`. What a client has already outranks what it is offered.
    fn blame<'s>(&mut self, spans: impl IntoIterator<Item = &'s Span>, reason: &str) {
        let suspects = spans.into_iter().filter_map(|span| self.node_at(span));
        if let Some(at) = suspects.min_by_key(|&at| self.nodes[at].role == Role::Keeps) {
            self.faults.entry(at).or_insert_with(|| reason.to_owned());
        }
    }

    fn node_at(&self, span: &Span) -> Option<usize> {
        let at = self.ranges.partition_point(|range| range.end <= span.range.start);
        (span.source.name == self.name && self.ranges.get(at)?.start < span.range.end).then_some(at)
    }
}

fn errors(problems: &Diagnostics) -> impl Iterator<Item = &Diagnostic> {
    problems.iter().filter(|problem| problem.severity == Severity::Error)
}

/// Without a server's name, so that servers with one fault share a line.
fn reason(problem: &Diagnostic) -> String {
    match problem.message.split_once(", which server") {
        Some((limit, _)) if problem.code == Code::Inexpressible => format!("{limit} without `wrap`"),
        _ => problem.message.clone(),
    }
}
