//! What an administrator rules out is off in `list`, with the cause, and the gateway does not serve it.

use serde_json::json;

use crate::harness::{Administrator, Claude, Codex, install_claude_plugin, install_codex_plugin, tiny_mcp};
use crate::support::Sandbox;

fn project() -> Sandbox {
    let server = |name: &str, rest: &str| format!("server {name} {{ command {:?} {name}; {rest}}}\n", tiny_mcp());
    let sandbox = Sandbox::with_nodes(&(server("a", "") + &server("b", "") + &server("lazy", "on-demand; ")));
    let own = json!({ "mcpServers": { "own": { "command": tiny_mcp() } } }).to_string();
    for plugin in [install_claude_plugin(&sandbox, "kit@market"), install_codex_plugin(&sandbox, "kit@market")] {
        sandbox.write(&format!("{plugin}/.mcp.json"), &own);
    }
    sandbox
}

/// The servers that `list` has as on. Each of the project's that is off names `file`.
fn listed(administrator: &Administrator, client: &str, file: &str) -> Vec<String> {
    let list = administrator.ctx(&format!("list server --client {client} --json")).exits(0).json();
    let (on, off): (Vec<_>, Vec<_>) = list["items"].as_array().unwrap().iter().partition(|it| it["enabled"] == true);
    for item in off.iter().filter(|it| it["source"] == "project" && it["name"] != "ctx") {
        assert!(item["reason"].as_str().is_some_and(|it| it.contains(file)) && item["pending"] == false, "{item}");
    }
    let mut keys: Vec<_> = on.iter().map(|it| it["key"].as_str().unwrap().to_owned()).collect();
    keys.sort();
    keys
}

/// The servers that have started, with `lazy` if the gateway has loaded it.
fn started(mut servers: Vec<String>, loading: &str) -> Vec<String> {
    servers.extend(loading.contains("lazy__echo").then(|| "lazy".to_owned()));
    servers.sort();
    servers
}

#[test]
#[ignore = "needs the real clients"]
fn claudes_managed_files_decide_which_servers_load() {
    let names = |names: &[&str]| names.iter().map(|name| json!({ "serverName": name })).collect::<Vec<_>>();
    let (servers, settings) = ("claude-code/managed-mcp.json", "claude-code/managed-settings.json");
    let gateway = json!({ "command": "ctx", "args": ["serve", "--client", "claude"] });
    for (file, content, expected) in [
        (servers, json!({ "mcpServers": { "firm": { "command": tiny_mcp() } } }), &["firm"][..]),
        (servers, json!({ "mcpServers": { "ctx": gateway } }), &["ctx"]),
        (
            settings,
            json!({ "allowedMcpServers": names(&["a", "ctx"]), "allowManagedMcpServersOnly": true }),
            &["a", "ctx"],
        ),
        (settings, json!({ "allowedMcpServers": names(&["ctx", "lazy"]) }), &["b", "ctx", "lazy"]),
        (settings, json!({ "strictPluginOnlyCustomization": ["mcp"] }), &["plugin:kit:own"]),
    ] {
        let sandbox = project();
        if content.get("allowedMcpServers").is_some() {
            sandbox.write(".claude/settings.json", json!({ "allowedMcpServers": names(&["b"]) }).to_string());
        }
        let administrator = Administrator::of(&sandbox);
        administrator.write(file, &content).ctx("apply --yes --approve").exits(0).says("rules it out");
        let claude = Claude::new(&sandbox).through(&administrator.over("claude"));
        let seen = claude.call("mcp__ctx__load_namespace", json!({ "namespace": "lazy" })).run();
        assert_eq!(started(seen.servers, &seen.results[0]), expected, "{content}");
        assert_eq!(listed(&administrator, "claude", file), expected, "{content}");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn claudes_administrator_can_leave_only_the_plugins_agents_and_skills() {
    let sandbox = Sandbox::with_nodes("clients claude\n");
    sandbox.write(".claude/agents/a.md", "---\nname: mine\ndescription: d\n---\n");
    sandbox.write("~/.claude/skills/mine/SKILL.md", "---\ndescription: d\n---\n");
    let administrator = Administrator::of(&sandbox);
    administrator.write("claude-code/managed-settings.json", json!({ "strictPluginOnlyCustomization": true }));
    let seen = Claude::new(&sandbox).through(&administrator.over("claude")).run();
    assert!(![seen.agents, seen.skills].concat().contains(&"mine".into()));
    let list = administrator.ctx("list --json").json();
    let mine = list["items"].as_array().unwrap().iter().filter(|it| it["name"] == "mine");
    assert_eq!(Vec::from_iter(mine.map(|it| it["enabled"].clone())), [false, false]);
}

#[test]
#[ignore = "needs the real clients"]
fn codexs_requirements_decide_which_servers_load() {
    let allow = |name: &str, command: &str| format!("[mcp_servers.{name}]\nidentity = {{ command = {command} }}\n");
    let (any, gateway) = (format!("{:?}", tiny_mcp()), allow("ctx", "'ctx'"));
    let matching =
        |regex: &str| format!("{{ executable = {any}, args = [{{ match = 'regex', expression = '{regex}' }}] }}");
    for (requirements, expected) in [
        (allow("a", &any) + &gateway, &["a", "ctx", "own"][..]),
        (allow("b", &matching("x")) + &allow("lazy", &matching(r"\w+")) + &gateway, &["ctx", "lazy", "own"]),
        (allow("lazy", &any) + "[plugins.'other@market'.mcp_servers]\n", &[]),
        ("[mcp_servers]\n".to_owned(), &[]),
    ] {
        let sandbox = project();
        let administrator = Administrator::of(&sandbox);
        administrator
            .write("codex/requirements.toml", &requirements)
            .ctx("apply --yes --approve --trust-codex")
            .exits(0);
        let codex = Codex::new(&sandbox).through(&administrator.over("codex"));
        let seen = codex.call("mcp__ctx__load_namespace", json!({ "namespace": "lazy" })).run();
        assert_eq!(started(seen.servers, &seen.results[0]), expected, "{requirements}");
        assert_eq!(listed(&administrator, "codex", "requirements.toml"), expected, "{requirements}");
    }
}
