//! What Codex loads when it starts in the project's root.

mod agents;
mod layers;
mod memory;
mod plugins;
mod servers;
mod skills;

use std::path::Path;

use serde_json::Value;

use super::Home;
use crate::clients::Search;
use crate::clients::finder::{Config, Finder};
use crate::model::{Client, Inventory, Kind, Origin, Switch};
use layers::{Layer, Trust};

pub fn discover(search: &Search) -> Inventory {
    let finder = Finder::new(search, Client::Codex);
    let home = finder.sees_home().then(|| Home::of(&search.project.machine));
    let (layers, trust) = layers::read(&finder, home.as_ref());
    let session = Session { finder, home, layers, trust };

    let plugins = plugins::find(&session);
    let mut items = Vec::new();
    for &kind in search.kinds {
        items.extend(match kind {
            Kind::Server => servers::find(&session, &plugins),
            Kind::Memory => memory::find(&session),
            Kind::Agent => agents::find(&session),
            Kind::Skill => skills::find(&session, &plugins),
            Kind::Plugin => plugins.iter().map(|plugin| plugin.item.clone()).collect(),
        });
    }
    let distrustful = (trust != Trust::Given).then_some(Client::Codex).into_iter().collect();
    Inventory { distrustful, ..session.finder.finish(items) }
}

/// What Codex knows before it looks for items. Whatever lies outside the search's scope is missing.
struct Session<'a> {
    finder: Finder<'a>,
    home: Option<Home>,
    /// From the weakest to the strongest.
    layers: Vec<Layer>,
    trust: Trust,
}

impl Session<'_> {
    /// The configuration that takes effect, from the weakest to the strongest.
    fn configs(&self) -> impl DoubleEndedIterator<Item = &Config> {
        self.layers.iter().filter(|layer| layer.trusted).filter_map(|layer| layer.config.as_ref())
    }

    /// The strongest value of a setting.
    fn setting(&self, keys: &[&str]) -> &Value {
        self.configs().rev().map(|config| config.get(keys)).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    fn flags(&self, keys: &[&str]) -> Vec<Switch> {
        self.configs().filter_map(|config| config.flag(keys)).collect()
    }

    /// The setting at `keys` if it turns off a whole group, which no switch of one item reverses.
    fn veto(&self, keys: &[&str]) -> Option<Switch> {
        self.flags(keys).pop().filter(|switch| !switch.on).map(|switch| Switch { reversible: false, ..switch })
    }
}

/// The folders from the repository's root down to the project's.
fn folders<'a>(finder: &Finder<'a>) -> Vec<(&'a Path, Origin)> {
    let mut folders: Vec<_> =
        finder.folders().take_while(|(it, _)| it.starts_with(finder.project.checkout())).collect();
    folders.reverse();
    folders
}
