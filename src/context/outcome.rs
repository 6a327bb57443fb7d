//! What each item of one client is to become, once the rules have spoken.

use std::path::Path;

use foldhash::HashSet;

use super::Item;
use crate::model::{Absence, Found, GATEWAY, Kind, Origin};

pub(super) fn settle(items: &mut [Item]) {
    for item in items.iter_mut() {
        item.wanted = match (item.decision(), item.found()) {
            (Some(decision), _) if !decision.on => false,
            (Some(_), None) => true,
            (Some(decision), Some(found)) => {
                let own = item.defined.is_some() && !matches!(found.absence, Some(Absence::Skipped(_)));
                let asked_for = !found.owned && (decision.rule.is_some() || found.is_unopposed());
                own || (asked_for && found.absence.is_none())
            }
            (None, Some(found)) if found.owned => found.loaded && item.name == GATEWAY,
            (None, Some(found)) => {
                let is_untouched = found.switches.iter().all(|switch| !switch.owned);
                (found.loaded && is_untouched) || (found.is_unopposed() && found.absence.is_none())
            }
            (None, None) => false,
        };
    }
    leave_to_gateway(items);
    follow_needs(items);
    // Plugins decide which stand-ins there are, and those decide which imports.
    follow_parents(items, Kind::Plugin);
    settle_stand_ins(items);
    follow_parents(items, Kind::Memory);
    mark_repeats(items);
}

/// A plugin goes off with any that it needs.
fn follow_needs(items: &mut [Item]) {
    let is_on = |items: &[Item], name| items.iter().any(|it| it.kind == Kind::Plugin && it.wanted && it.name == name);
    let lacks = |items: &[Item], item: &Item| {
        item.wanted && item.found().is_some_and(|found| found.needs.iter().any(|name| !is_on(items, name.clone())))
    };
    while let Some(at) = items.iter().position(|item| lacks(items, item)) {
        items[at].wanted = false;
    }
}

/// A file that is defined, and that a link gives two of the client's names, is listed once.
fn mark_repeats(items: &mut [Item]) {
    let real = |item: &Item| item.found().filter(|it| it.kind == Kind::Memory)?.real_path().map(Path::to_owned);
    let sources: HashSet<_> = items.iter().filter(|item| item.in_place).filter_map(real).collect();
    for item in items.iter_mut().filter(|item| item.defined.is_none() && !item.wanted && !item.loaded()) {
        item.is_repeat = real(item).is_some_and(|file| sources.contains(&file));
    }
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
        let Some(found) = item.found().filter(|_| !item.is_disabled_by_profile()) else { continue };
        let Some(Absence::StandsInFor(names)) = &found.absence else { continue };
        let is_named =
            |it: &&Item| it.found().map(|it| &it.name).into_iter().chain([&it.name]).any(|it| names.contains(it));
        let others = || items.iter().filter(|it| it.kind == item.kind && !it.parent_off && !std::ptr::eq(*it, item));
        let namesakes = || others().filter(is_named);
        let will_load = |rival: &Item| rival.wanted && !rival.found().is_some_and(Found::is_denied);
        let is_replaced =
            |rival: &Item| namesakes().any(|it| it.name == rival.name && it.defined.is_some() && will_load(it));
        let rivals = || namesakes().filter(|it| it.found.is_some() && (it.defined.is_some() || !is_replaced(it)));
        // What loads beside it now only shares a rival's name.
        let displaces = |rival: &Item| will_load(rival) && !(rival.loaded() && item.loaded());
        let comes_on = !item.parent_off && !rivals().any(displaces) && found.is_unopposed();
        let is_turned_off = |it: &Item| it.is_disabled_by_profile() && it.is_unopposed();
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
            let is_import = item.kind == Kind::Memory && item.origin != Origin::Plugin;
            is_import == (kind == Kind::Memory) && parent.is_some_and(|it| !on.contains(it))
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
