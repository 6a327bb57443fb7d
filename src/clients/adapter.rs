//! What ctx needs to know of a client.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{Invocation, Launch, Render, Search};
use crate::context::{DefinedServer, Item};
use crate::document::Document;
use crate::files::Project;
use crate::model::restrictions::{Effect, Restrictions, Tools};
use crate::model::{Diagnostic, Diagnostics, Inventory, KeyPath, Kind, Result, Server, Target};
use crate::sources::{Body, Definition, Fragment};

pub trait Adapter: Sync {
    /// What the client finds when it starts.
    fn discover(&self, search: &Search) -> Inventory;

    /// What the client's settings forbid of servers and their tools.
    fn restrictions(&self, search: &Search) -> Restrictions;

    /// What the `extra` keys of a server say of its tools, which the client would hold to if it started the server.
    fn rules_in_extra(&self, _server: &Server) -> Vec<(Effect, Tools)> {
        Vec::new()
    }

    /// The name of the file that an earlier release recorded as `target`, if that has changed.
    fn successor(&self, _project: &Project, _target: &Target) -> Option<Target> {
        None
    }

    /// Whether `target` is one of the client's files. ctx writes and deletes no others.
    fn owns(&self, project: &Project, target: &Target) -> bool;

    /// The folder with which a running client locks `target`.
    fn lock_of(&self, _project: &Project, _target: &Target) -> Option<PathBuf> {
        None
    }

    /// The project's file that holds its servers.
    fn servers_file(&self) -> &'static str;

    /// Whether the client, started in a nested project, also reads this file of an outer one.
    fn reads_from_above(&self, _path: &str) -> bool {
        true
    }

    /// The values for which the client would pass over all of `document`, which lies at `target`.
    fn faults(&self, _project: &Project, _target: &Target, _document: &Document) -> Vec<(KeyPath, Diagnostic)> {
        Vec::new()
    }

    fn table_shape(&self) -> &'static TableShape;

    /// Reads a server's table. Keys that the language has no words for become `extra`.
    fn read_server(&self, name: &str, table: &Value) -> Result<Server>;

    /// What the client's own lists and switches call a definition.
    fn key_of(&self, definition: &Definition) -> String {
        definition.name.clone()
    }

    fn costs(&self) -> &'static Costs;

    /// `item` is nothing for the gateway.
    fn define_server(&self, render: &mut Render, defined: &DefinedServer, item: Option<&Item>);

    fn define_source(&self, render: &mut Render, item: &Item, definition: &Definition);

    /// Turns off an item that the client would load, or turns on one that a setting has turned off.
    fn switch(&self, render: &mut Render, item: &Item, on: bool);

    fn add_settings(&self, render: &mut Render, fragment: &Fragment);

    /// Adds the entries that several items make up together.
    fn finish(&self, _render: &mut Render) {}

    /// Settles what the client turns on or off by itself, once the others among `items` are as wanted.
    fn foresee(&self, _items: &mut [Item]) {}

    /// The arguments that carry what no file can, for one run, and what they have to leave out.
    fn launch_args(&self, _launch: Launch) -> (Invocation, Diagnostics) {
        Default::default()
    }
}

/// How a client spells a server.
pub struct TableShape {
    /// The key that holds the servers' tables.
    pub key: &'static str,
    /// The fields that the language can express, and that ctx therefore owns.
    pub fields: &'static [&'static str],
    /// Brings tables that mean the same into one spelling.
    pub normalise: fn(&mut Map<String, Value>),
}

impl TableShape {
    /// The keys of `table` that are neither the language's nor among those that ctx passes through.
    pub fn foreign_keys(&self, table: &Map<String, Value>, extra_keys: &[String]) -> Vec<String> {
        table.keys().filter(|key| !self.fields.contains(&key.as_str()) && !extra_keys.contains(key)).cloned().collect()
    }
}

/// The tokens that an item adds to a client's first request.
pub struct Costs {
    pub server: fn(name: &str) -> u32,
    pub memory: fn(text: &str) -> u32,
    pub conditional_memory: fn(name: &str, when: &[String]) -> u32,
    pub agent: fn(name: &str, description: &str) -> u32,
    pub skill: fn(name: &str, description: &str) -> u32,
}

impl Costs {
    /// For an item that the profile defines.
    pub fn of(&self, item: &Item) -> u32 {
        match (item.definition().map(|definition| &definition.body), item.kind) {
            (Some(Body::Memory { memory, when }), _) if when.is_empty() => (self.memory)(&memory.whole()),
            (Some(Body::Memory { when, .. }), _) => (self.conditional_memory)(&item.name, when),
            (_, Kind::Server) => (self.server)(&item.key),
            (_, Kind::Agent) => (self.agent)(&item.name, item.description()),
            (_, Kind::Skill) => (self.skill)(&item.name, item.description()),
            (_, Kind::Memory | Kind::Plugin) => 0,
        }
    }
}
