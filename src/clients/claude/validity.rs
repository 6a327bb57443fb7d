//! The values for which Claude Code silently discards a whole settings file.

use serde_json::Value;

use crate::model::{KeyPath, key_path};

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

/// Each such value in `settings`, with what to do about it.
pub fn faults(settings: &Value) -> Vec<(KeyPath, String)> {
    let mut faults = Vec::new();
    for (keys, shape) in CHECKED {
        let Some((last, table)) = keys.split_last() else { continue };
        let fields = table.iter().fold(settings, |value, key| &value[key]).as_object().into_iter().flatten();
        let wrong = fields.filter(|(key, value)| (*last == "*" || key == last) && !shape.fits(value));
        let help = || format!("make it {}, or remove it", shape.wording());
        faults.extend(wrong.map(|(key, _)| (key_path(&[table, &[key.as_str()]].concat()), help())));
    }
    faults
}

pub fn message(file: &str, key: &[String]) -> String {
    format!("Claude Code ignores all of {file}, because of `{}`", key.join("."))
}
