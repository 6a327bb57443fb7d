//! Asking the clients what they find, and telling ctx's own share of it apart.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet, HashSetExt};

use super::Snapshot;
use crate::clients::{Search, adapter, claude};
use crate::context::{Rule, Sighting};
use crate::files::map_side_by_side;
use crate::model::restrictions::Restrictions;
use crate::model::{Address, Client, Diagnostics, Found, Inventory, Kind, Origin, Place, Scope, Slot, Switch};
use crate::state::Ledger;

/// What the personal world finds.
pub struct Inherited {
    pub sightings: Vec<Sighting>,
    pub awaited: Vec<Sighting>,
    pub problems: Diagnostics,
    pub distrustful: Vec<Client>,
    /// Without the switches that ctx has made itself.
    pub restrictions: Restrictions,
}

impl Snapshot {
    /// The project's own items that ctx did not write. What `is_private` names is not committed.
    pub(super) fn committed_items(
        &self,
        clients: &[Client],
        kinds: &[Kind],
        sources: &HashMap<&Path, &str>,
        is_private: &(dyn Fn(&Path) -> bool + Sync),
        diagnostics: &mut Diagnostics,
    ) -> Vec<Sighting> {
        if kinds.is_empty() {
            return Vec::new();
        }
        let is_left_out = |path: &Path| !sources.contains_key(path) && is_private(path);
        if let Some(sightings) = self.items_from_census(clients, kinds, &is_left_out, diagnostics) {
            return sightings;
        }
        let mut unread = HashSet::with_capacity(self.lock.records.len());
        let copies = own_slots(&self.lock).filter(|slot| slot.address == Address::File);
        unread.extend(copies.map(|slot| self.project.locate(&slot.target)));
        if !kinds.contains(&Kind::Server) {
            unread.extend(clients.iter().map(|&client| self.project.root.join(adapter(client).servers_file())));
        }
        let skip = |path: &Path| (unread.contains(path) || is_private(path)) && !sources.contains_key(path);
        let search = Search { project: &self.project, scope: Scope::Shared, kinds, skip: &skip };
        let jobs = unread.len() + sources.len();
        let owned = LazyCell::new(|| self.places([&self.lock]));
        let mut sightings = Vec::new();
        for inventory in map_side_by_side(jobs, clients, |&client| adapter(client).discover(&search)) {
            diagnostics.extend(inventory.problems);
            let all = inventory.items.into_iter().map(|found| sight(found, &owned, &HashSet::default()));
            sightings
                .extend(all.filter(|it| !it.owned || it.found.real_path().is_some_and(|it| sources.contains_key(it))));
        }
        sightings
    }

    /// Everything that `client` would load here, from any source.
    pub(super) fn inherited(&self, client: Client) -> &Inherited {
        self.inherited[client as usize].get_or_init(|| {
            let owned = self.places([&self.lock, &self.personal.saved.ledger]);
            let shared_with_others = self.personal.others.iter().flat_map(|ledger| ledger.records.keys());
            let held =
                shared_with_others.filter(|slot| !slot.target.is_in_project()).map(|it| self.place(it)).collect();
            let search = Search { project: &self.project, scope: Scope::Personal, kinds: Kind::ALL, skip: &|_| false };
            let Inventory { items, awaited, problems, distrustful, restrictions } = adapter(client).discover(&search);
            let own = (!restrictions.bans.is_empty() || !restrictions.tools.is_empty()).then(|| self.own_switches());
            let restrictions = own.unwrap_or_default().leave_out_of(restrictions);
            let sight_all = |all: Vec<Found>| all.into_iter().map(|found| sight(found, &owned, &held)).collect();
            Inherited { sightings: sight_all(items), awaited: sight_all(awaited), problems, distrustful, restrictions }
        })
    }

    /// The memory files in subfolders that `rules` name, which no client loads at its start.
    pub(super) fn nested_memory(&self, rules: &[Rule], known: &[Sighting]) -> Vec<Sighting> {
        let rules = rules.iter().filter(|rule| rule.kind == Kind::Memory && rule.is_for(Client::Claude));
        let patterns: Vec<_> = rules.map(|rule| &rule.pattern).collect();
        if patterns.is_empty() {
            return Vec::new();
        }
        let owned = self.places([&self.personal.saved.ledger]);
        let files =
            known.iter().filter(|it| it.found.client == Client::Claude).filter_map(|it| it.found.place.as_ref());
        let mut seen: HashSet<_> = files.map(|place| place.file.clone()).collect();
        let found = claude::nested_memory(&self.project, &patterns, &owned).into_iter();
        let new = found.filter(|found| found.place.as_ref().is_some_and(|place| seen.insert(place.file.clone())));
        new.map(|found| sight(found, &owned, &HashSet::default())).collect()
    }

    fn places<const N: usize>(&self, ledgers: [&Ledger; N]) -> HashSet<Place> {
        ledgers.into_iter().flat_map(own_slots).map(|slot| self.place(slot)).collect()
    }

    pub(super) fn place(&self, slot: &Slot) -> Place {
        Place { file: self.project.locate(&slot.target), address: slot.address.clone() }
    }
}

/// What ctx has only borrowed counts as made by hand.
fn own_slots(ledger: &Ledger) -> impl Iterator<Item = &Slot> {
    ledger.records.iter().filter(|(_, record)| !record.borrowed).map(|(slot, _)| slot)
}

/// `held` are the places that another checkout wants too, so that they stay whatever this one decides.
fn sight(found: Found, owned: &HashSet<Place>, held: &HashSet<Place>) -> Sighting {
    let stays = |place: &Place| !owned.contains(place) || held.contains(place);
    // A stub is a whole table of ctx's that only says "off".
    let is_in_stub = |switch: &Switch| match &switch.place.address {
        Address::Key(path) if !switch.on && path.len() > 1 => {
            !stays(&Place { file: switch.place.file.clone(), address: Address::Key(path[..path.len() - 1].to_vec()) })
        }
        _ => false,
    };
    Sighting {
        owned: found.origin != Origin::Plugin && found.place.as_ref().is_some_and(|place| owned.contains(place)),
        foreign_switches: found.switches.iter().filter(|it| stays(&it.place) && !is_in_stub(it)).cloned().collect(),
        found: Arc::new(found),
    }
}
