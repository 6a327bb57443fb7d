//! What a plan or a status says besides changes: weak enforcement, approvals, and when clients notice.

use std::fmt::Write as _;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::fields::command_line;
use super::style::{BOLD, YELLOW, count, paint, safe, some_of};
use crate::context::{Context, Defined, Item};
use crate::engine::{Resolution, Startable};
use crate::model::secrets::{is_secret_name, mask_value};
use crate::model::{Kind, Server, Transport};
use crate::plan::{Action, Plan};

/// What an apply leaves open. Empty if nothing.
pub fn left_open(resolution: &Resolution) -> String {
    shortfalls(resolution.context()) + &unapproved(resolution)
}

/// The items whose enforcement is short of full, grouped by reason.
fn shortfalls(context: &Context) -> String {
    let mut groups: IndexMap<_, Vec<String>> = IndexMap::new();
    for (item, shortfall) in context.items.iter().filter_map(|item| Some((item, item.shortfall.as_ref()?))) {
        let key = (shortfall.enforcement, item.client, &shortfall.reason, &shortfall.remedy);
        groups.entry(key).or_default().push(safe(format_args!("{} {}", item.kind, item.name)));
    }
    let mut out = String::new();
    for ((enforcement, client, reason, remedy), names) in groups {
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

/// Everything that the user agrees to by approving `pending`, uncut.
pub fn commands(pending: &[Startable]) -> String {
    let mut out = format!("{}\n", paint(BOLD, format_args!("{} to approve", count(pending.len(), "server"))));
    for startable in pending {
        for item in &startable.items {
            let only = if startable.items.len() > 1 { format!(" (for {})", item.client) } else { String::new() };
            let _ = writeln!(out, "  {}{only}", safe(startable.name));
            out.extend(what_it_runs(item).into_iter().map(|line| format!("      {}\n", safe(line))));
        }
    }
    out
}

/// The lines that say what a server or toolbox starts, and what it is handed.
pub fn what_it_runs(item: &Item) -> Vec<String> {
    let command = |words: Value| command_line(mask_value(&[], &words, &|_| true).as_array().into_iter().flatten());
    let pairs = |label: &'static str, pairs: &IndexMap<String, String>| {
        let line = |(key, value): (&String, &String)| {
            let masked = mask_value(std::slice::from_ref(key), &json!(value), &|_| !is_secret_name(key));
            format!("{label} {key}={}", masked.as_str().unwrap_or_default())
        };
        pairs.iter().map(line).collect::<Vec<_>>()
    };
    match &item.defined {
        Some(Defined::Server(defined)) => {
            let Server { transport, env, headers, extra, .. } = &defined.server;
            let start = match transport {
                Transport::Stdio { program, args } => command(json!([std::slice::from_ref(program), args].concat())),
                Transport::Http { url } | Transport::Sse { url } => url.clone(),
            };
            let extra = extra.iter().map(|(key, value)| format!("extra {key}={value}")).collect();
            [vec![start], pairs("env", env), pairs("header", headers), extra].concat()
        }
        Some(Defined::Toolbox(toolbox)) => {
            let tools = toolbox.tools.iter().map(|tool| format!("{}: {}", tool.name, command(json!(tool.command))));
            tools.chain(pairs("env", &toolbox.env)).collect()
        }
        Some(Defined::Source(_)) | None => Vec::new(),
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
        "Running clients reload this with the next chat (/clear in Claude Code, /new in Codex).\n"
    } else {
        ""
    }
}
