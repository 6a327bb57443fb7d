//! From a context to entries: the part that is the same for every client.

mod definitions;
mod doubles;
mod entries;
mod restricted;
mod shortfalls;
mod switches;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Adapter, adapter};
use crate::context::{Context, Item, Sighting};
use crate::files::{Project, map_side_by_side};
use crate::model::restrictions::Restrictions;
use crate::model::{Client, Diagnostics, Entry, Found, Kind, Scope, Shortfall, Slot, Spanned, Subject, Verb};
use crate::profile::Integration;
pub use entries::Why;

/// What one world wants.
#[derive(Default)]
pub struct Rendered {
    pub entries: IndexMap<Slot, Entry, RandomState>,
    /// The entries that an outer project has written already, and that the client reads there.
    pub inherited: HashSet<Slot>,
    /// The settings that only `ctx run` can carry.
    pub overrides: HashMap<Client, Map<String, Value>>,
    /// Those of them that must first be joined with the user's own: see [`Held`](super::Held).
    pub held: HashMap<Client, Map<String, Value>>,
    /// The items that the client will not load whatever the profile says, by [`Item::id`]. Each has a shortfall.
    pub ruled_out: HashSet<usize>,
    /// By [`Item::id`].
    pub shortfalls: HashMap<usize, Shortfall>,
    /// The items that reach the model inside another's entry, by [`Item::id`].
    pub carried: HashSet<usize>,
    pub diagnostics: Diagnostics,
    subjects: HashSet<(Client, Subject)>,
}

/// What all clients are rendered with.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub project: &'a Project,
    pub scope: Scope,
    pub context: &'a Context,
    /// What the shared world wants. Empty while that world is rendered.
    pub committed: &'a Rendered,
    pub is_untracked: &'a (dyn Fn(&str) -> bool + Sync),
    /// The names of the servers whose definitions the user has approved.
    pub approved: &'a HashSet<String>,
    /// The disabled servers whose tables stay, switched off, since somebody has added keys to them.
    pub extended: &'a HashSet<(Client, String)>,
    /// Whether a model has asked for this server, and the user has yet to approve it.
    pub is_withheld: &'a (dyn Fn(&str) -> bool + Sync),
    /// The clients that ignore the project's configuration.
    pub distrustful: &'a [Client],
    /// The switches that await a definition which the client has yet to find.
    pub awaited: &'a [&'a Sighting],
    /// What each client's own settings forbid. The shared world knows of nothing.
    pub restrictions: &'a [(Client, &'a Restrictions)],
    /// The pieces that `integrate` asks for. They are personal, so the shared world has none.
    pub integrations: &'a [Spanned<Integration>],
}

/// One client's rendering under way.
pub struct Render<'a> {
    pub setting: Setting<'a>,
    pub client: Client,
    pub out: Rendered,
    foreign: HashMap<(Kind, &'a str), Vec<&'a Found>>,
}

pub fn render(setting: Setting, clients: &[Client]) -> Rendered {
    let each = map_side_by_side(setting.context.items.len(), clients, |&client| {
        let mut render = Render { setting, client, out: Rendered::default(), foreign: HashMap::default() };
        render.out.entries.reserve(if render.is_personal() { 0 } else { render.items().count() });
        for found in render.items().filter_map(Item::foreign) {
            render.foreign.entry((found.kind, &found.name)).or_default().push(found);
        }
        render.everything(adapter(client));
        render.out
    });
    each.into_iter().reduce(Rendered::united).unwrap_or_default()
}

impl Rendered {
    fn united(mut self, other: Self) -> Self {
        self.entries.extend(other.entries);
        self.inherited.extend(other.inherited);
        self.overrides.extend(other.overrides);
        self.held.extend(other.held);
        self.ruled_out.extend(other.ruled_out);
        self.shortfalls.extend(other.shortfalls);
        self.carried.extend(other.carried);
        self.diagnostics.extend(other.diagnostics);
        self.subjects.extend(other.subjects);
        self
    }
}

impl<'a> Render<'a> {
    pub fn items(&self) -> impl Iterator<Item = &'a Item> + Clone + use<'a> {
        let client = self.client;
        self.setting.context.items.iter().filter(move |item| item.client == client)
    }

    fn everything(&mut self, adapter: &dyn Adapter) {
        for item in self.items() {
            if item.is_enabled_by_profile() {
                self.define(adapter, item);
                self.turn_on(adapter, item);
            } else if item.is_disabled_by_profile() {
                if self.keeps_table(item) {
                    self.define(adapter, item);
                }
                if self.needs_off_switch(item) {
                    adapter.switch(self, item, false);
                }
            }
        }
        let gateway = self.gateway(adapter);
        self.honour_restrictions(adapter, gateway.as_ref());
        self.refuse_shared_keys();
        for fragment in &self.setting.context.fragments {
            if fragment.client == self.client {
                adapter.add_settings(self, fragment);
            }
        }
        adapter.finish(self);
        self.pass_shortfalls_down();
    }

    /// Nothing unless the profile asks for `piece`.
    pub fn integration(&self, piece: Integration) -> Option<Why> {
        let asked = self.setting.integrations.iter().find(|it| it.value == piece)?;
        Some(Why { subject: Subject::setting(piece.to_string()), asked_by: Some(asked.span.clone()) })
    }

    /// Whether the table of a disabled server stays in its file.
    pub fn keeps_table(&self, item: &Item) -> bool {
        item.server().is_some() && self.setting.extended.contains(&(self.client, item.name.clone()))
    }

    pub fn is_global(&self) -> bool {
        self.setting.project.global
    }

    pub fn is_personal(&self) -> bool {
        self.setting.scope == Scope::Personal
    }

    /// Whether the committed files do this for `item`.
    pub fn is_committed(&self, verb: Verb, item: &Item) -> bool {
        self.setting.committed.subjects.contains(&(self.client, Subject::item(verb, item.kind, &item.name)))
    }

    /// What the client finds under this name, apart from ctx's own outputs.
    pub fn namesakes(&self, kind: Kind, name: &str) -> Vec<&'a Found> {
        let all: &HashMap<(Kind, &str), Vec<&'a Found>> = &self.foreign;
        all.get(&(kind, name)).cloned().unwrap_or_default()
    }
}
