//! Where the profile meets what is there already: the user's switches and servers, and ctx's own earlier entries.

use serde_json::{Value, json};

use crate::copies::described;
use crate::support::Sandbox;

/// One apply is enough.
fn settle(sandbox: &Sandbox, flags: &str) {
    sandbox.ctx(&format!("apply --yes {flags}")).exits(0);
    let scope = if flags == "--global" { flags } else { "" };
    sandbox.ctx(&format!("plan {scope}")).exits(0).says("No changes");
}

fn with_own_server(nodes: &str) -> Sandbox {
    let sandbox = Sandbox::with_nodes(nodes);
    sandbox.write("~/.claude.json", json!({ "mcpServers": { "u": { "command": "u" } } }).to_string());
    sandbox.write("~/.codex/config.toml", "[mcp_servers.u]\ncommand = \"u\"\n");
    sandbox
}

#[test]
fn the_users_switches_count_before_a_definition_is_applied() {
    let sandbox =
        Sandbox::with_nodes("clients claude\nskills s\nagents r.md\nserver a { command a; }\nenable skill s\n");
    sandbox.write("s/SKILL.md", described("s")).write("r.md", described("r"));
    let settings = json!({
        "skillOverrides": { "s": "off" },
        "permissions": { "deny": ["Agent(r)"] },
        "deniedMcpServers": [{ "serverName": "a" }],
    });
    sandbox.write("~/.claude/settings.json", settings.to_string());
    sandbox.ctx("plan").exits(0).says("No effect in Claude Code: agent r, server a");
    settle(&sandbox, "");
    assert_eq!(sandbox.json(".claude/settings.local.json")["skillOverrides"], json!({ "s": "on" }));
}

#[test]
fn an_on_demand_server_is_not_also_started_by_the_client() {
    let denied = json!([{ "serverName": "u" }]);
    let sandbox = with_own_server("");
    sandbox.write_nodes("ctx.local.kdl", "server u extend=#true { on-demand; }\n");
    settle(&sandbox, "");
    assert_eq!(sandbox.json(".claude/settings.local.json")["deniedMcpServers"], denied);

    let sandbox = Sandbox::with_nodes("server u { command u; on-demand; }\n");
    sandbox.write(".mcp.json", json!({ "mcpServers": { "u": { "command": "u" } } }).to_string());
    settle(&sandbox, "");
    assert_eq!(sandbox.json(".claude/settings.json")["deniedMcpServers"], denied);
    sandbox.ctx("status").never_says("No effect in Claude Code");
    sandbox.write_nodes("ctx.kdl", "server u { command u; }\n");
    settle(&sandbox, "");
    assert!(!sandbox.exists(".claude/settings.json"));
}

#[test]
fn a_server_that_codex_merges_with_its_extension_is_listed_once() {
    let sandbox = with_own_server("");
    sandbox.write_nodes("ctx.local.kdl", "server u extend=#true { wrap; }\n");
    settle(&sandbox, "");
    let list = sandbox.ctx("list server --client codex --json").exits(0).json();
    let items = list["items"].as_array().unwrap().iter().map(|it| json!([it["name"], it["source"], it["enforcement"]]));
    assert_eq!(Vec::from_iter(items), [json!(["u", "local", "launcher"])]);
}

#[test]
fn the_global_profile_never_overwrites_the_server_that_it_extends() {
    let sandbox = with_own_server("");
    let own = || ["~/.claude.json", "~/.codex/config.toml"].map(|file| sandbox.read(file));
    let before = own();
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "server u extend=#true { wrap; }\n");
    sandbox.ctx("apply --global --yes --force").exits(2).says("overwrites_base").says("ctx import --global");
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "server u extend=#true { on-demand; }\n");
    settle(&sandbox, "--global");
    assert!(sandbox.read("~/.codex/config.toml").contains("enabled = false"));
    sandbox.ctx("destroy --global --yes").exits(0);
    assert_eq!(own(), before);
}

#[test]
fn ctxs_own_off_switch_is_no_conflict() {
    let sandbox = with_own_server("untracked \".codex/**\"\ndisable server \"*\"\n");
    settle(&sandbox, "--trust-codex");
    sandbox.ctx("enable server u --yes").exits(0);
    assert!(!sandbox.exists(".codex/config.toml"));

    let (sandbox, by_hand) = (Sandbox::with_nodes("disable server u\n"), "[mcp_servers.u]\ncommand = \"u\"\n");
    sandbox.write(".codex/config.toml", by_hand);
    settle(&sandbox, "");
    sandbox.write_nodes("ctx.kdl", "server u { command u; }\n");
    settle(&sandbox, "");
    assert_eq!(sandbox.read(".codex/config.toml"), by_hand);
}

#[test]
fn two_servers_cannot_share_a_name_in_a_client() {
    let sandbox = Sandbox::with_nodes("server a { command a; }\nserver b { command b; for codex { name a; }; }\n");
    sandbox.ctx("validate").exits(2).says("servers `a` and `b` are both called `a` in Codex");
}

#[test]
fn an_ordered_array_keeps_its_order_and_its_repeats() {
    let sandbox = Sandbox::new();
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "settings codex f.toml\n");
    for line in ["notify = [\"say\", \"-v\", \"x\", \"-v\"]\n", "notify = [\"env\", \"say\", \"x\"]\n"] {
        sandbox.write("~/.config/ctx/f.toml", line);
        settle(&sandbox, "--global");
        assert_eq!(sandbox.read("~/.codex/config.toml"), line);
    }
}

#[test]
fn the_estimate_foresees_that_codexs_own_agents_come_and_go_with_a_custom_one() {
    let sandbox = Sandbox::with_nodes("clients codex\n");
    sandbox.write("r.md", described("r"));
    settle(&sandbox, "--trust-codex");
    let tokens = |when: &str| -> Value { sandbox.ctx("plan --json").json()["tokens"][0][when].clone() };
    for nodes in ["clients codex\nagents r.md\n", "clients codex\n"] {
        sandbox.write_nodes("ctx.kdl", nodes);
        let (before, foreseen) = (tokens("now"), tokens("after"));
        settle(&sandbox, "");
        assert_ne!(before, foreseen);
        assert_eq!(tokens("now"), foreseen);
    }
}

#[test]
fn a_preset_that_cannot_be_read_is_one_error() {
    let sandbox = Sandbox::with_nodes("use \"./gone.kdl\"\nserver theirs extend=#true { wrap; }\n");
    sandbox.ctx("validate").exits(2).says("missing_preset").never_says("nothing_to_extend");
}
