//! What only all clients together, or a plan, can say of permissions and hooks.

use indexmap::IndexMap;

use super::worlds::Outcome;
use crate::clients::Guardrails;
use crate::context::Item;
use crate::engine::Resolution;
use crate::model::{Code, Content, Diagnostic, Subject, Verb, Verdict};
use crate::plan::{Action, Change};
use crate::presets::Program;
use crate::profile::Integration;

/// A warning for each line with a permission that none of its clients can hold to.
pub fn unenforced(program: &Program, world: &Outcome) -> Vec<Diagnostic> {
    let is_guarded = program.integrations.iter().any(|it| it.value == Integration::Guard);
    let mut by_name: IndexMap<_, Vec<_>> = IndexMap::new();
    for item in world.context.items.iter().filter(|item| item.permission().is_some()) {
        by_name.entry(&item.name).or_default().push(item);
    }
    let dead = by_name.values().filter(|items| items.iter().all(|item| world.rendered.leverless.contains(&item.id)));
    let warning = |item: &Item| {
        let is_allowance = item.permission()?.verdict == Verdict::Allow;
        let help =
            if is_allowance { "remove it" } else { "add `integrate guard`, which enforces it for those who apply" };
        let problem =
            Diagnostic::warning(Code::UnenforcedPermission, format!("no client here can enforce `{}`", item.name));
        let (line, reason) = (&item.decision()?.span, &item.shortfall.as_ref()?.reason);
        (is_allowance || !is_guarded).then(|| problem.at(line, reason).with_help(help))
    };
    let mut warnings: Vec<_> = dead.filter_map(|items| warning(items[0])).collect();
    warnings.dedup_by(|a, b| a.span() == b.span());
    warnings
}

/// Marks the hooks and permissions that the next apply writes. No client tells which of its entries is which.
pub fn with_pending(mut resolution: Resolution) -> Resolution {
    let is_defined = |item: &Item| item.kind.is_guardrail() && item.defined.is_some();
    let has_any = resolution.personal.iter().flat_map(|context| &context.items).any(is_defined);
    let Some(Ok(plan)) = has_any.then(|| resolution.plan()) else { return resolution };
    let items = resolution.personal.iter_mut().flat_map(|context| &mut context.items);
    for item in items.filter(|item| is_defined(item)) {
        item.awaits_apply = plan.changes.iter().any(|change| is_brought_by(change, item));
    }
    resolution
}

/// Whether `change` writes the hook or permission `item`, alone or in a file that names each of them.
pub fn is_brought_by(change: &Change, item: &Item) -> bool {
    let names_it = |content: &Option<Content>| {
        let name = serde_json::json!(item.name).to_string();
        matches!(content, Some(Content::File(blob)) if blob.text().is_some_and(|it| it.contains(&name[1..])))
    };
    matches!(change.action, Action::Create | Action::Update | Action::Conflict)
        && change.client == Some(item.client)
        && (change.subject == Subject::item(Verb::Define, item.kind, &item.name)
            || (change.subject == Guardrails::subject() && names_it(&change.after) && !names_it(&change.before)))
}
