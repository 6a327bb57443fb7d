//! Asking the clients what they find, and telling ctx's own share of it apart.

use std::cell::LazyCell;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::clients::{Holds, Search, adapter, spec};
use crate::context::Rule;
use crate::engine::{OwnSwitches, Snapshot};
use crate::files::map_side_by_side;
use crate::model::{Address, Client, Found, Inventory, Kind, Origin, Place, Scope, Slot, Subject};
use crate::profile::Integration;
use crate::state::Ledger;

/// The project's own items that ctx did not write, for all `clients`. What `is_private` names is not committed.
pub fn committed(
    snapshot: &Snapshot,
    clients: &[Client],
    kinds: &[Kind],
    sources: &HashMap<&Path, &str>,
    is_private: &(dyn Fn(&Path) -> bool + Sync),
) -> Inventory {
    let (project, mut all) = (&snapshot.project, Inventory::default());
    if kinds.is_empty() {
        return all;
    }
    let copies = own_slots(&snapshot.lock).filter(|slot| slot.address == Address::File);
    let mut unread: HashSet<_> = copies.map(|slot| project.locate(&slot.target)).collect();
    if !kinds.contains(&Kind::Server) {
        let documents = clients
            .iter()
            .filter(|&&client| !adapter(client).lists_items_beside_servers())
            .filter_map(|&client| spec(client).document(project, Holds::Servers));
        unread.extend(documents.map(|target| project.locate(&target)));
    }
    let skip = |path: &Path| (unread.contains(path) || is_private(path)) && !sources.contains_key(path);
    let search = Search { project, scope: Scope::Shared, kinds, skip: &skip };
    let owned = LazyCell::new(|| places(snapshot, [&snapshot.lock]));
    for inventory in
        map_side_by_side(unread.len() + sources.len(), clients, |&client| adapter(client).discover(&search))
    {
        all.problems.extend(inventory.problems);
        let items = inventory.items.into_iter().map(|found| marked(found, &owned, &HashSet::default()));
        all.items.extend(items.filter(|it| !it.owned || it.real_path().is_some_and(|it| sources.contains_key(it))));
    }
    all
}

/// Its restrictions leave out the switches that ctx has made itself.
pub fn personal_inventory(snapshot: &Snapshot, client: Client) -> Inventory {
    let owned = places(snapshot, [&snapshot.lock, &snapshot.personal.saved.ledger]);
    let of_others = snapshot.personal.others.iter().flat_map(|ledger| ledger.records.keys());
    let held = of_others.filter(|slot| !slot.target.is_in_project()).map(|slot| snapshot.place(slot)).collect();
    let search = Search { project: &snapshot.project, scope: Scope::Personal, kinds: snapshot.kinds, skip: &|_| false };
    let Inventory { mut items, awaited, restrictions, problems, is_distrustful, .. } =
        adapter(client).discover(&search);
    let tool_rules = restrictions.tools.clone();
    let own = (!restrictions.bans.is_empty() || !restrictions.tools.is_empty()).then(|| OwnSwitches::of(snapshot));
    let restrictions = own.unwrap_or_default().leave_out_of(restrictions);
    drop_own_hooks(snapshot, &mut items);
    let mark_all = |all: Vec<Found>| all.into_iter().map(|found| marked(found, &owned, &held)).collect();
    Inventory { items: mark_all(items), awaited: mark_all(awaited), problems, is_distrustful, restrictions, tool_rules }
}

/// The profile's hooks are listed as it defines them, and ctx's own not at all. A fragment's count as made by hand.
fn drop_own_hooks(snapshot: &Snapshot, items: &mut Vec<Found>) {
    let is_hook =
        |it: &Subject| it.kind == Some(Kind::Hook) || (it.is_setting() && it.name.parse::<Integration>().is_ok());
    let records = snapshot.records().filter(|(_, record)| is_hook(&record.subject));
    let own: HashSet<_> = records.map(|(slot, _)| snapshot.place(slot)).collect();
    let is_own =
        |place: &Place| own.contains(place) || own.contains(&Place { address: Address::File, ..place.clone() });
    items.retain(|found| found.kind != Kind::Hook || !found.place.as_ref().is_some_and(is_own));
}

/// The memory files in subfolders that `rules` name, which `client` does not load at its start.
pub fn nested_memory(snapshot: &Snapshot, client: Client, rules: &[Rule]) -> Vec<Found> {
    let rules = rules.iter().filter(|rule| rule.kind == Kind::Memory && rule.is_for(client));
    let patterns: Vec<_> = rules.map(|rule| &rule.pattern).collect();
    if patterns.is_empty() {
        return Vec::new();
    }
    let owned = places(snapshot, [&snapshot.personal.saved.ledger]);
    let known = snapshot.inventory(client).items.iter().filter_map(|found| found.place.as_ref());
    let mut seen: HashSet<_> = known.map(|place| place.file.clone()).collect();
    let found = adapter(client).nested_memory(&snapshot.project, &patterns, &owned).into_iter();
    let new = found.filter(|found| found.place.as_ref().is_some_and(|place| seen.insert(place.file.clone())));
    new.map(|found| marked(found, &owned, &HashSet::default())).collect()
}

fn places<const N: usize>(snapshot: &Snapshot, ledgers: [&Ledger; N]) -> HashSet<Place> {
    ledgers.into_iter().flat_map(own_slots).map(|slot| snapshot.place(slot)).collect()
}

/// What ctx has only borrowed counts as made by hand.
fn own_slots(ledger: &Ledger) -> impl Iterator<Item = &Slot> {
    ledger.records.iter().filter(|(_, record)| !record.borrowed).map(|(slot, _)| slot)
}

/// `held` are the places that another checkout wants too, so that they stay whatever this one decides.
fn marked(mut found: Found, owned: &HashSet<Place>, held: &HashSet<Place>) -> Found {
    let goes = |place: &Place| owned.contains(place) && !held.contains(place);
    for switch in &mut found.switches {
        // A stub is a whole table of ctx's that only says "off".
        let is_in_stub = || match &switch.place.address {
            Address::Key(path) if !switch.on && path.len() > 1 => {
                goes(&Place { file: switch.place.file.clone(), address: Address::Key(path[..path.len() - 1].to_vec()) })
            }
            _ => false,
        };
        switch.owned = goes(&switch.place) || is_in_stub();
    }
    found.owned = found.origin != Origin::Plugin
        && found.kind != Kind::Hook
        && found.place.as_ref().is_some_and(|place| owned.contains(place));
    found
}
