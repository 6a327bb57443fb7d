//! Moving pins, and what a move would let run.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::engine::{Resolution, Snapshot, Startable, startables};
use crate::model::{Code, Content, Diagnostic, Result, nearest};
use crate::plan::{Action, Change, Plan};
use crate::presets::short_name;
use crate::state::{Pin, PinKey};

/// A setting whose path or value has one of these words in a key makes the client run something.
const RUNNING: [&str; 6] = ["command", "hooks", "Helper", "Refresh", "notify", "env"];

pub struct Move {
    pub key: PinKey,
    /// Nothing for a repository that had no pin.
    pub from: Option<Pin>,
    pub to: Pin,
}

/// Forgets all pins, or those of the repository with this URL or short name, so that they resolve anew.
pub fn unpin(snapshot: &mut Snapshot, preset: Option<&str>) -> Result<()> {
    let is_meant = |key: &PinKey| preset.is_none_or(|it| it == key.url || it == short_name(&key.url));
    let pins = snapshot.pins();
    if let Some(preset) = preset.filter(|_| !pins.keys().any(is_meant)) {
        let names: BTreeSet<_> = pins.keys().map(|key| short_name(&key.url)).collect();
        let help = match nearest(preset, names.iter().copied()) {
            Some(close) => format!("did you mean `{close}`?"),
            None if names.is_empty() => "only git repositories have pins, which `ctx apply` writes".to_owned(),
            None => format!("choose one of: {}", Vec::from_iter(names).join(", ")),
        };
        let message = format!("no pinned repository is called `{preset}`");
        return Err(Diagnostic::error(Code::UnknownPreset, message).with_help(help));
    }
    snapshot.lock.pins.retain(|key, _| !is_meant(key));
    snapshot.saved.ledger.pins.retain(|key, _| !is_meant(key));
    Ok(())
}

/// The pins that differ from `old`.
pub fn moves(resolution: &Resolution, old: &BTreeMap<PinKey, Pin>) -> Vec<Move> {
    let pins = resolution.program.shared_pins.iter().chain(&resolution.program.personal_pins);
    let moved = pins.filter(|&(key, pin)| old.get(key) != Some(pin));
    moved.map(|(key, pin)| Move { key: key.clone(), from: old.get(key).cloned(), to: pin.clone() }).collect()
}

/// The servers and toolboxes whose digest is not the one that `old` has under their name.
pub fn startables_unlike<'a>(resolution: &'a Resolution, old: &BTreeMap<String, String>) -> Vec<Startable<'a>> {
    startables(resolution).into_iter().filter(|it| old.get(it.name) != Some(&it.digest())).collect()
}

/// The changes that bring a hook, a helper or an executable file.
pub fn runnable_changes(plan: &Plan) -> impl Iterator<Item = &Change> {
    let written =
        plan.changes.iter().filter(|it| matches!(it.action, Action::Create | Action::Update | Action::Conflict));
    written.filter(|change| match &change.after {
        Some(Content::File(blob)) => blob.executable,
        Some(Content::Value(value)) if change.subject.kind.is_none() => {
            change.slot.address.path().iter().any(|key| is_running(key)) || runs_something(value)
        }
        Some(Content::Value(_)) | None => false,
    })
}

fn is_running(key: &str) -> bool {
    RUNNING.iter().any(|word| key.contains(word))
}

fn runs_something(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| fields.keys().any(|key| is_running(key)))
}
