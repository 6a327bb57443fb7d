//! What a client forces on this checkout from the files that it shares with the repository's others.

use crate::clients::{Rendered, Unmet, surface_of};
use crate::context::{Context, Item};
use crate::engine::Snapshot;
use crate::model::{Enforcement, Shortfall, Target, Verb};

/// The same, with a shortfall for each entry of another checkout's that this one does not want.
pub fn with_forced(snapshot: &Snapshot, mut context: Context, mut rendered: Rendered) -> (Context, Rendered) {
    let project = &snapshot.project;
    let others = snapshot.personal.with_checkouts().filter(|(_, checkout)| *checkout != project.checkout());
    for (ledger, checkout) in others {
        let is_forced = |slot: &crate::model::Slot| !rendered.entries.contains_key(slot);
        for (slot, record) in
            ledger.records.iter().filter(|(slot, it)| !slot.target.is_in_project() && !it.borrowed && is_forced(slot))
        {
            let Some((client, _)) = surface_of(project, &slot.target) else { continue };
            let (subject, place) = (&record.subject, snapshot.place(slot));
            let shortfall = |does: &str| {
                let (checkout, file) = (project.machine.display(checkout), project.name(&slot.target));
                let reason =
                    format!("the checkout {checkout} {does} in {file}, which {} reads here too", client.title());
                Shortfall::new(
                    Enforcement::None,
                    reason,
                    "change it there, or choose a mode for one session with `ctx run --profile`",
                )
            };
            let is_meant = |item: &&mut Item| item.client == client && Some(item.kind) == subject.kind;
            let is_held_off = |item: &Item| {
                let is_it =
                    item.found().is_some_and(|found| found.switches.iter().any(|it| it.place == place && !it.on));
                is_it && !item.is_disabled_by_profile()
            };
            let is_brought = |item: &Item| {
                item.decision().is_none() && item.found().is_some_and(|it| it.place.as_ref() == Some(&place))
            };
            for item in context.items.iter_mut().filter(is_meant) {
                if is_held_off(item) {
                    (item.wanted, item.shortfall) = (false, Some(shortfall("turns it off")));
                } else if subject.verb == Verb::Define && is_brought(item) {
                    item.shortfall = Some(shortfall("defines it"));
                }
            }
            let is_setting = subject.is_setting() && matches!(slot.target, Target::Repository(_));
            if is_setting && context.items.iter().any(|item| item.client == client) {
                rendered.unmet.push(Unmet { client, subject: subject.clone(), shortfall: shortfall("sets it") });
            }
        }
    }
    (context, rendered)
}
