//! What `init` and `import` took, what they left, and what to do next.

use std::collections::HashSet;

use super::style::{BOLD, YELLOW, count, paint, safe, some_of};
use crate::adopt::Notes;
use crate::engine::Resolution;
use crate::files::PROFILE;
use crate::model::Kind;

pub fn started(resolution: &Resolution, left: &Notes, shares: bool) -> String {
    let project = &resolution.snapshot.project;
    let clients: Vec<_> = resolution.program.clients.iter().map(|client| client.title()).collect();
    let name = safe(project.tree().name(PROFILE));
    let flag = if project.global { " --global" } else { "" };
    let effect = if shares { "gives each client what it lacks" } else { "takes charge of what is there" };
    let steps = [("plan", "shows what would change"), ("apply", effect), ("destroy", "takes that back")];
    let steps =
        steps.map(|(command, does)| format!("  {:<1$}  {does}\n", format!("ctx {command}{flag}"), 11 + flag.len()));
    let commit = if project.global { "" } else { "Then commit ctx.kdl and what the apply writes.\n" };
    let (name, clients) = (paint(BOLD, name), clients.join(" and "));
    format!("Wrote {name} for {clients}: {}.\n\n{}Next:\n{}{commit}", contents(resolution), notes(left), steps.concat())
}

fn contents(resolution: &Resolution) -> String {
    let context = resolution.context();
    let of_kind = |&kind: &Kind| {
        let defined = context.items.iter().filter(|item| item.kind == kind && item.defined.is_some());
        let number = defined.map(|item| &item.name).collect::<HashSet<_>>().len();
        (number > 0).then(|| count(number, &if kind == Kind::Memory { "memory file".into() } else { kind.to_string() }))
    };
    let rules = (!context.rules.is_empty()).then(|| count(context.rules.len(), "rule"));
    let parts: Vec<_> = Kind::ALL.iter().filter_map(of_kind).chain(rules).collect();
    if parts.is_empty() { "examples to start from".to_owned() } else { parts.join(", ") }
}

/// Each paragraph ends in a blank line.
pub fn notes(Notes { left, rivals, credentials }: &Notes) -> String {
    let paragraph = |title: &str, lines: Vec<String>| {
        let body: String = lines.iter().map(|line| format!("  {}\n", safe(line))).collect();
        if lines.is_empty() { body } else { format!("{}\n{body}\n", paint(YELLOW, title)) }
    };
    let exports =
        credentials.iter().map(|(server, variables)| format!("server {server}: export {}", variables.join(", ")));
    [
        paragraph("Commented out, since a client's file holds a literal credential:", exports.collect()),
        paragraph("Different in each client, so both are kept:", rivals.iter().cloned().collect()),
        paragraph("Not taken:", left.iter().map(|(why, what)| format!("{}: {why}", some_of(what))).collect()),
    ]
    .concat()
}
