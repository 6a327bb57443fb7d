//! `require`: the preset is used, and nothing that the repository commits undoes what it forbids.

mod files;
mod lines;

use std::sync::Arc;

use crate::context::Context;
use crate::files::{PROFILE, Pattern, join};
use crate::model::{Code, Diagnostic, Source, Span, Verdict};
use crate::presets::{Layer, Program, Step, Used, is_same_repository, public_url};
use crate::profile::{Policy, Preset, Requirement, What};

/// The profile with one of its `profile` blocks chosen, or with none, for every client.
pub struct Mode<'a> {
    pub steps: Vec<&'a Step>,
    pub context: Context,
}

/// A required preset, in a program that uses it.
pub struct Required<'a> {
    requirement: &'a Requirement,
    program: &'a Program,
    /// The line that uses it.
    pub used: &'a Used,
    /// Its file, and those of the presets that it uses.
    files: Vec<&'a Arc<Source>>,
}

impl<'a> Required<'a> {
    /// Fails with the breach if `program` does not use the preset for everybody.
    pub fn find(requirement: &'a Requirement, program: &'a Program) -> Result<Self, Diagnostic> {
        let (wanted, file) = (&requirement.remote, |path: Option<&String>| join("", path.map_or(PROFILE, |it| it)));
        let fits = |used: &&Used| {
            let Preset::Git { remote, path } = &used.preset else { return false };
            is_same_repository(&remote.url, &wanted.url)
                && file(path.as_deref()) == file(requirement.path.as_ref())
                && wanted.reference.as_deref().is_none_or(|it| remote.reference.as_deref() == Some(it))
        };
        let for_all = || program.uses.iter().filter(|it| it.layer == Layer::Shared);
        let used = for_all().find(fits).ok_or_else(|| unused(requirement, program))?;
        let mut files = vec![&used.source];
        while let Some(inner) = for_all().find(|it| has(&files, &it.line.source) && !has(&files, &it.source)) {
            files.push(&inner.source);
        }
        Ok(Self { requirement, program, used, files })
    }

    /// The `ref=` that the policy asks for, if it is one of `policies`.
    pub fn reference_in(&self, policies: &[Policy]) -> Option<&'a str> {
        let is_theirs = policies.iter().flat_map(|it| &it.required).any(|it| it.span == self.requirement.span);
        self.requirement.remote.reference.as_ref().filter(|_| is_theirs).map(|it| it.as_str())
    }

    fn wrote(&self, span: &Span) -> bool {
        has(&self.files, &span.source)
    }

    fn breach(&self, message: String, at: Option<&Span>) -> Diagnostic {
        let Requirement { remote, span, .. } = self.requirement;
        let help = format!("{span} requires {}, with nothing of it undone", public_url(&remote.url));
        Diagnostic::error(Code::PolicyRequire, message).at(at, "this undoes it").with_help(help)
    }

    /// Its lines that hold the agent back.
    fn guards(&self) -> impl Iterator<Item = &'a Step> {
        self.program.steps.iter().filter(|step| step.layer == Layer::Shared && self.wrote(&step.statement.span)).filter(
            |step| match &step.statement.what {
                What::Rule(rule) => !rule.enable,
                What::Server(node) => {
                    node.overrides.iter().map(|it| &it.1).chain([&node.fields]).any(|it| !it.deny_tools.is_empty())
                }
                What::Permissions(all) => all.iter().any(|(_, it)| it.verdict != Verdict::Allow),
                What::Settings(_) | What::Hook(_) => true,
                _ => false,
            },
        )
    }
}

fn unused(requirement: &Requirement, program: &Program) -> Diagnostic {
    let Requirement { remote, path, span } = requirement;
    let url = public_url(&remote.url);
    let properties = [("path", path.as_ref()), ("ref", remote.reference.as_deref())];
    let properties: String =
        properties.iter().filter_map(|(key, value)| Some(format!(" {key}={:?}", (*value)?))).collect();
    let near = program
        .remotes
        .iter()
        .find(|(other, _)| is_same_repository(&other.url, &url))
        .map(|(it, _)| it.url.span.clone());
    let start = program.sources.first().map(|profile| profile.span(0..0));
    Diagnostic::error(
        Code::PolicyRequire,
        format!("the policy requires the preset {url}, which is not used as it asks"),
    )
    .at(near.or(start).as_ref(), "")
    .in_file(PROFILE)
    .with_help(format!("{span} asks for `use {url:?}{properties}` in {PROFILE}, outside any `profile` block"))
}

/// Names alone would confuse the files of two repositories that end alike.
fn has(files: &[&Arc<Source>], file: &Source) -> bool {
    files.iter().any(|it| it.path == file.path && (it.path.is_some() || it.name == file.name))
}

/// Whether some name could match both, going by how they start and end.
fn may_meet(a: &Pattern, b: &Pattern) -> bool {
    if a.is_literal() || b.is_literal() {
        return a.matches(&b.text()) || b.matches(&a.text());
    }
    let texts = [a.text(), b.text()];
    let [a, b] = texts.each_ref().map(|it| it.split(['*', '?', '[', ']', '{', '}']));
    let (starts, ends) = (
        [a.clone(), b.clone()].map(|mut it| it.next().unwrap_or_default()),
        [a, b].map(|mut it| it.next_back().unwrap_or_default()),
    );
    (starts[0].starts_with(starts[1]) || starts[1].starts_with(starts[0]))
        && (ends[0].ends_with(ends[1]) || ends[1].ends_with(ends[0]))
}
