//! The folders that configure Codex, and whether it trusts them.

use std::path::{Path, PathBuf};

use super::folders;
use crate::clients::codex::Home;
use crate::clients::finder::{Config, Finder};
use crate::model::{Absence, Origin};

/// Where an administrator puts files for every user.
const SYSTEM: &str = if cfg!(windows) { r"C:\ProgramData\OpenAI\Codex" } else { "/etc/codex" };

pub struct Layer {
    /// The folder of `config.toml`, `agents/` and `skills/`.
    pub dir: PathBuf,
    pub origin: Origin,
    pub config: Option<Config>,
    pub trusted: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    Given,
    Unasked,
    /// The user said no, which drops the project's `AGENTS.md` too.
    Refused,
}

impl Layer {
    fn read(finder: &Finder, dir: PathBuf, origin: Origin, trusted: bool) -> Self {
        Self { config: finder.config(&dir.join("config.toml"), origin), dir, origin, trusted }
    }

    pub fn absence(&self) -> Option<Absence> {
        (!self.trusted).then_some(Absence::Untrusted)
    }
}

/// The layers from the weakest to the strongest, and the trust in the project's root.
pub fn read(finder: &Finder, home: Option<&Home>) -> (Vec<Layer>, Trust) {
    let mut layers = Vec::new();
    if finder.is_personal() && !finder.project.global {
        layers.push(Layer::read(finder, SYSTEM.into(), Origin::Managed, true));
    }
    layers.extend(home.map(|home| Layer::read(finder, home.dir.clone(), Origin::User, true)));
    let own_layers = layers.len();
    let mut trust = Trust::Given;
    for (folder, origin) in folders(finder) {
        // The shared world describes a teammate who has said yes.
        if finder.is_personal() {
            trust = trust_in(finder, &layers[..own_layers], folder);
        }
        let dir = folder.join(".codex");
        if home.is_none_or(|home| home.dir != dir) {
            layers.push(Layer::read(finder, dir, origin, trust == Trust::Given));
        }
    }
    (layers, trust)
}

fn trust_in(finder: &Finder, layers: &[Layer], folder: &Path) -> Trust {
    let level = |folder: &Path| {
        let mut configs = layers.iter().rev().filter_map(|layer| layer.config.as_ref());
        configs.find_map(|config| config.get(&["projects", &folder.to_string_lossy(), "trust_level"]).as_str())
    };
    match [folder, finder.project.checkout(), finder.project.main_checkout()].into_iter().find_map(level) {
        Some("trusted") => Trust::Given,
        Some(_) => Trust::Refused,
        None => Trust::Unasked,
    }
}
