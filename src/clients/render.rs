//! From a context to entries: the part that is the same for every client.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Adapter, adapter, runtime};
use crate::context::{Context, Defined, DefinedServer, Item};
use crate::files::Project;
use crate::model::{
    Absence, Address, Blob, Client, Content, Diagnostic, Diagnostics, Enforcement, Entry, Found, GATEWAY, KeyPath,
    Kind, Origin, Scope, Shortfall, Slot, Span, Spanned, Subject, Target, Transport, Verb,
};
use crate::profile::Integration;
use crate::sources::File;

/// What one world wants.
#[derive(Default)]
pub struct Rendered {
    pub entries: IndexMap<Slot, Entry>,
    /// The entries that an outer project has written already, and that the client reads there.
    pub inherited: HashSet<Slot>,
    /// The settings that only `ctx run` can carry.
    pub overrides: HashMap<Client, Map<String, Value>>,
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
    pub is_untracked: &'a dyn Fn(&str) -> bool,
    /// The names of the servers whose definitions the user has approved.
    pub approved: &'a HashSet<String>,
    /// Whether a model has asked for this server, and the user has yet to approve it.
    pub is_withheld: &'a dyn Fn(&str) -> bool,
    /// The clients that ignore the project's configuration.
    pub distrustful: &'a [Client],
    /// The pieces that `integrate` asks for. They are personal, so the shared world has none.
    pub integrations: &'a [Spanned<Integration>],
}

/// One client's rendering under way.
pub struct Render<'a> {
    pub setting: Setting<'a>,
    pub client: Client,
    pub out: &'a mut Rendered,
    foreign: HashMap<(Kind, &'a str), Vec<&'a Found>>,
}

pub fn render(setting: Setting, clients: &[Client]) -> Rendered {
    let mut out = Rendered::default();
    for &client in clients {
        let mut render = Render { setting, client, out: &mut out, foreign: HashMap::new() };
        for found in render.items().filter_map(Item::foreign) {
            render.foreign.entry((found.kind, &found.name)).or_default().push(found);
        }
        render.everything(adapter(client));
    }
    out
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
            } else if item.is_disabled_by_profile() && self.needs_off_switch(item) {
                adapter.switch(self, item, false);
            }
        }
        self.gateway(adapter);
        for fragment in &self.setting.context.fragments {
            if fragment.client == self.client {
                adapter.add_settings(self, fragment);
            }
        }
        adapter.finish(self);
        self.pass_shortfalls_down();
    }

    /// What comes with a plugin is only as firmly on or off as the plugin.
    fn pass_shortfalls_down(&mut self) {
        let plugins = self.items().filter(|item| item.kind == Kind::Plugin);
        let weak = plugins.filter_map(|plugin| Some((&plugin.name, self.out.shortfalls.get(&plugin.id)?.clone())));
        let weak: HashMap<_, _> = weak.collect();
        for item in self.items() {
            if let Some(shortfall) = item.found().and_then(|found| weak.get(found.parent.as_ref()?)) {
                self.out.shortfalls.entry(item.id).or_insert_with(|| shortfall.clone());
            }
        }
    }

    fn define(&mut self, adapter: &dyn Adapter, item: &Item) {
        match &item.defined {
            Some(Defined::Server(defined)) if defined.server.on_demand || (self.setting.is_withheld)(&item.name) => {}
            Some(Defined::Server(defined)) if defined.server.wrap => {
                let server = runtime::wrapped(&defined.server, self.client);
                adapter.define_server(self, &DefinedServer { server, ..DefinedServer::clone(defined) }, Some(item));
            }
            Some(Defined::Server(defined)) => {
                self.out.diagnostics.extend(relative_program(defined));
                adapter.define_server(self, defined, Some(item));
            }
            Some(Defined::Source(definition)) if !item.in_place => adapter.define_source(self, item, definition),
            Some(Defined::Source(_) | Defined::Toolbox(_)) | None => {}
        }
    }

    fn gateway(&mut self, adapter: &dyn Adapter) {
        // Those that are off count too, so that the entry stays the same when a person switches them.
        let served = self.items().filter(|item| item.is_behind_gateway());
        let servers: Vec<_> = served.clone().filter_map(Item::server).map(|it| &it.server).collect();
        let toolboxes = served.clone().filter_map(|item| match &item.defined {
            Some(Defined::Toolbox(toolbox)) => Some(&**toolbox),
            _ => None,
        });
        let subject = (self.client, Subject::item(Verb::Define, Kind::Server, GATEWAY));
        let is_committed = self.setting.committed.subjects.contains(&subject);
        let needing = served.filter(|item| item.wanted || item.optional || is_committed);
        let asked_by = needing.filter_map(Item::decision).map(|decision| &decision.span).next();
        // `integrate manage` wants the gateway even with nothing behind it.
        let manage = self.integration(Integration::Manage).and_then(|why| why.asked_by);
        if let Some(span) = asked_by.or(manage.as_ref()) {
            let server = runtime::gateway(&servers, &toolboxes.collect::<Vec<_>>(), self.client, self.is_global());
            adapter.define_server(self, &DefinedServer::plain(server, span), None);
        }
    }

    fn needs_off_switch(&self, item: &Item) -> bool {
        let is_there = item.foreign().is_some() && !(item.parent_off && item.kind != Kind::Memory);
        match self.setting.scope {
            // A memory file is excluded by its absolute path, which cannot be committed.
            Scope::Shared => (is_there || !item.exists()) && !item.optional && item.kind != Kind::Memory,
            Scope::Personal => {
                is_there || self.is_committed(Verb::Define, item) || self.is_committed(Verb::Disable, item)
            }
        }
    }

    fn turn_on(&mut self, adapter: &dyn Adapter, item: &Item) {
        let by_rule = item.decision().is_some_and(|decision| decision.rule.is_some());
        if self.setting.scope == Scope::Shared {
            if item.kind == Kind::Plugin && !item.optional {
                adapter.switch(self, item, true);
            }
            return;
        }
        if self.is_committed(Verb::Disable, item) || self.is_committed(Verb::Enable, item) {
            return adapter.switch(self, item, true);
        }
        let Some(sighting) = item.sighting.as_ref().filter(|_| by_rule || item.defined.is_some()) else { return };
        let fixed =
            sighting.foreign_switches.iter().find(|it| !it.on && (!it.reversible || it.origin == Origin::Managed));
        let blocker = fixed.or(sighting.foreign_switches.last().filter(|last| !last.on && !by_rule));
        if let Some(parent) = sighting.found.parent.as_ref().filter(|_| item.parent_off) {
            self.fall_short(
                item,
                Enforcement::None,
                format!("it comes with {parent}, which is off"),
                "enable that too",
            );
        } else if let Some(switch) = blocker {
            let reason = format!("{} turns it off", self.setting.project.display(&switch.place.file));
            self.fall_short(item, Enforcement::None, reason, "remove it from that file");
        } else if let Some(Absence::Shadowed(origin)) =
            sighting.found.absence.as_ref().filter(|_| item.defined.is_some())
        {
            self.shadowed(item, *origin);
        } else if !sighting.is_unopposed() || (by_rule && sighting.is_turned_on_by_ctx()) {
            adapter.switch(self, item, true);
        }
    }

    /// Nothing unless the profile asks for `piece`.
    pub fn integration(&self, piece: Integration) -> Option<Why> {
        let asked = self.setting.integrations.iter().find(|it| it.value == piece)?;
        Some(Why { subject: Subject::setting(piece.to_string()), asked_by: Some(asked.span.clone()) })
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

    /// Whether this world writes `target`. The personal one leaves committed files alone.
    pub fn writes(&self, target: &Target) -> bool {
        match target {
            Target::Project(path) => (self.setting.is_untracked)(path) == self.is_personal(),
            _ => true,
        }
    }

    /// Takes `entry` if this world writes its file. If not, it tells whether another world sees to it.
    pub fn offer(&mut self, entry: Entry) -> bool {
        if !self.writes(&entry.slot.target) {
            let committed = self.setting.committed.entries.get(&entry.slot);
            return !self.is_personal() || committed.is_some_and(|committed| committed.content == entry.content);
        }
        self.put(entry);
        true
    }

    pub fn put(&mut self, entry: Entry) {
        self.note(entry.subject.clone());
        self.out.entries.insert(entry.slot.clone(), entry);
    }

    /// Records that this world's entries do `subject`, for the other world to ask.
    pub fn note(&mut self, subject: Subject) {
        if !self.is_personal() {
            self.out.subjects.insert((self.client, subject));
        }
    }

    /// A whole file made from `source`. One that the team does not have is personal, wherever it lies.
    pub fn copy(&mut self, item: &Item, target: Target, source: &File, bytes: impl Into<Arc<Vec<u8>>>) {
        let blob =
            Blob { bytes: bytes.into(), executable: source.blob.executable && item.kind == Kind::Skill, ..source.blob };
        let entry = Entry {
            slot: Slot { target, address: Address::File },
            content: Content::File(blob),
            subject: Subject::item(Verb::Define, item.kind, &item.name),
            client: Some(self.client),
            asked_by: item.definition().map(|definition| definition.span.clone()),
            copy_of: Some(source.name.clone()),
        };
        if let Some(other) = self.out.entries.get(&entry.slot) {
            let (file, first) = (self.setting.project.name(&entry.slot.target), &other.subject);
            let problem =
                Diagnostic::error("duplicate_name", format!("{first} and {} both go to {file}", entry.subject));
            let problem = entry.asked_by.iter().fold(problem, |problem, span| problem.at(span, "defined here"));
            self.out.diagnostics.push(problem.with_help("rename one of them"));
        } else if self.writes(&entry.slot.target) || (self.is_personal() && !self.is_committed(Verb::Define, item)) {
            self.put(entry);
        }
    }

    pub fn key(&self, target: &Target, path: KeyPath, value: Value, why: Why) -> Entry {
        self.entry(target, Address::Key(path), value, why)
    }

    pub fn member(&self, target: &Target, path: KeyPath, value: Value, why: Why) -> Entry {
        self.entry(target, Address::member(path, &value), value, why)
    }

    fn entry(&self, target: &Target, address: Address, value: Value, Why { subject, asked_by }: Why) -> Entry {
        let slot = Slot { target: target.clone(), address };
        Entry { slot, content: Content::Value(value), subject, client: Some(self.client), asked_by, copy_of: None }
    }

    /// Keeps the worst of an item's shortfalls.
    pub fn fall_short(
        &mut self,
        item: &Item,
        enforcement: Enforcement,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        if self.out.shortfalls.get(&item.id).is_none_or(|known| known.enforcement < enforcement) {
            self.out.shortfalls.insert(item.id, Shortfall::new(enforcement, reason, remedy));
        }
    }

    pub fn shadowed(&mut self, item: &Item, by: Origin) {
        let reason = format!("{} takes the {by} {} of the same name instead", self.client.title(), item.kind);
        self.fall_short(item, Enforcement::Partial, reason, "rename one of the two");
    }
}

/// What an entry is about, and which line asked for it.
#[derive(Clone)]
pub struct Why {
    pub subject: Subject,
    pub asked_by: Option<Span>,
}

impl Why {
    pub fn switch(item: &Item, on: bool) -> Self {
        let subject = Subject::item(if on { Verb::Enable } else { Verb::Disable }, item.kind, &item.name);
        Self { subject, asked_by: item.decision().map(|decision| decision.span.clone()) }
    }

    pub fn server(verb: Verb, defined: &DefinedServer, item: Option<&Item>) -> Self {
        let name = item.map_or(&defined.server.name, |item| &item.name);
        Self { subject: Subject::item(verb, Kind::Server, name), asked_by: Some(defined.span.clone()) }
    }
}

fn relative_program(defined: &DefinedServer) -> Option<Diagnostic> {
    let Transport::Stdio { program, .. } = &defined.server.transport else { return None };
    let is_absolute = program.starts_with(['/', '\\', '$', '~']) || program.get(1..2) == Some(":");
    (program.contains(['/', '\\']) && !is_absolute).then(|| {
        Diagnostic::warning("relative_program", format!("`{program}` is not found when a client starts in a subfolder"))
            .at(defined.transport_span(), "relative to wherever the client starts")
            .with_help("add `wrap` to the server, which starts it from the project's root")
    })
}
