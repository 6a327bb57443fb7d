//! The shape in which most clients list a hook: `hooks.EVENT` holds groups, each with a matcher and commands.

use serde_json::{Value, json};

use super::Dialect;
use crate::clients::finder::members;
use crate::clients::runtime::PROGRAM;
use crate::model::{Event, Hook, KeyPath, key_path};

/// How hooks by hand name the project's root.
const ROOTS: [&str; 5] = [
    "${CLAUDE_PROJECT_DIR}",
    "$CLAUDE_PROJECT_DIR",
    "${GEMINI_PROJECT_DIR}",
    "$GEMINI_PROJECT_DIR",
    "$(git rev-parse --show-toplevel)",
];
const GUARD_SECONDS: u64 = 10;

pub fn event_path(dialect: &Dialect, event: Event) -> KeyPath {
    key_path(&["hooks", (dialect.trigger)(event).0])
}

pub fn group(dialect: &Dialect, event: Event, line: String, timeout: Option<u64>) -> Value {
    let mut command = json!({ "type": "command", "command": line });
    if let Some(seconds) = timeout {
        command["timeout"] = json!(seconds * dialect.second);
    }
    match (dialect.trigger)(event).1 {
        "" => json!({ "hooks": [command] }),
        matcher => json!({ "matcher": matcher, "hooks": [command] }),
    }
}

pub fn guard_group(dialect: &Dialect, line: String) -> Value {
    group(dialect, Event::BeforeTool, line, Some(GUARD_SECONDS))
}

/// What a group by hand under the event called `name` says, if the profile has words for all of it.
pub(super) fn read_group(dialect: &Dialect, name: &str, group: &Value) -> Option<Hook> {
    let has_only =
        |table: &Value, keys: &[&str]| table.as_object().is_some_and(|it| it.keys().all(|it| keys.contains(&&**it)));
    let [only] = members(&group["hooks"]) else { return None };
    if !has_only(group, &["matcher", "hooks"])
        || !has_only(only, &["type", "command", "timeout", "name"])
        || only["type"] != "command"
    {
        return None;
    }
    let timeout = match only.get("timeout") {
        Some(timeout) => Some(timeout.as_u64().filter(|it| *it > 0 && it % dialect.second == 0)? / dialect.second),
        None => None,
    };
    let event = dialect.event_of(name, group["matcher"].as_str().unwrap_or_default())?;
    let line = only["command"].as_str()?;
    // A line that needs a shell gets one, unless it counts on what one client sets.
    let in_shell = || ["sh", "-c", line].map(str::to_owned).to_vec();
    let is_portable = !["rev-parse --show-toplevel", "CLAUDE_", "GEMINI_", "[[", "<<<", "&>", "<("]
        .iter()
        .any(|it| line.contains(it));
    let words = plain_words(line).or_else(|| is_portable.then(in_shell))?;
    (words[0] != PROGRAM).then_some(Hook { event, words, when: None, timeout, wrap: false })
}

/// The group by hand in `settings` that says the same as `hook`. It stays as it is, so that the hook runs once.
pub fn as_found<'a>(dialect: &Dialect, settings: &'a Value, hook: &Hook) -> Option<&'a Value> {
    let name = (dialect.trigger)(hook.event).0;
    members(&settings["hooks"][name]).iter().find(|group| read_group(dialect, name, group).as_ref() == Some(hook))
}

/// The words of a line that is one command, with paths from the project's root.
fn plain_words(line: &str) -> Option<Vec<String>> {
    let line = from_root(line);
    let words = shlex::split(&line).filter(|_| !line.contains(|c| "$`|&;<>()*?~[]{}#!\n".contains(c)))?;
    (!words.first()?.contains('=')).then_some(words)
}

pub(super) fn from_root(line: &str) -> String {
    ROOTS.iter().fold(line.to_owned(), |line, root| line.replace(root, "."))
}
