//! A project's settings outrank the user's, so where a fragment's are looser, the local settings repeat the user's.

use serde_json::Value;

use super::Home;
use crate::clients::finder::Finder;
use crate::clients::{Render, Search};
use crate::model::{Client, Content, Entry, Origin};

/// Each setting's values as text, from the strictest.
const RANKED: [(&[&str], &[&str]); 5] = [
    (
        &["permissions", "defaultMode"],
        &["plan", "dontAsk", "manual", "default", "acceptEdits", "auto", "bypassPermissions"],
    ),
    (&["sandbox", "enabled"], &["true", "false"]),
    (&["sandbox", "failIfUnavailable"], &["true", "false"]),
    (&["sandbox", "allowUnsandboxedCommands"], &["false", "true"]),
    (&["sandbox", "autoAllowBashIfSandboxed"], &["false", "true"]),
];

/// The user's own value for the setting in `entry`, if that is stricter.
pub fn stricter_own(render: &Render, entry: &Entry) -> Option<Value> {
    let (keys, order) = RANKED.iter().find(|(keys, _)| entry.slot.address.path() == *keys)?;
    let Content::Value(wanted) = &entry.content else { return None };
    let project = render.view.project;
    let search = Search::for_settings(project);
    let file = Home::of(&project.machine).dir.join("settings.json");
    let own = Finder::new(&search, Client::Claude).config(&file, Origin::User)?.get(keys).clone();
    let rank = |value: &Value| order.iter().position(|word| value.to_string().trim_matches('"') == *word);
    (rank(&own)? < rank(wanted)?).then_some(own)
}
