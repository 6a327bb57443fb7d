//! `list` agrees with the real clients on what they drop, double or load only in part.

use serde_json::{Value, json};

use crate::discovery::{differences_from_claude, differences_from_codex};
use crate::harness::{Claude, Codex, install_claude_plugin, tiny_mcp};
use crate::support::{Sandbox, oddities};
use crate::world::World;

const SKILL: &str = "---\ndescription: d\n---\nGo.\n";

fn listed(sandbox: &Sandbox, line: &str) -> Vec<Value> {
    sandbox.ctx(&format!("list {line} --json")).exits(0).json()["items"].as_array().unwrap().clone()
}

fn on(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let on = listed(sandbox, line).into_iter().filter(|it| it["enabled"] == true);
    let mut keys: Vec<_> = on.map(|it| it["key"].as_str().unwrap().to_owned()).collect();
    keys.sort();
    keys
}

#[test]
#[ignore = "needs the real clients"]
fn the_clients_drop_and_double_what_the_plan_says() {
    let (sandbox, all) = (Sandbox::new(), oddities::all(tiny_mcp()));
    all.iter().for_each(|oddity| oddity.write(&sandbox));
    sandbox.write_nodes("ctx.kdl", all.iter().map(|it| it.line.as_str()).collect::<String>());
    sandbox.ctx("apply --yes --approve --trust-codex").exits(0);
    for (client, seen) in [("claude", Claude::new(&sandbox).run()), ("codex", Codex::new(&sandbox).run())] {
        for (kind, sent) in [("server", seen.servers), ("agent", seen.agents), ("skill", seen.skills)] {
            let mut listed = on(&sandbox, &format!("{kind} --client {client}"));
            // Of two with one name in one folder, `list` shows the copy as what the profile wants.
            listed.dedup_by(|a, b| a == b && client == "claude");
            assert_eq!(listed, sent, "{kind} in {client}");
        }
    }
    sandbox.write("ctx.local.kdl", "disable skill outer twin\n").ctx("apply --yes").exits(0);
    let skills = Codex::new(&sandbox).through("ctx run codex --").run().skills;
    assert!(["outer", "inner", "twin"].iter().all(|name| !skills.contains(&name.to_string())), "{skills:?}");
    assert_eq!(on(&sandbox, "skill --client codex"), skills);
}

#[test]
#[ignore = "needs the real clients"]
fn codex_refuses_each_key_that_ctx_refuses() {
    let sandbox = Sandbox::with_nodes("clients codex\n");
    let keys = ["cwd", "bearer_token", "oauth_resource", "http_headers_helper", "required", "scopes", "name", "tools"];
    let extras = keys.map(|key| (key, "\"word\"")).into_iter().chain([("auth", "\"oauth\""), ("oauth", "{}")]);
    for (key, value) in extras {
        for (word, target) in [("command", "server"), ("url", "http://127.0.0.1:1/")] {
            sandbox.write_nodes(
                "ctx.kdl",
                format!("clients codex\nserver a {{ {word} {target:?}; extra {key} json=#\"{value}\"#; }}\n"),
            );
            sandbox.write(
                "~/other/config.toml",
                format!("[mcp_servers.a]\nenabled = false\n{word} = {target:?}\n{key} = {value}\n"),
            );
            let mut codex = Codex::new(&sandbox).command();
            let starts =
                sandbox.run(codex.env("CODEX_HOME", sandbox.path("~/other")).args(["mcp", "list"])).code == Some(0);
            assert_eq!(sandbox.ctx("validate").code == Some(0), starts, "{key} beside {word}");
        }
    }
}

#[test]
#[ignore = "needs the real clients"]
fn a_plugin_loads_only_beside_what_it_depends_on() {
    let sandbox = Sandbox::with_nodes("clients claude\n");
    let needs = |name: &str, version: &str| json!([{ "name": name, "version": version }]);
    for (name, dependencies) in [
        ("base", json!([])),
        ("a", json!(["base"])),
        ("b", json!(["a@market"])),
        ("lost", json!(["missing"])),
        ("new", needs("base", "1.0.1")),
        ("old", needs("base", ">=0.5 <2")),
    ] {
        let root = install_claude_plugin(&sandbox, &format!("{name}@market"));
        let manifest = json!({ "name": name, "version": "1.0.0", "dependencies": dependencies });
        sandbox.write(&format!("{root}/.claude-plugin/plugin.json"), manifest.to_string());
        sandbox.write(&format!("{root}/skills/s/SKILL.md"), SKILL);
    }
    sandbox.write("~/.claude/skills/shy/.claude-plugin/plugin.json", r#"{"name": "shy", "defaultEnabled": false}"#);
    sandbox.write("~/.claude/skills/shy/skills/s/SKILL.md", SKILL);
    for (rules, expected) in
        [("", &["a:s", "b:s", "base:s", "old:s"][..]), ("disable plugin base\nenable plugin shy\n", &["shy:s"])]
    {
        sandbox.write("ctx.local.kdl", rules);
        let foreseen = listed(&sandbox, "skill")
            .into_iter()
            .filter(|it| it["source"] == "plugin" && it["enabled"] != it["pending"]);
        assert_eq!(foreseen.count(), expected.len());
        sandbox.ctx("apply --yes").exits(0);
        let mut skills = Claude::new(&sandbox).run().skills;
        assert_eq!(on(&sandbox, "skill"), skills);
        skills.retain(|name| name.contains(':'));
        assert_eq!(skills, expected);
    }
    sandbox.write("ctx.local.kdl", "enable plugin lost\n").ctx("plan").says("it needs the plugin missing@market");
}

#[test]
#[ignore = "needs the real clients"]
fn claudes_plugins_and_notes_are_found_where_the_user_has_moved_them() {
    let mut world = World::of(Sandbox::with_nodes("clients claude\n"));
    let sandbox = &world.sandbox;
    sandbox.write(&format!("{}/skills/s/SKILL.md", install_claude_plugin(sandbox, "kit@market")), SKILL);
    std::fs::create_dir(sandbox.path("~/moved")).unwrap();
    for file in ["installed_plugins.json", "known_marketplaces.json"] {
        std::fs::rename(sandbox.path(&format!("~/.claude/plugins/{file}")), sandbox.path(&format!("~/moved/{file}")))
            .unwrap();
    }
    sandbox.write(".claude/settings.local.json", r#"{"autoMemoryDirectory": "~/notes"}"#);
    sandbox.write("~/notes/MEMORY.md", format!("{}\n", "x".repeat(999)).repeat(100));
    let tokens = listed(sandbox, "memory")[0]["tokens"].as_u64().unwrap();
    world.env.push(("CLAUDE_CODE_PLUGIN_CACHE_DIR", "~/moved".into()));
    let seen = world.claude().run();
    assert!(seen.skills.contains(&"kit:s".into()) && seen.memory == ["~/notes/MEMORY.md"]);
    assert!(tokens.abs_diff(seen.text.matches(&"x".repeat(999)).count() as u64 * 250) < 50, "{tokens}");
    assert_eq!(differences_from_claude(&world), [""; 0]);
    world.env.push(("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1".into()));
    assert_eq!(differences_from_claude(&world), [""; 0]);
}

#[test]
#[ignore = "needs the real clients"]
fn codex_starts_at_the_root_that_the_users_markers_give() {
    let mut world = World::of(Sandbox::new());
    let repository = world.sandbox.project.clone();
    for (number, folder) in ["..", ".", "app"].iter().enumerate() {
        world.sandbox.write(&format!("{folder}/AGENTS.md"), format!("Remember note {number}."));
        world.sandbox.write(&format!("{folder}/.agents/skills/s{number}/SKILL.md"), SKILL);
        world.sandbox.write(
            &format!("{folder}/.codex/config.toml"),
            format!("[mcp_servers.m{number}]\ncommand = '{}'\n", tiny_mcp()),
        );
    }
    world.sandbox.write("../.top", "").write("app/ctx.kdl", "version 1\n");
    world.sandbox.project = repository.join("app");
    for (markers, servers) in [("['.top']", 3), ("['.git', 'ctx.kdl']", 1), ("[]", 1)] {
        let trust = format!("[projects.'{}']\ntrust_level = 'trusted'\n", repository.display());
        world.sandbox.write("~/.codex/config.toml", format!("project_root_markers = {markers}\n{trust}"));
        assert_eq!(on(&world.sandbox, "server --client codex").len(), servers);
        assert_eq!(differences_from_codex(&world), [""; 0], "{markers}");
    }
}
