//! The user's approval of what a profile would start, tied to a digest of the definition.

use foldhash::HashSet;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Provider, Resolution, Snapshot};
use crate::context::{Context, Defined, Item};
use crate::model::{Client, Digest, Server, Toolbox, Transport};

/// A server or toolbox that the profile defines and enables.
pub struct Startable<'a> {
    pub name: &'a str,
    /// One for each client whose definition differs.
    pub items: Vec<&'a Item>,
    /// Where its variables come from, if the environment lacks them.
    pub providers: Vec<Provider>,
    pub approved: bool,
}

impl Startable<'_> {
    /// Of everything that decides what runs, and what it is handed.
    pub fn digest(&self) -> String {
        let mut parts = Vec::from_iter(self.items.iter().filter_map(|item| essence(item)));
        parts.extend(self.providers.iter().map(Essence::Provider));
        Digest::full(json!(parts).to_string().as_bytes())
    }
}

/// Its JSON is part of the personal state's format.
#[derive(PartialEq, Serialize)]
#[serde(untagged)]
enum Essence<'a> {
    Server(&'a Transport, &'a IndexMap<String, String>, &'a IndexMap<String, String>, &'a Map<String, Value>),
    Toolbox(&'a Toolbox),
    Provider(&'a Provider),
}

fn essence(item: &Item) -> Option<Essence<'_>> {
    match item.defined.as_ref()? {
        Defined::Server(defined) => {
            let Server { transport, env, headers, extra, .. } = &defined.server;
            Some(Essence::Server(transport, env, headers, extra))
        }
        Defined::Toolbox(toolbox) => Some(Essence::Toolbox(toolbox)),
        Defined::Source(_) => None,
    }
}

impl Resolution<'_> {
    pub fn startables(&self) -> Vec<Startable<'_>> {
        startables(self.context(), self.snapshot)
    }

    /// The clients that ignore the project's configuration until the user trusts it.
    pub fn distrustful(&self) -> Vec<Client> {
        self.program.clients.iter().flat_map(|&client| &self.snapshot.inherited(client).distrustful).copied().collect()
    }

    /// What awaits the user's approval. The shared world knows of none.
    pub fn unapproved(&self) -> Vec<Startable<'_>> {
        let mut all = if self.personal.is_some() { self.startables() } else { Vec::new() };
        all.retain(|startable| !startable.approved);
        all
    }
}

pub(super) fn approved(context: &Context, snapshot: &Snapshot) -> HashSet<String> {
    if snapshot.saved.approvals.is_empty() {
        return HashSet::default();
    }
    startables(context, snapshot).into_iter().filter(|it| it.approved).map(|it| it.name.to_owned()).collect()
}

pub(super) fn startables<'a>(context: &'a Context, snapshot: &'a Snapshot) -> Vec<Startable<'a>> {
    let mut by_name: IndexMap<&str, Vec<&Item>> = IndexMap::new();
    for item in context.items.iter().filter(|item| item.is_enabled_by_profile() && essence(item).is_some()) {
        let items = by_name.entry(&item.name).or_default();
        if items.iter().all(|other| essence(other) != essence(item)) {
            items.push(item);
        }
    }
    let startable = |(name, items): (_, Vec<&'a Item>)| {
        let providers = snapshot.supplies().providers(items.iter().flat_map(|item| item.templates()));
        let startable = Startable { name, items, providers, approved: false };
        let approval = snapshot.saved.approvals.get(name);
        Startable { approved: approval.is_some_and(|it| *it == startable.digest()), ..startable }
    };
    by_name.into_iter().map(startable).collect()
}
