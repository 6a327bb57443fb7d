//! What only the real Copilot can show: the levers that ctx uses where it has no switch, and what its agents get.

use serde_json::{Value, json};

use crate::harness::{Claude, Copilot, Seen, launches, tiny_mcp};
use crate::support::Sandbox;

fn applied(sandbox: &Sandbox, nodes: &str) {
    sandbox.write_nodes("ctx.kdl", nodes.replace("TINY", &format!("{:?}", tiny_mcp())));
    sandbox.ctx("apply --yes --approve --trust").exits(0);
    sandbox.ctx("check --personal").exits(0);
}

fn named(name: &str, more: &str) -> String {
    format!("---\nname: {name}\ndescription: Does the job\n{more}---\nYou are {name}.\n")
}

fn tools(request: &Value) -> Vec<&str> {
    request["tools"].as_array().unwrap().iter().map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs the real clients"]
fn each_of_two_clients_gets_only_its_own_from_the_files_that_they_share() {
    let sandbox = Sandbox::new();
    sandbox
        .write("CLAUDE.md", "Be brief.\n")
        .write("AGENTS.md", "Indent with tabs.\n")
        .write("ai/own.md", "Use the plan mode.\n");
    sandbox.write("ai/critic.md", named("critic", "")).write("ai/pdf/SKILL.md", named("pdf", ""));
    sandbox.write("ai/commands/db/reset.md", "---\ndescription: Use when: it is broken\n---\nReset it.\n");
    sandbox.write("~/.copilot/skills/lint/SKILL.md", named("lint", ""));
    applied(
        &sandbox,
        r#"clients claude copilot
memory "CLAUDE.md" "AGENTS.md"
memory "ai/own.md" client=claude
agents "ai/critic.md" client=claude
skills "ai/pdf" client=claude
commands "ai/commands/**/*.md"
server db client=claude { command TINY }
server docs client=copilot { command TINY; deny-tools ping }
disable skill lint github-pr-media customize-cloud-agent
"#,
    );
    let texts = |seen: &Seen| ["Be brief.", "Indent with tabs.", "Use the plan mode."].map(|text| seen.count(text));
    let has_critic = |seen: &Seen| seen.agents.iter().any(|name| name == "critic");
    let seen = Copilot::new(&sandbox).cwd("sub").run();
    assert_eq!((texts(&seen), has_critic(&seen)), ([1, 1, 0], false));
    assert_eq!((seen.tools, seen.skills), (vec!["docs-echo".to_owned()], vec!["db:reset".to_owned()]));
    let seen = Claude::new(&sandbox).run();
    assert_eq!((texts(&seen), has_critic(&seen), seen.count("excludeAgent")), ([1, 1, 1], true, 0));
    assert_eq!(seen.servers, ["db"]);
    assert!(
        sandbox.ctx("list --json").json()["items"].as_array().unwrap().iter().all(|it| it["enforcement"] == "full")
    );
}

#[test]
#[ignore = "needs the real clients"]
fn an_agent_that_is_called_has_its_tools_and_a_model_that_exists() {
    let sandbox = Sandbox::new();
    let agents = [
        ("plain", "tools: Read, Glob\ncolor: blue\n"),
        ("critic", "tools: Read Bash mcp__db__echo\nmodel: sonnet\n"),
        ("careful", "disallowedTools: Write, Bash\n"),
    ];
    for (name, more) in agents {
        sandbox.write(&format!("ai/{name}.md"), named(name, more));
    }
    applied(&sandbox, "clients claude copilot\nagents \"ai/*.md\"\nserver db { command TINY }\n");
    assert!(!sandbox.exists(".github/agents/plain.agent.md"));
    let seen = Copilot::new(&sandbox).agent("plain").agent("critic").agent("careful").run();
    let of = |name| seen.side_requests.iter().find(|it| it.to_string().contains(&format!("You are {name}."))).unwrap();
    assert_eq!(tools(of("plain")), ["view", "glob"]);
    assert_eq!(tools(of("critic")), ["view", "bash", "read_bash", "stop_bash", "list_bash", "db-echo"]);
    assert_eq!(of("critic")["model"], "mock");
    let has = |tool| tools(of("careful")).contains(&tool);
    assert_eq!(["view", "db-ping", "create", "bash"].map(has), [true, true, false, false]);
}

#[test]
#[ignore = "needs the real clients"]
fn a_personal_server_gets_its_values_and_nobody_else_does() {
    let sandbox = Sandbox::new();
    let own =
        format!("server own {{\n command {:?} hunter2 \"${{REGION}}\"\n env SERVICE_TOKEN hunter2\n}}\n", tiny_mcp());
    sandbox.write("ctx.local.kdl", own);
    applied(&sandbox, "clients copilot\n");
    let copilot = Copilot::new(&sandbox).through("ctx run copilot --").env("REGION", "north");
    let seen = copilot.args(&["--allow-all-paths"]).shell("{ env; cat /proc/$PPID/cmdline; } > seen.txt").run();
    let started = &launches(&sandbox)[0];
    assert_eq!(
        (&seen.servers[..], &started.args[..]),
        (&["own".to_owned()][..], &["hunter2".to_owned(), "north".to_owned()][..])
    );
    assert_eq!(started.env["SERVICE_TOKEN"], "hunter2");
    let shown = sandbox.read("seen.txt");
    assert!(shown.contains("--additional-mcp-config") && !shown.contains("hunter2"), "{shown}");
}

#[test]
#[ignore = "needs the real clients"]
fn the_shared_gateway_serves_copilot_its_own_servers() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.copilot/settings.json", r#"{"disabledMcpServers": ["web"]}"#);
    applied(
        &sandbox,
        "clients claude copilot
server db client=claude { command TINY; on-demand }
server web { command TINY; on-demand }
server docs client=copilot { command TINY; on-demand; timeout tool=900 }
",
    );
    let load = |namespace| json!({ "namespace": namespace });
    let seen = ["docs", "db", "web"]
        .iter()
        .fold(Copilot::new(&sandbox), |it, name| it.tool("ctx", "load_namespace", load(name)))
        .run();
    let says = |at: usize, text| seen.results[at].contains(text);
    assert!(says(0, "docs__ping") && says(1, "no namespace `db`") && says(2, "rules `web` out"), "{:?}", seen.results);
}
