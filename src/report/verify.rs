//! What `ctx verify` has found.

use std::fmt::Write as _;

use schemars::JsonSchema;
use serde::Serialize;

use super::runs::private_values;
use super::style::{self, BOLD, DIM, GREEN, RED, YELLOW, count, paint, safe, shortened};
use super::{diagnostics, json};
use crate::clients;
use crate::engine::{Outsider, Resolution};
use crate::measure::{Difference, HookReport, Outcome, Verdict};
use crate::model::secrets::{MASK, mask_text};
use crate::model::{Diagnostic, Kind, variables};

/// A shorter value also occurs in a text by chance.
const SHORTEST_VALUE: usize = 6;
const WARNING_COLUMNS: usize = 400;

/// What `ctx verify --json` prints. After an error it holds only diagnostics.
#[derive(Serialize, JsonSchema)]
pub struct Verification {
    pub version: u32,
    /// Whether each client has passed.
    pub ok: bool,
    pub clients: Vec<Verdict>,
    pub diagnostics: Vec<diagnostics::Json>,
}

impl Verification {
    pub fn new(clients: Vec<Verdict>, problems: &[Diagnostic]) -> Self {
        let ok = !clients.is_empty() && clients.iter().all(|it| it.status == Outcome::Passed);
        Self { version: json::VERSION, ok, clients, diagnostics: json::diagnostics(problems) }
    }

    pub fn text(&self) -> String {
        self.clients.iter().map(section).collect::<Vec<_>>().join("\n")
    }
}

/// A client repeats what a failing server prints, which may be what that was handed.
pub fn without_private_values(resolution: &Resolution, mut verdict: Verdict) -> Verdict {
    let (project, context) = (&resolution.snapshot.project, resolution.context());
    let mut values = Vec::new();
    for item in context.listed().filter(|item| item.client == verdict.client && item.kind == Kind::Server) {
        let outsider = Outsider::of(project, context, item).map(|it| it.item);
        for item in outsider.iter().chain([item]) {
            values.extend(private_values(project, item));
            let names = item.templates().into_iter().flat_map(variables::names);
            values.extend(names.filter_map(|name| Some(project.machine.variable(name)?.to_str()?.to_owned())));
        }
    }
    values.retain(|value| value.len() >= SHORTEST_VALUE);
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for text in verdict.warnings.iter_mut().chain(&mut verdict.problem) {
        *text = mask_text(&values.iter().fold(text.clone(), |text, value| text.replace(value, MASK))).into_owned();
    }
    verdict
}

fn section(verdict: &Verdict) -> String {
    let title = paint(BOLD, verdict.client.title());
    let Some(bytes) = verdict.request_bytes else {
        let lines =
            verdict.problem.iter().flat_map(|it| it.lines()).take(8).map(|it| shortened(&safe(it), WARNING_COLUMNS));
        return format!("{title}: {}: {}\n", paint(YELLOW, "not verified"), lines.collect::<Vec<_>>().join("\n  "));
    };
    let differences = verdict.missing.len() + verdict.extra.len() + verdict.doubled.len();
    let mut out = match (differences, verdict.unchecked.len()) {
        (0, 0) => format!("{title}: {}\n", paint(GREEN, "as listed")),
        (0, unchecked) => format!("{title}: {}, but for {unchecked} unchecked\n", paint(GREEN, "as listed")),
        _ => format!("{title}: {}\n", paint(RED, count(differences, "difference"))),
    };
    let mut line = |label: &str, style, text: String| {
        let _ = writeln!(out, "  {} {text}", paint(style, format_args!("{label:<9}")));
    };
    let of_hooks: usize = verdict.hooks.iter().filter_map(|hook| hook.bytes).sum();
    let of_hooks = if of_hooks == 0 { String::new() } else { format!(", and {} from hooks", size(of_hooks)) };
    line("request", DIM, size(bytes) + &of_hooks);
    for kind in Kind::WORDS {
        let names: Vec<_> = verdict.arrived.iter().filter(|it| it.kind == *kind).map(|it| safe(&it.name)).collect();
        if !names.is_empty() {
            let number = count(names.len(), if *kind == "memory" { "memory file" } else { kind });
            line("arrived", DIM, format!("{number}: {}", style::some_of(&names)));
        }
    }
    verdict.hooks.iter().for_each(|hook| line("hook", DIM, hook_line(hook)));
    for (label, style, differences) in [
        ("known", DIM, &verdict.known),
        ("unchecked", YELLOW, &verdict.unchecked),
        ("missing", RED, &verdict.missing),
        ("extra", RED, &verdict.extra),
        ("doubled", RED, &verdict.doubled),
    ] {
        for Difference { what, detail } in differences {
            line(label, style, safe(format_args!("{} {}: {detail}", what.kind, what.name)));
        }
    }
    for warning in verdict.warnings.iter().filter(|_| differences > 0) {
        line("it says", DIM, shortened(&safe(warning), WARNING_COLUMNS));
    }
    out
}

fn size(bytes: usize) -> String {
    format!("{:.1} kB (about {} tokens)", bytes as f64 / 1000.0, style::tokens(clients::tokens(bytes).into()))
}

fn hook_line(hook: &HookReport) -> String {
    let outcome = match (&hook.problem, hook.bytes) {
        (Some(problem), _) => format!("not measured: {problem}"),
        (_, None | Some(0)) => "adds nothing".to_owned(),
        (_, Some(bytes)) => format!("adds {}", size(bytes)),
    };
    safe(format_args!("{} of {}: {outcome}", hook.event, hook.plugin.as_ref().unwrap_or(&hook.file)))
}
