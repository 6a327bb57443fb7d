//! The settings files, without those that Claude silently discards.

use std::path::{Path, PathBuf};

use crate::clients::claude::{Home, validity};
use crate::clients::finder::{Config, Finder};
use crate::model::{Code, Origin};

/// From the weakest to the strongest.
pub fn read(finder: &Finder, home: Option<&Home>, managed: Option<&Path>) -> Vec<Config> {
    let project = finder.project;
    let mut files: Vec<(PathBuf, Origin)> = Vec::new();
    files.extend(home.map(|home| (home.dir.join("settings.json"), Origin::User)));
    if !project.global {
        files.push((project.root.join(".claude/settings.json"), Origin::Project));
    }
    if !project.global && finder.is_personal() {
        let folders = [&project.root, project.main_checkout()];
        files.extend(folders.map(|folder| (folder.join(".claude/settings.local.json"), Origin::Local)));
    }
    if let Some(managed) = managed {
        files.push((managed.join("managed-settings.json"), Origin::Managed));
        let folder = managed.join("managed-settings.d");
        let parts = if finder.skips(&folder) { Vec::new() } else { finder.files(&folder, ".json") };
        files.extend(parts.into_iter().map(|part| (part.path, Origin::Managed)));
    }
    files.dedup_by(|a, b| a.0 == b.0);
    let parsed = files.iter().filter_map(|(path, origin)| finder.config(path, *origin));
    parsed.filter(|settings| is_accepted(finder, settings)).collect()
}

fn is_accepted(finder: &Finder, settings: &Config) -> bool {
    let faults = validity::faults(settings.get(&[]));
    for (path, help) in &faults {
        let keys: Vec<_> = path.iter().map(String::as_str).collect();
        finder.warn(
            settings.problem(Code::SettingsIgnored, &keys, validity::message(settings.name(), path)).with_help(help),
        );
    }
    faults.is_empty()
}
