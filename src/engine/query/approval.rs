//! The user's approval of what a profile would start, tied to a digest of the definition.

use foldhash::HashSet;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::clients::adapter;
use crate::context::{Context, Defined, Item};
use crate::engine::{Provider, Resolution, Snapshot};
use crate::model::{Digest, Hook, Kind, Server, Toolbox, Transport};

/// A server, toolbox or hook that the profile defines and enables, or an agent about which a client asks.
pub struct Startable<'a> {
    pub name: &'a str,
    /// One for each client whose definition differs.
    pub items: Vec<&'a Item>,
    /// Where its variables come from, if the environment lacks them.
    pub providers: Vec<Provider>,
    pub approved: bool,
}

impl Startable<'_> {
    /// What the person's state keeps once it is approved.
    pub fn approval(&self) -> (String, String) {
        (self.key(), self.digest())
    }

    /// Its name, with its kind unless it is a server.
    pub fn key(&self) -> String {
        self.items[0].approval_key()
    }

    pub fn kind(&self) -> Kind {
        self.items[0].kind
    }

    /// Of everything that decides what runs, and what it is handed.
    pub fn digest(&self) -> String {
        let mut parts = Vec::from_iter(self.items.iter().filter_map(|item| approvable(item)));
        parts.extend(self.providers.iter().map(Approvable::Provider));
        Digest::full(json!(parts).to_string().as_bytes())
    }
}

/// Its JSON is part of the personal state's format.
#[derive(PartialEq, Serialize)]
#[serde(untagged)]
enum Approvable<'a> {
    Server(&'a Transport, &'a IndexMap<String, String>, &'a IndexMap<String, String>, &'a Map<String, Value>),
    Toolbox(&'a Toolbox),
    /// With the digests of its files.
    Hook(&'a Hook, Vec<String>),
    Provider(&'a Provider),
    Agent(String),
}

fn approvable(item: &Item) -> Option<Approvable<'_>> {
    match item.defined.as_ref()? {
        Defined::Server(defined) => {
            let Server { transport, env, headers, extra, .. } = &defined.server;
            Some(Approvable::Server(transport, env, headers, extra))
        }
        Defined::Toolbox(toolbox) => Some(Approvable::Toolbox(toolbox)),
        Defined::Hook(defined) => {
            let files = defined.files.iter().map(|(_, file)| Digest::full(&file.blob.normalised()));
            Some(Approvable::Hook(&defined.hook, files.collect()))
        }
        Defined::Permission(_) => None,
        Defined::Source(definition) => (item.kind == Kind::Agent && adapter(item.client).asks_about_agents())
            .then(|| Approvable::Agent(Digest::full(&definition.file.blob.normalised()))),
    }
}

/// The servers and toolboxes.
pub fn startables<'a>(resolution: &'a Resolution) -> Vec<Startable<'a>> {
    let mut all = startables_in(resolution.context(), resolution.snapshot);
    all.retain(|it| it.kind() == Kind::Server);
    all
}

/// What awaits the user's approval. The shared world knows of none.
pub fn unapproved<'a>(resolution: &'a Resolution) -> Vec<Startable<'a>> {
    let personal = resolution.personal.as_ref().map(|_| startables_in(resolution.context(), resolution.snapshot));
    let mut all = personal.unwrap_or_default();
    all.retain(|startable| !startable.approved);
    all
}

/// The keys of those that may start.
pub fn approved(context: &Context, snapshot: &Snapshot) -> HashSet<String> {
    if snapshot.saved.approvals.is_empty() {
        return HashSet::default();
    }
    startables_in(context, snapshot).into_iter().filter(|it| it.approved).map(|it| it.key()).collect()
}

fn startables_in<'a>(context: &'a Context, snapshot: &'a Snapshot) -> Vec<Startable<'a>> {
    let mut by_name: IndexMap<(Kind, &str), Vec<&Item>> = IndexMap::new();
    // No client asks about the user's own agents.
    let is_asked = |item: &Item| !(snapshot.project.global && item.kind == Kind::Agent) && approvable(item).is_some();
    for item in context.items.iter().filter(|item| item.is_enabled_by_profile() && is_asked(item)) {
        let items = by_name.entry((item.kind, &item.name)).or_default();
        if items.iter().all(|other| approvable(other) != approvable(item)) {
            items.push(item);
        }
    }
    let startable = |((_, name), items): (_, Vec<&'a Item>)| {
        let providers = snapshot.supplies().providers(items.iter().flat_map(|item| item.templates()));
        let startable = Startable { name, items, providers, approved: false };
        let approval = snapshot.saved.approvals.get(&startable.key());
        Startable { approved: approval.is_some_and(|it| *it == startable.digest()), ..startable }
    };
    by_name.into_iter().map(startable).collect()
}
