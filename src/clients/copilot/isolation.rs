//! Copilot on a scratch `COPILOT_HOME`. Nothing outranks a project's settings, so some of those rule a run out.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Probe;
use crate::clients::probe::{Hook, Isolation, Moment, Obstacle, Stage, read_settings, remove};
use crate::files::Project;
use crate::model::escaped_len;

const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];
/// What `config.json` holds besides accounts.
const STATE: [&str; 4] = ["trustedFolders", "trusted_folders", "installedPlugins", "installed_plugins"];
const EVENTS: [&[&str]; 2] = [&["sessionStart", "SessionStart"], &["userPromptSubmitted", "UserPromptSubmit"]];

impl Isolation for Probe {
    fn isolate(&self, stage: &mut Stage) -> Result<(), Obstacle> {
        let (home, machine) = (home(stage.project), &stage.project.machine);
        for folder in stage.folders() {
            for file in PROJECT_SETTINGS {
                stage.forbid(&folder.join(file), &["disableAllHooks"], |_, value| *value == true)?;
            }
            if folder.join(".github/extensions").exists() {
                return Err(stage.obstacle(&folder.join(".github/extensions"), "holds code that Copilot would run"));
            }
        }
        let mut settings = read_settings(stage.project, &home.join("settings.json"))?;
        remove(&mut settings, &["hooks", "statusLine"]);
        settings["disableAllHooks"] = json!(true);
        stage.write("settings.json", settings.to_string())?;
        let mut state = read_settings(stage.project, &home.join("config.json"))?;
        state.as_object_mut().into_iter().for_each(|it| it.retain(|key, _| STATE.contains(&key.as_str())));
        stage.write("config.json", state.to_string())?;
        for name in ["mcp-config.json", "installed-plugins"] {
            stage.copy(&home.join(name), name)?;
        }
        stage.link_each(&home, "", |name| ["agents", "instructions"].contains(&name) || name.ends_with(".md"))?;
        stage.link_each(&home.join("skills"), "skills", |_| true)?;
        // With its home moved, Copilot no longer looks here.
        if machine.variable("COPILOT_HOME").is_none() {
            stage.link_each(&machine.home.join(".agents/skills"), "skills", |name| {
                !home.join("skills").join(name).exists()
            })?;
        }
        stage.unset(&["COPILOT_PROVIDER_", "COPILOT_GITHUB_TOKEN", "COPILOT_OTEL_", "OTEL_"]);
        stage.command.env("COPILOT_HOME", stage.scratch);
        stage.turn.args.extend(stage.held.iter().map(|it| format!("--disable-mcp-server={}", it.key)));
        Ok(())
    }

    fn hooks(&self, project: &Project) -> Vec<Hook> {
        let (home, root) = (home(project), project.checkout());
        let settings = [home.join("settings.json")].into_iter().chain(PROJECT_SETTINGS.map(|file| root.join(file)));
        let files =
            settings.chain([home.join("hooks"), root.join(".github/hooks")].into_iter().flat_map(|it| json_files(&it)));
        let layers: Vec<_> = files.map(|file| (read_settings(project, &file).unwrap_or_default(), file)).collect();
        let are_off = layers.iter().any(|(it, _)| it["disableAllHooks"] == true);
        let hooks = layers.iter().filter(|_| !are_off).flat_map(|(it, file)| Hook::all_in(&it["hooks"], file, EVENTS));
        hooks.map(|hook| Hook { variables: vec![("CLAUDE_PROJECT_DIR", root.to_owned())], ..hook }).collect()
    }

    fn hook_bytes(&self, hook: &Hook, stdout: &str) -> usize {
        let answer = serde_json::from_str::<Value>(stdout).unwrap_or_default();
        let frame = if hook.moment == Some(Moment::Start) { r#"{"role":"user","content":""},"#.len() } else { 0 };
        answer["additionalContext"].as_str().map_or(0, |it| frame + escaped_len(it))
    }
}

fn home(project: &Project) -> PathBuf {
    project.machine.folder("COPILOT_HOME", ".copilot")
}

fn json_files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "json"));
    files.sort();
    files
}
