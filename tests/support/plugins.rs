//! Plugins, laid out as the clients' own installers leave them.

use serde_json::{Value, json};

use super::Sandbox;

/// Installs and enables `name@market` for the user. Returns the folder for its `agents/`, `skills/` and `.mcp.json`.
pub fn install_claude_plugin(sandbox: &Sandbox, id: &str) -> String {
    let (name, market) = id.split_once('@').unwrap();
    let root = format!("~/.claude/plugins/cache/{market}/{name}/1.0.0");
    let catalog = format!("~/.claude/plugins/marketplaces/{market}");
    sandbox.write(&format!("{root}/.claude-plugin/plugin.json"), manifest(name));
    update(sandbox, &format!("{catalog}/.claude-plugin/marketplace.json"), |it| {
        let mut plugins = it["plugins"].as_array().cloned().unwrap_or_default();
        plugins.push(json!({ "name": name, "source": format!("./{name}") }));
        *it = json!({ "name": market, "owner": { "name": "test" }, "plugins": plugins });
    });
    update(sandbox, "~/.claude/plugins/known_marketplaces.json", |it| {
        let source = json!({ "source": "git", "url": "https://example.com/plugins.git" });
        it[market] = json!({ "source": source, "installLocation": sandbox.path(&catalog), "lastUpdated": "2026-01-01T00:00:00Z" });
    });
    update(sandbox, "~/.claude/plugins/installed_plugins.json", |it| {
        it["version"] = json!(2);
        it["plugins"][id] = json!([{ "scope": "user", "installPath": sandbox.path(&root), "version": "1.0.0" }]);
    });
    update(sandbox, "~/.claude/settings.json", |it| it["enabledPlugins"][id] = json!(true));
    root
}

/// Installs and enables `name@market` for the user. Returns the folder for its `skills/` and `.mcp.json`.
pub fn install_codex_plugin(sandbox: &Sandbox, id: &str) -> String {
    let (name, market) = id.split_once('@').unwrap();
    let root = format!("~/.codex/plugins/cache/{market}/{name}/1.0.0");
    sandbox.write(&format!("{root}/.codex-plugin/plugin.json"), manifest(name));
    let config = std::fs::read_to_string(sandbox.path("~/.codex/config.toml")).unwrap_or_default();
    sandbox.write("~/.codex/config.toml", format!("{config}\n[plugins.\"{id}\"]\nenabled = true\n"));
    root
}

fn manifest(name: &str) -> String {
    json!({ "name": name, "version": "1.0.0", "description": format!("The {name} plugin") }).to_string()
}

fn update(sandbox: &Sandbox, path: &str, change: impl FnOnce(&mut Value)) {
    let mut value = if sandbox.exists(path) { sandbox.json(path) } else { Value::Null };
    change(&mut value);
    sandbox.write(path, format!("{value:#}\n"));
}
