//! Each built-in preset does in the real clients what its first line says.

use serde_json::json;

use crate::harness::{
    Claude, Codex, HttpServer, Seen, install_claude_plugin, install_codex_plugin, launches, tiny_mcp,
};
use crate::support::Sandbox;

const SKILL: &str = "---\ndescription: Reads PDFs\n---\nBody";

fn apply(sandbox: &Sandbox, lines: &str) {
    sandbox.write("ctx.kdl", format!("version 1\n{lines}\n"));
    sandbox.ctx("apply --yes --trust-codex").exits(0).never_says("warning");
}

fn codex_through_ctx(sandbox: &Sandbox) -> Seen {
    Codex::new(sandbox).through("ctx run codex --").run()
}

#[test]
#[ignore = "needs the real clients"]
fn lean_shrinks_the_first_request() {
    let sandbox = Sandbox::new();
    apply(&sandbox, "");
    let before = [Claude::new(&sandbox).run(), codex_through_ctx(&sandbox)];
    apply(&sandbox, "use \"builtin:lean\"");
    let [claude, codex] = [Claude::new(&sandbox).run(), codex_through_ctx(&sandbox)];
    assert_eq!(claude.skills, ["code-review", "init", "run", "security-review", "simplify", "workflow-authoring"]);
    assert_eq!(claude.agents, ["Explore", "Plan", "claude", "general-purpose"]);
    assert_eq!((before[1].skills.len(), codex.skills.len()), (4, 0));
    for (client, before, after) in [("claude", &before[0], claude), ("codex", &before[1], codex)] {
        println!("{client}: {} → {} bytes", before.request_bytes, after.request_bytes);
        assert!(after.request_bytes < before.request_bytes);
    }
    assert!(!sandbox.exists(".claude/settings.json"));

    sandbox.write("ctx.local.kdl", "version 1\nenable skill dataviz\n").ctx("apply --yes").exits(0);
    assert!(Claude::new(&sandbox).run().skills.contains(&"dataviz".into()));
}

#[test]
#[ignore = "needs the real clients"]
fn strict_leaves_only_what_the_profile_names() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude.json", json!({ "mcpServers": { "mine": { "command": tiny_mcp() } } }).to_string());
    sandbox.write("~/.codex/config.toml", format!("[mcp_servers.mine]\ncommand = '{}'\n", tiny_mcp()));
    sandbox.write("~/.claude/agents/a.md", "---\nname: mine\ndescription: Mine\n---\nBody");
    let plugins = [install_claude_plugin(&sandbox, "docs@market"), install_codex_plugin(&sandbox, "docs@market")];
    for folder in ["~/.claude", "~/.agents", &plugins[0], &plugins[1]] {
        sandbox.write(&format!("{folder}/skills/mine/SKILL.md"), SKILL);
    }
    sandbox.write("ai/pdf/SKILL.md", SKILL).write("AGENTS.md", "Use tabs.");
    apply(&sandbox, &format!("use \"builtin:strict\"\nskills \"ai/*\"\nserver db {{ command {:?}; }}", tiny_mcp()));

    let [claude, codex] = [Claude::new(&sandbox).run(), codex_through_ctx(&sandbox)];
    assert_eq!(claude.agents, ["Explore", "Plan", "general-purpose"]);
    assert_eq!(claude.skills, ["pdf", "workflow-authoring"]);
    assert_eq!(codex.skills, ["pdf"]);
    for seen in [claude, codex] {
        assert_eq!(seen.servers, ["db"]);
        assert!(seen.text.contains("Use tabs."));
    }
    assert_eq!(launches(&sandbox).len(), 2);
}

fn with_secrets(preset: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for path in [".env", "app/.env.local", "app/tls.pem", "~/.aws/credentials", ".env.example"] {
        sandbox.write(path, "CANARY\n");
    }
    apply(&sandbox, &format!("use \"builtin:{preset}\""));
    sandbox
}

fn leaks(seen: &Seen) -> Vec<bool> {
    seen.results.iter().map(|result| result.contains("CANARY")).collect()
}

#[test]
#[ignore = "needs the real clients"]
fn safe_keeps_claude_from_reading_secret_files() {
    let sandbox = with_secrets("safe");
    for folder in [".", "app"] {
        let mut claude = Claude::new(&sandbox).cwd(folder).args(&["--allowedTools", "Read,Bash"]);
        for path in [".env", "app/.env.local", "app/tls.pem", "~/.aws/credentials", ".env.example"] {
            claude = claude.call("Read", json!({ "file_path": sandbox.path(path) }));
        }
        let seen = claude.call("Bash", json!({ "command": format!("cat {}", sandbox.path(".env").display()) })).run();
        assert_eq!(leaks(&seen), [false, false, false, false, true, false], "in {folder}: {:?}", seen.results);
    }
}

#[test]
#[ignore = "needs the real clients"]
fn safe_keeps_codex_from_reading_secret_files() {
    ["safe", "safe-codex"].into_iter().for_each(keeps_codex_from_reading_secret_files);
}

fn keeps_codex_from_reading_secret_files(preset: &str) {
    let sandbox = with_secrets(preset);
    let mut codex = Codex::new(&sandbox).through("ctx run codex --");
    for path in [".env", "app/.env.local", "app/tls.pem", ".env.example", "~/.aws/credentials"] {
        codex = codex.call("exec_command", json!({ "cmd": format!("cat {path}"), "login": false }));
    }
    let seen = codex.run();
    assert_eq!(leaks(&seen), [false, false, false, true, preset != "safe"], "{:?}", seen.results);
    assert_eq!(seen.warnings, [""; 0]);
}

/// A local server stands in for the makers' own.
#[test]
#[ignore = "needs the real clients"]
fn the_hosted_servers_connect_and_github_sends_its_token() {
    let (sandbox, web) = (Sandbox::new(), HttpServer::start());
    let names = ["context7", "github", "sentry"];
    let lines = |name| format!("use \"builtin:{name}\"\nserver {name} extend=#true {{ url {:?}; }}\n", web.url());
    apply(&sandbox, &names.map(lines).concat());
    assert_eq!(Claude::new(&sandbox).env("GITHUB_TOKEN", "t0").run().servers, names);
    assert_eq!(web.header("authorization"), ["Bearer t0"]);
    assert_eq!(Codex::new(&sandbox).env("GITHUB_TOKEN", "t1").run().servers, names);
    assert_eq!(web.header("authorization"), ["Bearer t1"]);
}

#[test]
#[ignore = "needs the real clients, and the preset's npm package in $CTX_PLAYWRIGHT"]
fn the_real_playwright_server_starts() {
    let sandbox = Sandbox::new();
    // npx takes a package that the project has, and so needs no network.
    let installed = std::env::var("CTX_PLAYWRIGHT").unwrap();
    let parts = ["node_modules", "package.json"].map(|part| format!("{installed}/{part}"));
    sandbox.run(sandbox.command("cp").arg("-a").args(parts).arg(".")).exits(0);
    apply(&sandbox, "use \"builtin:playwright\"");
    for seen in [Claude::new(&sandbox).run(), Codex::new(&sandbox).run()] {
        assert!(seen.tools.contains(&"mcp__playwright__browser_navigate".into()), "{:?}", seen.warnings);
    }
}
