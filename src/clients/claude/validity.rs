//! The values for which Claude Code silently discards a whole settings file.

use serde_json::Value;

use crate::clients::shape::{self, Shape, Shapes};
use crate::model::KeyPath;

const MODES: &[&str] = &["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

/// The keys whose wrong type costs the whole file.
const CHECKED: &Shapes = &[
    ("permissions skillOverrides enabledPlugins env sandbox statusLine", Shape::Table),
    ("permissions.allow permissions.ask permissions.deny", Shape::List),
    ("permissions.additionalDirectories claudeMdExcludes enabledMcpjsonServers disabledMcpjsonServers", Shape::Texts),
    ("permissions.defaultMode", Shape::OneOf(MODES)),
    ("skillOverrides.*", Shape::OneOf(&["on", "name-only", "user-invocable-only", "off"])),
    ("enabledPlugins.* enableAllProjectMcpServers disableBundledSkills disableAllHooks", Shape::Flag),
    ("autoMemoryEnabled alwaysThinkingEnabled includeCoAuthoredBy", Shape::Flag),
    ("cleanupPeriodDays", Shape::Number),
    ("apiKeyHelper model outputStyle", Shape::Text),
];

/// Each such value in `settings`, with what to do about it.
pub fn faults(settings: &Value) -> Vec<(KeyPath, String)> {
    shape::faults(settings, CHECKED)
}

pub fn message(file: &str, key: &[String]) -> String {
    format!("Claude Code ignores all of {file}, because of `{}`", key.join("."))
}
