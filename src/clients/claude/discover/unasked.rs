//! What Claude Code runs unasked: the hooks of its settings and plugins, and a plugin's other programs.

use std::path::Path;

use serde_json::Value;

use super::Session;
use super::plugins::{self, Plugin};
use crate::clients::Search;
use crate::clients::probe::Hook;
use crate::model::Origin;

const EVENTS: [&[&str]; 2] = [&["SessionStart"], &["UserPromptSubmit"]];
/// A key of the manifest, and the file or folder that does without one.
const PROGRAMS: [(&str, &str); 4] =
    [("lspServers", ".lsp.json"), ("monitors", "monitors"), ("outputStyles", "output-styles"), ("bin", "bin")];

pub fn hooks(search: &Search) -> Vec<Hook> {
    let session = Session::start(search);
    let own = session.settings.iter().flat_map(|it| Hook::all_in(it.get(&["hooks"]), &it.path, EVENTS));
    let plugins = plugins::find(&session);
    let of_plugins = plugins.iter().filter(|it| it.item.loaded).flat_map(|it| of_plugin(&session, it));
    let are_on = *session.setting(&["disableAllHooks"]) != true;
    let place = |mut hook: Hook| {
        hook.variables.push(("CLAUDE_PROJECT_DIR", search.project.root.clone()));
        Hook { moment: hook.moment.filter(|_| are_on), ..hook }
    };
    own.chain(of_plugins).map(place).collect()
}

fn of_plugin(session: &Session, plugin: &Plugin) -> Vec<Hook> {
    let declared = [plugin.declared("hooks"), &plugin.listing["hooks"]];
    let mut files = vec![plugin.root.join("hooks/hooks.json")];
    files.extend(declared.iter().flat_map(|it| plugin.paths(it)));
    files.dedup();
    let read = |table: &Value, file: &Path| Hook::all_in(table.get("hooks").unwrap_or(table), file, EVENTS);
    let configs = files.iter().filter_map(|file| session.finder.config(file, Origin::Plugin));
    let in_files = configs.flat_map(|config| read(config.get(&[]), &config.path));
    let programs = PROGRAMS.iter().filter(|(key, path)| {
        !plugin.declared(key).is_null() || !plugin.listing[key].is_null() || plugin.root.join(path).exists()
    });
    let programs = programs.map(|(key, _)| Hook { event: (*key).to_owned(), ..Hook::default() });
    let all = in_files.chain(declared.iter().flat_map(|it| read(it, &plugin.root))).chain(programs);
    let variables = vec![("CLAUDE_PLUGIN_ROOT", plugin.root.clone())];
    all.map(|hook| Hook { plugin: Some(plugin.item.name.clone()), variables: variables.clone(), ..hook }).collect()
}
