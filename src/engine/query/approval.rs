//! The user's approval of what a profile would start, tied to a digest of the definition.

use foldhash::HashSet;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::context::{Context, Defined, Item};
use crate::engine::Resolution;
use crate::model::{Digest, Server, Toolbox, Transport};
use crate::state::Saved;

/// A server or toolbox that the profile defines and enables.
pub struct Startable<'a> {
    pub name: &'a str,
    /// One for each client whose definition differs.
    pub items: Vec<&'a Item>,
    pub approved: bool,
}

impl Startable<'_> {
    /// What the person's state keeps once it is approved.
    pub fn approval(&self) -> (String, String) {
        (self.name.to_owned(), self.digest())
    }
    /// Of everything that decides what runs, and what it is handed.
    pub fn digest(&self) -> String {
        Digest::full(
            json!(Vec::from_iter(self.items.iter().filter_map(|item| approvable(item)))).to_string().as_bytes(),
        )
    }
}

/// Its JSON is part of the personal state's format.
#[derive(PartialEq, Serialize)]
#[serde(untagged)]
enum Approvable<'a> {
    Server(&'a Transport, &'a IndexMap<String, String>, &'a IndexMap<String, String>, &'a Map<String, Value>),
    Toolbox(&'a Toolbox),
}

fn approvable(item: &Item) -> Option<Approvable<'_>> {
    match item.defined.as_ref()? {
        Defined::Server(defined) => {
            let Server { transport, env, headers, extra, .. } = &defined.server;
            Some(Approvable::Server(transport, env, headers, extra))
        }
        Defined::Toolbox(toolbox) => Some(Approvable::Toolbox(toolbox)),
        Defined::Source(_) => None,
    }
}

pub fn startables<'a>(resolution: &'a Resolution) -> Vec<Startable<'a>> {
    startables_in(resolution.context(), &resolution.snapshot.saved)
}

/// What awaits the user's approval. The shared world knows of none.
pub fn unapproved<'a>(resolution: &'a Resolution) -> Vec<Startable<'a>> {
    let mut all = if resolution.personal.is_some() { startables(resolution) } else { Vec::new() };
    all.retain(|startable| !startable.approved);
    all
}

/// The names of those that may start.
pub fn approved(context: &Context, saved: &Saved) -> HashSet<String> {
    if saved.approvals.is_empty() {
        return HashSet::default();
    }
    startables_in(context, saved).into_iter().filter(|it| it.approved).map(|it| it.name.to_owned()).collect()
}

fn startables_in<'a>(context: &'a Context, saved: &Saved) -> Vec<Startable<'a>> {
    let mut by_name: IndexMap<&str, Vec<&Item>> = IndexMap::new();
    for item in context.items.iter().filter(|item| item.is_enabled_by_profile() && approvable(item).is_some()) {
        let items = by_name.entry(&item.name).or_default();
        if items.iter().all(|other| approvable(other) != approvable(item)) {
            items.push(item);
        }
    }
    let startable = |(name, items)| {
        let startable = Startable { name, items, approved: false };
        Startable { approved: saved.approvals.get(name).is_some_and(|it| *it == startable.digest()), ..startable }
    };
    by_name.into_iter().map(startable).collect()
}
