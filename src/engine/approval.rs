//! The user's approval of what a profile would start, tied to a digest of the definition.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Resolution;
use crate::context::{Context, Defined, Item};
use crate::model::{Client, Digest};
use crate::state::Saved;

/// A server or toolbox that the profile defines and enables.
pub struct Startable<'a> {
    pub name: &'a str,
    /// One for each client whose definition differs.
    pub items: Vec<&'a Item>,
    /// Of everything that decides what runs, and what it is handed.
    pub digest: String,
    pub approved: bool,
}

impl Resolution<'_> {
    pub fn startables(&self) -> Vec<Startable<'_>> {
        startables(self.context(), &self.snapshot.saved)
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

pub(super) fn approved(context: &Context, saved: &Saved) -> HashSet<String> {
    if saved.approvals.is_empty() {
        return HashSet::new();
    }
    startables(context, saved).into_iter().filter(|it| it.approved).map(|it| it.name.to_owned()).collect()
}

fn startables<'a>(context: &'a Context, saved: &Saved) -> Vec<Startable<'a>> {
    let mut by_name: IndexMap<&str, (Vec<&Item>, Vec<Value>)> = IndexMap::new();
    for item in context.items.iter().filter(|item| item.is_enabled_by_profile()) {
        let essence = match &item.defined {
            Some(Defined::Server(it)) => {
                json!([it.server.transport, it.server.env, it.server.headers, it.server.extra])
            }
            Some(Defined::Toolbox(toolbox)) => json!(toolbox),
            Some(Defined::Source(_)) | None => continue,
        };
        let (items, essences) = by_name.entry(&item.name).or_default();
        if !essences.contains(&essence) {
            items.push(item);
            essences.push(essence);
        }
    }
    let startable = |(name, (items, essences)): (&'a str, (_, Vec<Value>))| {
        let digest = Digest::full(Value::from(essences).to_string().as_bytes());
        Startable { name, items, approved: saved.approvals.get(name) == Some(&digest), digest }
    };
    by_name.into_iter().map(startable).collect()
}
