//! What a client finds when it starts: the state of things now, whatever the profile says.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::restrictions::Restrictions;
use super::{Address, Client, Diagnostics, Kind, Origin};

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub items: Vec<Found>,
    /// The names that settings switch, whether or not there is such an item.
    pub awaited: Vec<Found>,
    /// Warnings about what was unreadable or malformed, and so skipped.
    pub problems: Diagnostics,
    /// The client ignores this project's configuration until the user trusts the folder.
    pub is_distrustful: bool,
    pub restrictions: Restrictions,
    /// The rules on tools as the files have them now, with those that ctx has written.
    pub tool_rules: Vec<super::restrictions::ToolRule>,
}

/// An address in a file, by the absolute path under which the client opens it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: PathBuf,
    pub address: Address,
}

/// One item of one client. Namesakes from different places are separate items.
#[derive(Clone, Debug)]
pub struct Found {
    pub client: Client,
    pub kind: Kind,
    /// The name that rules match: `plugin:name` for a plugin's, `name@market` for a plugin, and for memory a path
    /// from the project root, from `~/`, or else absolute.
    pub name: String,
    /// What the client's own switches call it, such as `plugin:p:s` or an absolute path.
    pub key: String,
    /// A skill's other name, which rules match too: that of its folder, or the one in its front matter.
    pub alias: Option<String>,
    pub origin: Origin,
    /// Where it is defined; for a skill, its `SKILL.md`. Nothing for a built-in.
    pub place: Option<Place>,
    /// The file of `place` with links resolved, where that differs.
    pub link_target: Option<PathBuf>,
    /// The name of the plugin that holds it, or of the memory file that imports it.
    pub parent: Option<String>,
    /// The plugins without which this plugin does not load.
    pub needs: Vec<String>,
    /// The skills and servers that this agent starts with, which no log shows as a use.
    pub preloads: Vec<String>,
    pub description: String,
    /// An estimate of what it adds to the first request while it is loaded.
    pub tokens: u32,
    /// Whether the client loads it now, everything considered.
    pub loaded: bool,
    /// Why the client would leave it out even with no switch against it.
    pub absence: Option<Absence>,
    /// Every setting that turns it on or off, from the weakest to the strongest.
    pub switches: Vec<Switch>,
    /// A server's table, in the client's format. It may hold credentials.
    pub table: Option<Value>,
    /// The client lays a personal definition of this name over it, and makes one item of the two.
    pub merges: bool,
    /// ctx wrote or adopted it, so it goes when its definition does. The engine sets this, from its ledgers.
    pub owned: bool,
}

impl Found {
    /// The file that defines it, with links resolved.
    pub fn real_path(&self) -> Option<&Path> {
        self.link_target.as_deref().or(self.place.as_ref().map(|place| place.file.as_path()))
    }

    /// The same item as a part of `plugin`, whose name then stands before its own.
    pub fn in_plugin(self, plugin: &Self) -> Self {
        let short = plugin.name.split('@').next().unwrap_or_default();
        let name = if self.kind == Kind::Memory { self.name } else { format!("{short}:{}", self.name) };
        Self { name, origin: Origin::Plugin, parent: Some(plugin.name.clone()), loaded: plugin.loaded, ..self }
    }

    /// Such as `server github`.
    pub fn label(&self) -> String {
        format!("{} {}", self.kind, self.name)
    }

    /// A loaded item with nothing known about it but its name.
    pub fn new(client: Client, kind: Kind, name: impl Into<String>, origin: Origin) -> Self {
        let name = name.into();
        Self {
            client,
            kind,
            key: name.clone(),
            name,
            origin,
            place: None,
            link_target: None,
            alias: None,
            parent: None,
            needs: Vec::new(),
            preloads: Vec::new(),
            description: String::new(),
            tokens: 0,
            loaded: true,
            absence: None,
            switches: Vec::new(),
            table: None,
            merges: false,
            owned: false,
        }
    }

    /// The switches that are not ctx's to remove.
    pub fn foreign_switches(&self) -> impl DoubleEndedIterator<Item = &Switch> {
        self.switches.iter().filter(|switch| !switch.owned)
    }

    /// Such a switch may have replaced one that said otherwise, so it stays as long as its rule.
    pub fn is_turned_on_by_ctx(&self) -> bool {
        self.switches.iter().any(|switch| switch.on && switch.owned)
    }

    /// Whether a deny list that is not ctx's has it.
    pub fn is_denied(&self) -> bool {
        self.foreign_switches().any(|switch| !switch.on && !switch.reversible)
    }

    /// Whether it is on as far as the switches go, those of ctx aside.
    pub fn is_unopposed(&self) -> bool {
        // An installed plugin stays off until a setting turns it on.
        let default =
            self.kind != Kind::Plugin || self.origin == Origin::Builtin || (self.loaded && self.switches.is_empty());
        !self.is_denied() && self.foreign_switches().next_back().map_or(default, |last| last.on)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Absence {
    /// A namesake from this origin wins.
    Shadowed(Origin),
    /// It loads only once all of these items of its kind are off, as `AGENTS.md` does behind `CLAUDE.md`.
    StandsInFor(Vec<String>),
    /// The client ignores the project's configuration until the user trusts the folder.
    Untrusted,
    /// The client leaves it out until the user approves it.
    Unapproved,
    /// The client passes it over for this reason, such as front matter that keeps it off the model's list.
    Skipped(String),
}

/// A setting that turns an item on or off.
#[derive(Clone, Debug, PartialEq)]
pub struct Switch {
    pub place: Place,
    /// Whose file holds it.
    pub origin: Origin,
    pub on: bool,
    /// Whether a narrower file can reverse it. Deny lists are united across files, so they cannot be.
    pub reversible: bool,
    /// It is ctx's to remove. See [`Found::owned`].
    pub owned: bool,
}

impl Switch {
    /// An off switch that no other file reverses.
    pub fn denial(place: Place, origin: Origin) -> Self {
        Self { place, origin, on: false, reversible: false, owned: false }
    }
}
