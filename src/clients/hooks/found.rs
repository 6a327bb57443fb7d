//! The hooks that a client finds in its files.

use std::path::Path;

use serde_json::Value;

use super::groups::{from_root, read_group};
use crate::clients::finder::{Config, Finder, members};
use crate::clients::{ByHand, Dialect, Guardrail, Render, SettingsFile};
use crate::model::{Address, Found, Kind, Place, Target, key_path};

const SCRIPT_ENDINGS: [&str; 10] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "ps1", "pl"];

/// One item for each command in the table of events at `keys`. Its key is `EVENT:GROUP:COMMAND`, counted from 0.
pub fn find(finder: &Finder, config: &Config, keys: &[&str]) -> Vec<Found> {
    let mut found = Vec::new();
    for (event, groups) in config.entries(keys) {
        for (at, group) in members(groups).iter().enumerate() {
            let address = Address::member(key_path(&[keys, &[event]].concat()), group);
            let commands = group.get("hooks").map_or(std::slice::from_ref(group), members);
            found.extend(commands.iter().enumerate().map(|(inner, command)| Found {
                key: format!("{event}:{at}:{inner}"),
                place: Some(Place { file: config.path.clone(), address: address.clone() }),
                description: match group["matcher"].as_str().filter(|it| !it.is_empty()) {
                    Some(matcher) => format!("{event} of {matcher}"),
                    None => event.clone(),
                },
                table: Some(command.clone()),
                ..finder.item(Kind::Hook, name(command), config.origin)
            }));
        }
    }
    found
}

/// The groups of `file` that the profile has words for.
pub fn by_hand(dialect: &Dialect, file: &SettingsFile) -> Vec<ByHand> {
    let events = file.value()["hooks"].as_object().into_iter().flatten();
    let groups = events.flat_map(|(event, groups)| members(groups).iter().map(move |group| (event, group)));
    let read = |(event, group): (&String, &Value)| {
        let what = Guardrail::Hook(name(&group["hooks"][0]), read_group(dialect, event, group)?);
        let place = Place { file: file.path.clone(), address: Address::member(key_path(&["hooks", event]), group) };
        Some(ByHand { place, what, stays: true })
    };
    groups.filter_map(read).collect()
}

/// Most hooks have no name, so they go by their script or program.
fn name(command: &Value) -> String {
    let line = ["command", "bash", "powershell"].iter().find_map(|key| command[key].as_str());
    let words = shlex::split(&from_root(line.unwrap_or_default())).unwrap_or_default();
    let program = words.iter().find(|it| is_script(it)).or(words.iter().find(|it| !it.contains('=')));
    let stem = program.and_then(|it| Path::new(it).file_stem()?.to_str());
    let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    command["name"].as_str().or(stem.filter(is_plain)).or(command["type"].as_str()).unwrap_or("command").to_owned()
}

fn is_script(word: &str) -> bool {
    !word.contains([' ', '*', '=']) && word.rsplit_once('.').is_some_and(|(_, ending)| SCRIPT_ENDINGS.contains(&ending))
}

/// The file of the project that a group of hooks starts, if there is none and ctx writes none.
pub fn missing_script(render: &Render, group: &Value) -> Option<String> {
    let project = render.view.project;
    let commands = members(&group["hooks"]).iter().chain([group]);
    let lines = commands.filter_map(|it| it["command"].as_str().or(it["bash"].as_str()));
    let scripts = lines.filter(|_| !project.global).filter_map(|line| {
        let words = shlex::split(&from_root(line))?;
        let script =
            words.iter().take(3).take_while(|it| !["cd", "test", "[", "if"].contains(&it.as_str())).enumerate();
        let mut script = script.filter(|(at, word)| is_script(word) || (*at == 0 && word.starts_with("./")));
        script.next().map(|(_, word)| word.trim_start_matches("./").to_owned())
    });
    let is_written = |path: &String| {
        let mut slots = render.out.entries.keys().chain(render.view.committed.entries.keys());
        slots.any(|slot| slot.target == Target::Project(path.clone()))
    };
    let is_in_project = |path: &String| !path.starts_with(['/', '~']) && !path.contains(['$', ':', ';']);
    scripts.filter(is_in_project).find(|path| !project.root.join(path).exists() && !is_written(path))
}
