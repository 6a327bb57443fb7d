//! What a plan or a status says besides changes: weak enforcement, approvals, and when clients notice.

use std::fmt::Write as _;

use indexmap::{IndexMap, IndexSet};

use super::style::{YELLOW, paint, safe, some_of};
use crate::engine::{self, Open, Resolution};
use crate::model::{Client, Enforcement, Kind};
use crate::plan::{Action, Plan};

/// What an apply leaves open: all of it, or only the `news`. Empty if nothing.
pub fn left_open(resolution: &Resolution, news: bool) -> String {
    let (mut groups, mut unapproved) = (IndexMap::<_, IndexSet<String>>::new(), Vec::new());
    for point in engine::open_points(resolution).into_iter().filter(|it| !news || it.is_news(resolution)) {
        match point {
            Open::Shortfall(client, it, about) => {
                groups.entry((it.enforcement, client, &it.reason, &it.remedy)).or_default().insert(safe(about));
            }
            Open::Unapproved(name, _) => unapproved.push(safe(name)),
        }
    }
    let mut out = String::new();
    for ((enforcement, client, reason, remedy), names) in groups {
        let (names, mut title) = (some_of(&Vec::from_iter(names)), extent(enforcement, client));
        title[..1].make_ascii_uppercase();
        let _ = match enforcement {
            // The title says it all, unless there is more to do than that.
            Enforcement::Launcher if news && remedy.starts_with("start it with") => {
                writeln!(out, "{}: {names}", paint(YELLOW, title))
            }
            Enforcement::Launcher => {
                writeln!(out, "{}: {names}\n  {}: {}.", paint(YELLOW, title), safe(reason), safe(remedy))
            }

            _ => writeln!(
                out,
                "{} in {}: {names}\n  {}: {}.",
                paint(YELLOW, title),
                client.title(),
                safe(reason),
                safe(remedy)
            ),
        };
    }
    if !unapproved.is_empty() {
        let (names, flag) = (some_of(&unapproved), resolution.snapshot.project.flag());
        let _ =
            writeln!(out, "Not approved yet: {names}. `ctx apply --approve{flag}` shows and approves what they run.");
    }
    out
}

/// How far something holds, in plain words.
pub fn extent(enforcement: Enforcement, client: Client) -> String {
    match enforcement {
        Enforcement::Full => "in full".to_owned(),
        Enforcement::Launcher => format!("only under `ctx run {client}`"),
        Enforcement::Partial => "only in part".to_owned(),
        Enforcement::None => "no effect".to_owned(),
    }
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
