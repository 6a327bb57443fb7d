//! The hooks of Codex's settings and plugins.

use super::{Session, plugins};
use crate::clients::Search;
use crate::clients::probe::{Hook, Moment};
use crate::files::slashed;
use crate::model::Origin;

const EVENTS: [&[&str]; 2] = [&["SessionStart"], &["UserPromptSubmit"]];

pub fn hooks(search: &Search) -> Vec<Hook> {
    let session = Session::start(search, &serde_json::Value::Null);
    let mut hooks = Vec::new();
    for layer in session.layers.iter().filter(|layer| layer.trusted) {
        let file = session.finder.config(&layer.dir.join("hooks.json"), layer.origin);
        hooks
            .extend(file.iter().chain(&layer.config).flat_map(|it| Hook::all_in(it.get(&["hooks"]), &it.path, EVENTS)));
    }
    for plugin in plugins::find(&session).iter().filter(|it| it.item.loaded) {
        let files = plugin.paths("hooks", "hooks/hooks.json");
        let configs = files.iter().filter_map(|file| session.finder.config(file, Origin::Plugin));
        let all = configs.flat_map(|it| Hook::all_in(it.get(&["hooks"]), &it.path, EVENTS));
        // An app's tools come through a server of Codex's own.
        let apps = plugin.paths("apps", ".app.json").into_iter().filter(|file| file.exists());
        let all = all.chain(apps.map(|file| Hook { event: "apps".to_owned(), file, ..Hook::default() }));
        let variables = ["PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"].map(|name| (name, plugin.root.clone()));
        hooks.extend(all.map(|it| Hook {
            plugin: Some(plugin.item.name.clone()),
            variables: variables.to_vec(),
            ..it
        }));
    }
    let are_on = *session.setting(&["features", "hooks"]) != false;
    for hook in &mut hooks {
        hook.moment = hook.moment.filter(|&moment| are_on && is_trusted(&session, hook, moment));
    }
    hooks
}

/// Codex passes over a hook until the user has said yes to it.
fn is_trusted(session: &Session, hook: &Hook, moment: Moment) -> bool {
    let event = if moment == Moment::Start { "session_start" } else { "user_prompt_submit" };
    let (start, end) = (
        hook.plugin.clone().unwrap_or_else(|| slashed(&hook.file)),
        format!(":{event}:{}:{}", hook.position.0, hook.position.1),
    );
    let mut records =
        session.configs().filter(|it| it.origin == Origin::User).flat_map(|it| it.entries(&["hooks", "state"]));
    records.any(|(key, record)| {
        key.starts_with(&start)
            && key.ends_with(&end)
            && record["trusted_hash"].is_string()
            && record["enabled"] != false
    })
}
