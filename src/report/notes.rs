//! What a plan or a status says besides changes: weak enforcement, approvals, and when clients notice.

use std::fmt::Write as _;

use indexmap::{IndexMap, IndexSet};

use super::style::{YELLOW, paint, safe, some_of};
use crate::context::Context;
use crate::engine::Resolution;
use crate::model::Kind;
use crate::plan::{Action, Plan};

/// What an apply leaves open. Empty if nothing.
pub fn left_open(resolution: &Resolution) -> String {
    shortfalls(resolution.context()) + &unapproved(resolution)
}

/// The items whose enforcement is short of full, grouped by reason.
fn shortfalls(context: &Context) -> String {
    let mut groups: IndexMap<_, IndexSet<String>> = IndexMap::new();
    for (item, shortfall) in context.items.iter().filter_map(|item| Some((item, item.shortfall.as_ref()?))) {
        let key = (shortfall.enforcement, item.client, &shortfall.reason, &shortfall.remedy);
        groups.entry(key).or_default().insert(safe(format_args!("{} {}", item.kind, item.name)));
    }
    let mut out = String::new();
    for ((enforcement, client, reason, remedy), names) in groups {
        let names = Vec::from_iter(names);
        let level = paint(YELLOW, format_args!("Enforcement {enforcement}"));
        let _ =
            writeln!(out, "{level} in {}: {}\n  {}: {}.", client.title(), some_of(&names), safe(reason), safe(remedy));
    }
    out
}

fn unapproved(resolution: &Resolution) -> String {
    let names: Vec<_> = resolution.unapproved().iter().map(|it| safe(it.name)).collect();
    if names.is_empty() {
        return String::new();
    }
    let (names, flag) = (some_of(&names), resolution.snapshot.project.flag());
    format!("Not approved yet: {names}. `ctx apply --approve{flag}` shows and approves what they run.\n")
}

/// What a client that is already running needs in order to notice `plan`. Empty if nothing.
pub fn reload(plan: &Plan) -> &'static str {
    let written =
        || plan.changes.iter().filter(|it| matches!(it.action, Action::Create | Action::Update | Action::Delete));
    let touches =
        |kinds: &[Kind]| written().any(|change| change.subject.kind.is_some_and(|kind| kinds.contains(&kind)));
    if touches(&[Kind::Server, Kind::Plugin]) {
        "Restart running clients to reload their servers and plugins.\n"
    } else if touches(&[Kind::Memory, Kind::Skill, Kind::Agent]) {
        "Running clients reload this with the next chat (/clear in Claude Code, /new in Codex).\n"
    } else {
        ""
    }
}
