//! Items as text: the list, its totals, and the reasons for one item's state.

use std::fmt::Write as _;

use super::runs::what_it_runs;
use super::style::{self, BOLD, DIM, GREEN, RED, YELLOW, padded, paint, safe, shortened};
use crate::context::{Context, Item};
use crate::files::Project;
use crate::model::{Absence, Client, Enforcement, Found, Kind};

/// How many items of one kind one client has, and what those that are on cost.
#[derive(Clone, Copy, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Total {
    pub client: Client,
    pub kind: Kind,
    pub on: usize,
    pub off: usize,
    pub tokens: u64,
}

impl Total {
    pub fn of(context: &Context, client: Client, kind: Kind) -> Self {
        let items = || context.listed().filter(|item| item.client == client && item.kind == kind);
        let on = items().filter(|item| item.enabled()).count();
        Self { client, kind, on, off: items().count() - on, tokens: items().map(|it| u64::from(it.tokens_now())).sum() }
    }
}

pub fn plural(kind: Kind) -> &'static str {
    match kind {
        Kind::Server => "Servers",
        Kind::Memory => "Memory",
        Kind::Agent => "Agents",
        Kind::Skill => "Skills",
        Kind::Plugin => "Plugins",
        Kind::Hook => "Hooks",
        Kind::Permission => "Rules",
    }
}

/// One table for each client and kind, `columns` wide.
pub fn list(context: &Context, clients: &[Client], kinds: &[Kind], columns: usize) -> String {
    let shown = || context.listed().filter(|item| clients.contains(&item.client) && kinds.contains(&item.kind));
    let name_columns = shown().map(|item| style::width(&safe(&item.name))).filter(|&it| it <= 40).max().unwrap_or(0);
    let mut sections = Vec::new();
    for (&client, &kind) in clients.iter().flat_map(|client| kinds.iter().map(move |kind| (client, kind))) {
        let mut items: Vec<_> = shown().filter(|item| item.client == client && item.kind == kind).collect();
        items.sort_by_key(|item| (item.origin, &item.name));
        let Total { on, off, tokens, .. } = Total::of(context, client, kind);
        let title = paint(BOLD, format_args!("{} in {}", plural(kind), client.title()));
        let cost = if tokens == 0 { String::new() } else { format!(", about {} tokens", style::tokens(tokens)) };
        let rows: String = items.iter().map(|item| row(item, name_columns, columns)).collect();
        sections.extend((!items.is_empty()).then(|| format!("{title}: {on} on, {off} off{cost}\n{rows}")));
    }
    if sections.is_empty() { "There are none.\n".to_owned() } else { sections.join("\n") }
}

fn row(item: &Item, name_columns: usize, columns: usize) -> String {
    let tokens = if item.tokens == 0 { String::new() } else { style::tokens(item.tokens.into()) };
    let name = padded(&safe(&item.name), name_columns);
    let mut line = format!("  {}  {name}  {:<7} {tokens:>6} ", padded(&state(item), 3), item.origin);
    line.extend(marks(item).iter().map(|mark| format!(" {}", paint(YELLOW, format_args!("[{mark}]")))));
    let description = safe(item.description().lines().next().unwrap_or_default());
    let room = columns.saturating_sub(style::width(&line) + 1);
    if room >= 10 && !description.is_empty() {
        line += &format!(" {}", paint(DIM, shortened(&description, room)));
    }
    format!("{}\n", line.trim_end())
}

fn state(item: &Item) -> String {
    if item.enabled() { paint(GREEN, "on") } else { paint(RED, "off") }
}

/// What is unusual about an item, each in a word or three.
fn marks(item: &Item) -> Vec<String> {
    let marks = [
        item.overridden_by().map(|origin| format!("overridden by {origin}")),
        (item.exists() && item.pending()).then(|| format!("{} after apply", if item.wanted { "on" } else { "off" })),
        (item.enforcement() != Enforcement::Full).then(|| format!("enforcement {}", item.enforcement())),
        item.is_behind_gateway().then(|| "on demand".to_owned()),
    ];
    marks.into_iter().flatten().collect()
}

/// Everything that bears on the state of `item`.
pub fn why(project: &Project, item: &Item) -> String {
    let title = paint(BOLD, safe(format_args!("{} {}", item.kind, item.name)));
    let state = if item.exists() { state(item) } else { "not on this machine".to_owned() };
    let marks: String = marks(item).iter().map(|mark| format!(", {mark}")).collect();
    let mut out = format!("{title} in {}: {state}{marks}\n", item.client.title());
    for (label, text) in facts(project, item) {
        let _ = writeln!(out, "  {} {}", paint(DIM, format_args!("{label:<9}")), safe(text));
    }
    out
}

/// Labelled lines about `item`, still to be made [`safe`].
pub fn facts(project: &Project, item: &Item) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    let path = item.path().map(|path| format!(", {}", project.display(path))).unwrap_or_default();
    facts.extend(item.exists().then(|| ("source", format!("{}{path}", item.origin))));
    facts.extend(what_it_runs(project, item).into_iter().map(|line| ("runs", line)));
    facts.extend(
        (item.tokens > 0).then(|| ("cost", format!("about {} tokens while on", style::tokens(item.tokens.into())))),
    );
    for (at, decision) in item.decisions.iter().enumerate() {
        let label = if at + 1 == item.decisions.len() { "decides" } else { "overruled" };
        facts.push((
            label,
            format!("{}  {}", decision.span, decision.span.text().lines().next().unwrap_or_default().trim()),
        ));
    }
    if item.decisions.is_empty() {
        let why = if item.held_back {
            "it is kept off, though what it stands in for is disabled"
        } else {
            "it is left as it is"
        };
        facts.push(("rules", format!("none matches, so {why}")));
    }
    for switch in item.found().into_iter().flat_map(Found::foreign_switches) {
        let (file, key) = (project.display(&switch.place.file), switch.place.address.path().join("."));
        facts.push(("setting", format!("{file} turns it {} ({key})", if switch.on { "on" } else { "off" })));
    }
    let found = item.found();
    facts.extend(found.and_then(|it| it.absence.as_ref()).map(|absence| ("client", explain(absence))));
    facts.extend(
        found
            .and_then(|it| it.parent.as_ref())
            .map(|parent| ("part of", format!("{parent}{}", if item.parent_off { ", which is off" } else { "" }))),
    );
    facts.extend(item.shortfall.as_ref().map(|it| ("limit", format!("{}: {}", it.reason, it.remedy))));
    facts
}

fn explain(absence: &Absence) -> String {
    match absence {
        Absence::Shadowed(origin) => format!("takes the {origin} one of this name instead"),
        Absence::StandsInFor(rivals) => format!("loads it only in place of {}", rivals.join(" and ")),
        Absence::Untrusted => "ignores the project's config until you trust the project".to_owned(),
        Absence::Skipped(reason) => format!("leaves it out: {reason}"),
    }
}
