//! What an apply leaves open. A plan says each point until it has been applied once, and `status` always does.

use std::collections::BTreeSet;

use super::{unapproved, unmet};
use crate::clients::is_installed;
use crate::engine::Resolution;
use crate::engine::planning::Lines;
use crate::model::{Client, Diagnostic, Diagnostics, Digest, Severity, Shortfall};
use crate::plan::{Action, Plan};
use crate::presets::Base;

pub enum Open<'a> {
    /// With what it is about, such as `skill pdf`.
    Shortfall(Client, &'a Shortfall, String),
    /// What awaits approval, and the digest of its definition.
    Unapproved(String, String),
}

impl Open<'_> {
    pub fn is_news(&self, resolution: &Resolution) -> bool {
        !resolution.snapshot.saved.told.contains(&self.digest())
    }

    fn digest(&self) -> Digest {
        let text = match self {
            Self::Shortfall(client, shortfall, about) => format!("{client} {about} {}", shortfall.reason),
            Self::Unapproved(name, digest) => format!("{name} {digest}"),
        };
        Digest::of(text.as_bytes())
    }
}

/// None is about a client that this machine lacks.
pub fn open_points<'a>(resolution: &'a Resolution) -> Vec<Open<'a>> {
    let items = resolution.context().items.iter();
    let of_items = items.filter_map(|it| Some((it.client, it.shortfall.as_ref()?, format!("{} {}", it.kind, it.name))));
    let others = unmet(resolution).iter().map(|it| (it.client, &it.shortfall, it.subject.to_string()));
    let shortfalls: Vec<_> = of_items.chain(others).collect();
    let mut installed: BTreeSet<_> = shortfalls.iter().map(|(client, ..)| *client).collect();
    installed.retain(|&client| is_installed(client, &resolution.snapshot.project.machine));
    let shortfalls = shortfalls.into_iter().filter(|(client, ..)| installed.contains(client));
    let shortfalls = shortfalls.map(|(client, shortfall, about)| Open::Shortfall(client, shortfall, about));
    shortfalls.chain(unapproved(resolution).iter().map(|it| Open::Unapproved(it.key(), it.digest()))).collect()
}

/// `problems` without the notes that an apply has shown before.
pub fn news(resolution: &Resolution, problems: Diagnostics) -> Diagnostics {
    let told = &resolution.snapshot.saved.told;
    problems.into_iter().filter(|it| digest_of_note(it).is_none_or(|digest| !told.contains(&digest))).collect()
}

/// What counts as known once the resolution is applied.
pub fn told(resolution: &Resolution) -> BTreeSet<Digest> {
    open_points(resolution)
        .iter()
        .map(Open::digest)
        .chain(resolution.diagnostics.iter().filter_map(digest_of_note))
        .collect()
}

fn digest_of_note(problem: &Diagnostic) -> Option<Digest> {
    (problem.severity == Severity::Note).then(|| Digest::of(problem.message.as_bytes()))
}

/// Whether each conflict of `plan` has its source in the project, where `ctx import` can take the edit.
pub fn can_import(resolution: &Resolution, plan: &Plan) -> bool {
    let lines = Lines::of(&resolution.program);
    let conflicts = plan.changes.iter().filter(|change| change.action == Action::Conflict);
    conflicts
        .filter_map(|change| lines.at(change.asked_by.as_ref()?))
        .all(|step| matches!(*step.base, Base::Project { .. }))
}
