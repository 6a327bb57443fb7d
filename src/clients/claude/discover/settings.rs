//! The settings files, without those that Claude silently discards.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::clients::claude::Home;
use crate::clients::finder::{Config, Finder};
use crate::model::Origin;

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
        let parts = finder.files(&managed.join("managed-settings.d"), ".json");
        files.extend(parts.into_iter().map(|part| (part.path, Origin::Managed)));
    }
    files.dedup_by(|a, b| a.0 == b.0);
    let parsed = files.iter().filter_map(|(path, origin)| finder.config(path, *origin));
    parsed.filter(|settings| is_accepted(finder, settings)).collect()
}

#[derive(Clone, Copy)]
enum Shape {
    Flag,
    Text,
    Number,
    Table,
    List,
    Texts,
    OneOf(&'static [&'static str]),
}

/// The keys whose wrong type costs the whole file. `*` stands for each key of a table.
const CHECKED: &[(&[&str], Shape)] = &[
    (&["permissions"], Shape::Table),
    (&["permissions", "allow"], Shape::List),
    (&["permissions", "ask"], Shape::List),
    (&["permissions", "deny"], Shape::List),
    (&["permissions", "additionalDirectories"], Shape::Texts),
    (
        &["permissions", "defaultMode"],
        Shape::OneOf(&["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]),
    ),
    (&["skillOverrides"], Shape::Table),
    (&["skillOverrides", "*"], Shape::OneOf(&["on", "name-only", "user-invocable-only", "off"])),
    (&["enabledPlugins"], Shape::Table),
    (&["enabledPlugins", "*"], Shape::Flag),
    (&["claudeMdExcludes"], Shape::Texts),
    (&["enabledMcpjsonServers"], Shape::Texts),
    (&["disabledMcpjsonServers"], Shape::Texts),
    (&["enableAllProjectMcpServers"], Shape::Flag),
    (&["disableBundledSkills"], Shape::Flag),
    (&["disableAllHooks"], Shape::Flag),
    (&["autoMemoryEnabled"], Shape::Flag),
    (&["alwaysThinkingEnabled"], Shape::Flag),
    (&["includeCoAuthoredBy"], Shape::Flag),
    (&["cleanupPeriodDays"], Shape::Number),
    (&["apiKeyHelper"], Shape::Text),
    (&["model"], Shape::Text),
    (&["outputStyle"], Shape::Text),
    (&["env"], Shape::Table),
    (&["sandbox"], Shape::Table),
    (&["statusLine"], Shape::Table),
];

impl Shape {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Flag => value.is_boolean(),
            Self::Text => value.is_string(),
            Self::Number => value.is_number(),
            Self::Table => value.is_object(),
            Self::List => value.is_array(),
            Self::Texts => value.as_array().is_some_and(|members| members.iter().all(Value::is_string)),
            Self::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        }
    }

    fn wording(self) -> String {
        match self {
            Self::Flag => "true or false".to_owned(),
            Self::Text => "a string".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::Table => "an object".to_owned(),
            Self::List => "a list".to_owned(),
            Self::Texts => "a list of strings".to_owned(),
            Self::OneOf(words) => format!("one of {}", words.join(", ")),
        }
    }
}

fn is_accepted(finder: &Finder, settings: &Config) -> bool {
    let mut accepted = true;
    for (last, table, shape) in CHECKED.iter().filter_map(|(keys, shape)| keys.split_last().map(|(a, b)| (a, b, shape)))
    {
        let checked = settings.entries(table).filter(|(key, _)| *last == "*" || key == last);
        for (key, _) in checked.filter(|(_, value)| !shape.fits(value)) {
            let keys = [table, &[key.as_str()]].concat();
            let message = format!("Claude Code ignores all of {}, because of `{}`", settings.name(), keys.join("."));
            let help = format!("make it {}, or remove it", shape.wording());
            finder.warn(settings.problem("settings_ignored", &keys, message).with_help(help));
            accepted = false;
        }
    }
    accepted
}
