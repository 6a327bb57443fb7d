//! What moving pins comes to, ahead of the plan.

use std::collections::BTreeMap;

use super::masker::Masker;
use super::runs::what_it_runs;
use super::style::{BOLD, YELLOW, paint, safe};
use crate::engine::{self, Move, Resolution, runnable_changes};
use crate::model::Content;
use crate::plan::Plan;
use crate::state::Pin;

pub fn moves(moves: &[Move]) -> String {
    let line = |it: &Move| {
        let from = it.from.as_ref().map_or("not pinned", Pin::short);
        format!("{}  {} → {}\n", paint(BOLD, safe(&it.key)), safe(from), it.to.short())
    };
    moves.iter().map(line).collect()
}

/// Whatever would run that did not before, uncut. `old` has the digest of each server and toolbox until now.
pub fn commands(resolution: &Resolution, plan: &Plan, old: &BTreeMap<String, String>) -> String {
    let mut lines = Vec::new();
    for startable in engine::startables_unlike(resolution, old) {
        let sign = if old.contains_key(startable.name) { '~' } else { '+' };
        lines.push(format!("  {sign} server {}", startable.name));
        lines.extend(
            startable
                .items
                .iter()
                .flat_map(|item| what_it_runs(&resolution.snapshot.project, item))
                .map(|line| format!("      {line}")),
        );
    }
    let masker = Masker::of(resolution, plan);
    for change in runnable_changes(plan) {
        let sign = if change.before.is_some() { '~' } else { '+' };
        if let Some(Content::Value(value)) = &change.after {
            lines.push(format!("  {sign} {}", change.subject));
            lines.push(format!("      {}", masker.value(&change.slot, change.slot.address.path(), value)));
        } else {
            lines.push(format!("  {sign} executable {}", change.file));
        }
    }
    if lines.is_empty() {
        return "No new or changed commands.\n".to_owned();
    }
    let lines: String = lines.iter().map(|line| safe(line) + "\n").collect();
    format!("{}\n{lines}", paint(YELLOW.bold(), "New or changed commands"))
}
