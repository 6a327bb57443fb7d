//! The harness sees what hand-written configuration does, so that an empty list elsewhere means something.

use serde_json::json;

use crate::harness::{Claude, Codex, HttpServer, install_claude_plugin, install_codex_plugin, launches, tiny_mcp};
use crate::support::Sandbox;

const SKILL: &str = "---\ndescription: Reads PDFs\n---\nBody";

#[test]
#[ignore = "needs the real clients"]
fn claude_shows_each_kind_of_item() {
    let (sandbox, web) = (Sandbox::new(), HttpServer::start());
    let servers = json!({
        "db": { "command": tiny_mcp(), "args": ["--flag"], "env": { "KEY": "${TOKEN}" } },
        "old": { "type": "sse", "url": web.sse_url(), "headers": { "X-Old": "yes" } },
        "web": { "type": "http", "url": web.url(), "headers": { "X-Key": "${TOKEN}" } },
    });
    sandbox.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    sandbox.write("CLAUDE.md", "Use tabs.").write("~/.claude/CLAUDE.md", "Be brief.");
    sandbox.write(".claude/agents/a.md", "---\nname: critic\ndescription: Finds faults\n---\nBody");
    sandbox.write(&format!("{}/skills/pdf/SKILL.md", install_claude_plugin(&sandbox, "docs@market")), SKILL);

    let seen =
        Claude::new(&sandbox).cwd("sub").env("TOKEN", "t0").call("mcp__db__echo", json!({ "text": "hello" })).run();
    assert_eq!(seen.servers, ["db", "old", "web"], "{:?}", seen.warnings);
    assert_eq!(seen.tools[..2], ["mcp__db__echo", "mcp__db__ping"]);
    assert_eq!(seen.memory, ["~/.claude/CLAUDE.md", "CLAUDE.md"]);
    assert!(seen.agents.contains(&"critic".into()) && seen.skills.contains(&"docs:pdf".into()));
    assert!(seen.results[0].starts_with("hello"), "{:?}", seen.results);
    assert_eq!([web.header("x-key"), web.header("x-old")], [["t0"], ["yes"]]);
    let launch = &launches(&sandbox)[0];
    assert_eq!((&*launch.args[0], &*launch.env["KEY"], &launch.cwd), ("--flag", "t0", &sandbox.path("sub")));
}

#[test]
#[ignore = "needs the real clients"]
fn codex_shows_each_kind_of_item() {
    let (sandbox, web) = (Sandbox::new(), HttpServer::start());
    let stdio = format!("[mcp_servers.db]\ncommand = '{}'\nenv_vars = ['TOKEN']", tiny_mcp());
    let http = format!("[mcp_servers.web]\nurl = '{}'\nbearer_token_env_var = 'TOKEN'", web.url());
    sandbox.write(".codex/config.toml", format!("{stdio}\n{http}")).write("AGENTS.md", "Use tabs.");
    sandbox
        .write(".codex/agents/a.toml", "name = 'critic'\ndescription = 'Finds faults'\ndeveloper_instructions = 'Go'");
    sandbox.write(&format!("{}/skills/pdf/SKILL.md", install_codex_plugin(&sandbox, "docs@market")), SKILL);

    let seen =
        Codex::new(&sandbox).trusted().env("TOKEN", "t0").call("mcp__db__echo", json!({ "text": "hello" })).run();
    assert_eq!(seen.servers, ["db", "web"], "{:?}", seen.warnings);
    assert_eq!(seen.agents, ["critic", "default", "explorer", "worker"]);
    assert!(seen.skills.contains(&"docs:pdf".into()) && seen.text.contains("Use tabs."));
    assert!(seen.results[0].contains("hello"), "{:?}", seen.results);
    assert_eq!(web.header("authorization"), ["Bearer t0"]);
    assert_eq!(launches(&sandbox)[0].env["TOKEN"], "t0");
    assert_eq!(Codex::new(&sandbox).run().servers, [""; 0]);
}

#[test]
#[ignore = "needs the real clients"]
fn a_client_that_refuses_to_start_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.codex/config.toml", "[mcp_servers.x]\nenabled = false");
    assert!(Codex::new(&sandbox).try_run().unwrap_err().contains("invalid transport"));
    assert!(Claude::new(&sandbox).args(&["--no-such-flag"]).try_run().unwrap_err().contains("unknown option"));
}
