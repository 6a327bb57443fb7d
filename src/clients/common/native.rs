//! An agent or a command from a client's own folder, restated as a source: in Claude Code's words, with the client's own
//! keys under its name. So no other client gets a key that it would misread.

use serde_json::{Map, Value, json};

use super::tools::Tool;
use crate::model::Client;

/// The path of the file `name` below the first of `folders` that it lies in, without its ending.
pub fn stem_below<'a>(name: &'a str, folders: &[&str]) -> Option<&'a str> {
    let inner = folders.iter().find_map(|folder| Some(name.split_once(folder)?.1))?;
    Some(inner.rsplit_once('.').map_or(inner, |(stem, _)| stem))
}

/// `common` are the fields that the client's `own` come to. Its `name` and `description` beat those.
pub fn restated(client: Client, mut common: Map<String, Value>, mut own: Map<String, Value>, body: &str) -> String {
    common.extend(["name", "description"].into_iter().filter_map(|key| own.shift_remove_entry(key)));
    own.retain(|_, value| !value.is_null());
    common.extend((!own.is_empty()).then(|| (client.to_string(), own.into())));
    let lines: String = common.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    if lines.is_empty() { body.to_owned() } else { format!("---\n{lines}---\n{body}") }
}

/// The field `key`, as a list of `tools`.
pub fn tool_field(key: &str, tools: impl IntoIterator<Item = Tool>) -> (String, Value) {
    let names: indexmap::IndexSet<_> = tools.into_iter().map(|tool| tool.spelled()).collect();
    (key.to_owned(), json!(Vec::from_iter(names)))
}
