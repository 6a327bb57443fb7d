//! From an entry back to the line of a profile that asks for it.

use std::collections::BTreeMap;

use crate::files::{LOCAL_PROFILE, PROFILE, Project};
use crate::model::{Entry, Scope, Span};
use crate::presets::{Layer, Program, Step};
use crate::profile::What;

/// The steps by their file and their place in it.
pub struct Lines<'a>(BTreeMap<(&'a str, usize), &'a Step>);

impl<'a> Lines<'a> {
    pub fn of(program: &'a Program) -> Self {
        let place = |step: &'a Step| (step.statement.span.source.name.as_str(), step.statement.span.range.start);
        Self(program.steps.iter().map(|step| (place(step), step)).collect())
    }

    pub fn asking_for(&self, entry: &Entry) -> Option<&'a Step> {
        self.at(entry.asked_by.as_ref()?)
    }

    pub fn at(&self, span: &Span) -> Option<&'a Step> {
        let before = self.0.range(..=(span.source.name.as_str(), span.range.start)).next_back();
        before.map(|(_, &step)| step).filter(|step| step.statement.span.holds(span))
    }

    /// Whether a line of the project's own profile names `entry`, as `init` and `import` write such lines. A preset, a
    /// block, a rule with a wildcard and the personal repetition of a shared line do not.
    pub fn names(&self, project: &Project, scope: Scope, entry: &Entry) -> bool {
        let is_own = |file| entry.asked_by.as_ref().is_some_and(|span| span.source.name == project.tree().name(file));
        // `integrate` is no step.
        let Some(Step { statement, layer, .. }) = self.asking_for(entry) else {
            return is_own(PROFILE) || is_own(LOCAL_PROFILE);
        };
        let is_in_place = match layer {
            Layer::Shared => {
                is_own(PROFILE) && (scope == Scope::Shared || project.global || entry.slot.target.is_in_project())
            }
            Layer::Local => is_own(LOCAL_PROFILE),
            Layer::Block { .. } => false,
        };
        is_in_place
            && match &statement.what {
                What::Rule(rule) => rule.patterns.iter().any(|pattern| **pattern == entry.subject.name),
                _ => true,
            }
    }
}
