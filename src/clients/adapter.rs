//! What ctx needs to know of a client.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{Render, Search};
use crate::context::{DefinedServer, Item};
use crate::document::Document;
use crate::files::Project;
use crate::model::{Diagnostic, Inventory, KeyPath, Result, Server, Target};
use crate::sources::{Definition, Fragment};

pub trait Adapter: Sync {
    /// What the client finds when it starts.
    fn discover(&self, search: &Search) -> Inventory;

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

    /// What a defined item adds to the first request.
    fn estimate(&self, item: &Item) -> u32;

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

    /// The arguments that carry `overrides` for one run.
    fn launch_args(&self, _overrides: &Map<String, Value>) -> Vec<String> {
        Vec::new()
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
