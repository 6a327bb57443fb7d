//! What a server or toolbox starts, and what it is handed.

use std::cmp::Reverse;
use std::fmt::Write as _;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::fields::command_line;
use super::public::PublicValues;
use super::style::{BOLD, count, paint, safe};
use super::terminal::one_line;
use crate::context::{Defined, Item};
use crate::engine::Startable;
use crate::files::{Privacy, Project};
use crate::model::secrets::{MASK, Purpose, mask_private, mask_value};
use crate::model::{Server, Transport, key_path};

/// Shorter values, such as `1` or `debug`, also occur in a text by chance.
const SHORTEST_VALUE: usize = 6;

/// Everything that the user agrees to by approving `pending`. Commands are shown whole, so that none hides behind a
/// mask.
pub fn to_approve(project: &Project, pending: &[Startable]) -> String {
    let mut out = format!("{}\n", paint(BOLD, format_args!("{} to approve", count(pending.len(), "server"))));
    for startable in pending {
        for item in &startable.items {
            let only = if startable.items.len() > 1 { format!(" (for {})", item.client) } else { String::new() };
            let _ = writeln!(out, "  {}{only}", safe(startable.name));
            out.extend(lines(project, item, true).into_iter().map(|line| format!("      {}\n", one_line(&line))));
        }
    }
    out
}

pub fn what_it_runs(project: &Project, item: &Item) -> Vec<String> {
    lines(project, item, false)
}

/// The definition of `item`, or the table in which a client finds it.
pub fn definition(project: &Project, item: &Item) -> Value {
    let (definition, is_committed) = match &item.defined {
        Some(Defined::Server(defined)) => (json!(defined.server), false),
        Some(Defined::Toolbox(toolbox)) => (json!(**toolbox), false),
        _ => {
            let is_committed = item.path().is_some_and(|path| !Privacy::of(project).covers(path));
            (json!(item.found().map(|found| &found.table)), is_committed)
        }
    };
    let public = PublicValues::of(project, item);
    let definition = mask_private(&[], &definition, &|purpose, text| is_committed || public.holds(purpose, text));
    // Whatever a model reads leaves the machine, so even the committed `env` and headers are masked.
    mask_value(&[], &definition, &|_| false)
}

/// The command line or else the URL of a server, masked.
pub fn endpoint(project: &Project, item: &Item) -> (Option<String>, Option<String>) {
    if let Some(defined) = item.server() {
        let first = what_it_runs(project, item).into_iter().next();
        return if defined.server.is_remote() { (None, first) } else { (first, None) };
    }
    let table = if item.kind == Kind::Server { definition(project, item) } else { Value::Null };
    let arguments = table["args"].as_array().into_iter().flatten();
    let command = table.get("command").map(|program| command_line([program].into_iter().chain(arguments)));
    (command, table["url"].as_str().map(str::to_owned))
}

/// `text`, which the server of `item` has printed, without the private values that it was handed.
pub fn without_private_values(project: &Project, item: &Item, text: &str) -> String {
    let (Some(defined), public) = (item.server(), PublicValues::of(project, item)) else { return text.to_owned() };
    let Server { env, headers, .. } = &defined.server;
    let words = defined.server.templates().skip(usize::from(!defined.server.is_remote()));
    let pairs = env.values().chain(headers.values()).map(|value| (Purpose::Opaque, value.as_str()));
    let values = pairs.chain(words.map(|word| (Purpose::Argument, word))).flat_map(|(purpose, value)| {
        purpose.secrets(value, &|purpose, text| public.holds(purpose, text)).into_iter().map(|range| &value[range])
    });
    let mut values: Vec<_> = values.filter(|value| value.len() >= SHORTEST_VALUE).collect();
    values.sort_by_key(|value| Reverse(value.len()));
    values.into_iter().fold(text.to_owned(), |text, value| text.replace(value, MASK))
}

fn lines(project: &Project, item: &Item, whole_commands: bool) -> Vec<String> {
    let public = PublicValues::of(project, item);
    let masked = |path: &[&str], value: &Value| {
        let path = key_path(path);
        let value = mask_private(&path, value, &|purpose, text| public.holds(purpose, text));
        mask_value(&path, &value, &|text| public.holds(Purpose::Opaque, text))
    };
    let command = |words: Value| {
        let words = if whole_commands { words } else { masked(&["command"], &words) };
        command_line(words.as_array().into_iter().flatten())
    };
    let text = |path: &[&str], text: &str| masked(path, &text.into()).as_str().unwrap_or_default().to_owned();
    let pairs = |label: &str, pairs: &IndexMap<String, String>| {
        Vec::from_iter(pairs.iter().map(|(key, value)| format!("{label} {key}={}", text(&["env", key], value))))
    };
    match &item.defined {
        Some(Defined::Server(defined)) => {
            let Server { transport, env, headers, extra, .. } = &defined.server;
            let start = match transport {
                Transport::Stdio { program, args } => command(json!([std::slice::from_ref(program), args].concat())),
                Transport::Http { url } | Transport::Sse { url } => text(&["url"], url),
            };
            let extra = extra.iter().map(|(key, value)| format!("extra {key}={}", masked(&[key], value))).collect();
            [vec![start], pairs("env", env), pairs("header", headers), extra].concat()
        }
        Some(Defined::Toolbox(toolbox)) => {
            let tools = toolbox.tools.iter().map(|tool| format!("{}: {}", tool.name, command(json!(tool.command))));
            tools.chain(pairs("env", &toolbox.env)).collect()
        }
        Some(Defined::Source(_)) | None => Vec::new(),
    }
}
