//! What each item of one client is to become, once the rules have spoken.

use std::collections::HashSet;

use super::Item;
use crate::model::{Absence, GATEWAY, Kind};

pub(super) fn settle(items: &mut [Item]) {
    for item in items.iter_mut() {
        item.wanted = match (item.decision(), &item.sighting) {
            (Some(decision), _) if !decision.on => false,
            (Some(_), None) => true,
            (Some(decision), Some(sighting)) => {
                let own = item.defined.is_some() && !matches!(sighting.found.absence, Some(Absence::Skipped(_)));
                let asked_for = !sighting.owned && (decision.rule.is_some() || sighting.is_unopposed());
                own || (asked_for && matches!(sighting.found.absence, None | Some(Absence::Untrusted)))
            }
            (None, Some(sighting)) if sighting.owned => sighting.found.loaded && item.name == GATEWAY,
            (None, Some(sighting)) => sighting.is_unopposed() && sighting.found.absence.is_none(),
            (None, None) => false,
        };
    }
    settle_stand_ins(items);
    follow_parents(items);
}

/// What no rule matches is left as it is, so a stand-in does not come on when a rule turns its rivals off.
fn settle_stand_ins(items: &mut [Item]) {
    let names = |keep: fn(&Item) -> bool| -> HashSet<_> {
        items.iter().filter(|item| keep(item)).map(|item| (item.kind, item.name.clone())).collect()
    };
    let stands_in =
        |item: &Item| matches!(item.found().and_then(|it| it.absence.as_ref()), Some(Absence::StandsInFor(_)));
    if !items.iter().any(stands_in) {
        return;
    }
    let (on, disabled) = (names(|item| item.wanted), names(Item::is_disabled_by_profile));
    for item in items.iter_mut().filter(|item| !item.is_disabled_by_profile()) {
        let Some(sighting) = &item.sighting else { continue };
        let Some(Absence::StandsInFor(rivals)) = &sighting.found.absence else { continue };
        let any_in = |set: &HashSet<_>| rivals.iter().any(|rival| set.contains(&(item.kind, rival.clone())));
        let comes_on = !any_in(&on) && sighting.is_unopposed();
        item.held_back = comes_on && any_in(&disabled) && item.decision().is_none();
        item.wanted = comes_on && !item.held_back;
    }
}

/// A plugin that is off takes its contents with it, and a memory file its imports.
fn follow_parents(items: &mut [Item]) {
    loop {
        let parents = items.iter().filter(|item| item.wanted && matches!(item.kind, Kind::Plugin | Kind::Memory));
        let on: HashSet<_> =
            parents.flat_map(|item| [Some(&item.name), item.found().map(|it| &it.name)]).flatten().collect();
        let is_orphan = |item: &Item| item.found().and_then(|it| it.parent.as_ref()).is_some_and(|it| !on.contains(it));
        let orphans: Vec<_> = (0..items.len()).filter(|&at| !items[at].parent_off && is_orphan(&items[at])).collect();
        if orphans.is_empty() {
            return;
        }
        for at in orphans {
            (items[at].wanted, items[at].parent_off) = (false, true);
        }
    }
}
