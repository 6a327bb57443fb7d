//! What each item of one client is to become, once the rules have spoken.

use foldhash::HashSet;

use super::{Item, Sighting};
use crate::model::{Absence, GATEWAY, Kind};

pub(super) fn settle(items: &mut [Item]) {
    for item in items.iter_mut() {
        item.wanted = match (item.decision(), &item.sighting) {
            (Some(decision), _) if !decision.on => false,
            (Some(_), None) => true,
            (Some(decision), Some(sighting)) => {
                let own = item.defined.is_some() && !matches!(sighting.found.absence, Some(Absence::Skipped(_)));
                let asked_for = !sighting.owned && (decision.rule.is_some() || sighting.is_unopposed());
                own || (asked_for && sighting.found.absence.is_none())
            }
            (None, Some(sighting)) if sighting.owned => sighting.found.loaded && item.name == GATEWAY,
            (None, Some(sighting)) => {
                let is_untouched = sighting.foreign_switches.len() == sighting.found.switches.len();
                (sighting.found.loaded && is_untouched) || (sighting.is_unopposed() && sighting.found.absence.is_none())
            }
            (None, None) => false,
        };
    }
    leave_to_gateway(items);
    // Plugins decide which stand-ins there are, and those decide which imports.
    follow_parents(items, Kind::Plugin);
    settle_stand_ins(items);
    follow_parents(items, Kind::Memory);
}

/// An on-demand server has no entry that would shadow a namesake, so the client would still start that.
fn leave_to_gateway(items: &mut [Item]) {
    let served: HashSet<_> = items.iter().filter(|item| item.is_on_demand()).map(|item| item.name.clone()).collect();
    let direct =
        items.iter_mut().filter(|it| it.kind == Kind::Server && it.defined.is_none() && it.foreign().is_some());
    for item in direct.filter(|item| served.contains(&item.name)) {
        (item.held_back, item.wanted) = (true, false);
    }
}

/// What no rule matches is left as it is, so a stand-in does not come on when a rule turns its rivals off.
fn settle_stand_ins(items: &mut [Item]) {
    for at in 0..items.len() {
        let item = &items[at];
        let Some(sighting) = item.sighting.as_ref().filter(|_| !item.is_disabled_by_profile()) else { continue };
        let Some(Absence::StandsInFor(names)) = &sighting.found.absence else { continue };
        let namesakes = || items.iter().filter(|it| it.kind == item.kind && names.contains(&it.name) && !it.parent_off);
        let is_replaced =
            |rival: &Item| namesakes().any(|it| it.name == rival.name && it.defined.is_some() && it.wanted);
        let rivals = || namesakes().filter(|it| it.sighting.is_some() && (it.defined.is_some() || !is_replaced(it)));
        let comes_on = !item.parent_off && !rivals().any(|rival| rival.wanted) && sighting.is_unopposed();
        let is_turned_off = |it: &Item| it.is_disabled_by_profile() && it.sighting.iter().all(Sighting::is_unopposed);
        let held_back = comes_on && !item.loaded() && rivals().any(is_turned_off) && item.decision().is_none();
        (items[at].held_back, items[at].wanted) = (held_back, comes_on && !held_back);
    }
}

/// A plugin that is off takes its contents with it, and a memory file its imports.
fn follow_parents(items: &mut [Item], kind: Kind) {
    loop {
        let parents = items.iter().filter(|item| item.wanted && item.kind == kind);
        let on: HashSet<_> =
            parents.flat_map(|item| [Some(&item.name), item.found().map(|it| &it.name)]).flatten().collect();
        let is_orphan = |item: &Item| {
            let parent = item.found().and_then(|found| found.parent.as_ref());
            (item.kind == Kind::Memory) == (kind == Kind::Memory) && parent.is_some_and(|it| !on.contains(it))
        };
        let orphans: Vec<_> = (0..items.len()).filter(|&at| !items[at].parent_off && is_orphan(&items[at])).collect();
        if orphans.is_empty() {
            return;
        }
        for at in orphans {
            (items[at].wanted, items[at].parent_off) = (false, true);
        }
    }
}
