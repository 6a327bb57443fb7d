//! What a plan or a status says besides changes: weak enforcement, approvals, and when clients notice.

use std::fmt::Write as _;

use indexmap::{IndexMap, IndexSet};

use super::style::{YELLOW, paint, safe, some_of};
use crate::engine::{self, Resolution};
use crate::model::Kind;
use crate::plan::{Action, Plan};

/// What an apply leaves open. Empty if nothing.
pub fn left_open(resolution: &Resolution) -> String {
    shortfalls(resolution) + &unapproved(resolution)
}

/// The wants whose enforcement is short of full, grouped by reason.
fn shortfalls(resolution: &Resolution) -> String {
    let items = resolution.context().items.iter();
    let of_items =
        items.filter_map(|item| Some((item.client, item.shortfall.as_ref()?, format!("{} {}", item.kind, item.name))));
    let others = engine::unmet(resolution).iter().map(|it| (it.client, &it.shortfall, it.subject.to_string()));
    let mut groups: IndexMap<_, IndexSet<String>> = IndexMap::new();
    for (client, shortfall, name) in of_items.chain(others) {
        groups
            .entry((shortfall.enforcement, client, &shortfall.reason, &shortfall.remedy))
            .or_default()
            .insert(safe(name));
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
    let names: Vec<_> = engine::unapproved(resolution).iter().map(|it| safe(it.key())).collect();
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
        crate::clients::NEW_CHAT_ADVICE
    } else {
        ""
    }
}
