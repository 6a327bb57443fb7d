//! The token estimates against what the real clients send, at four bytes a token. `--nocapture` shows the figures.

use ctx::clients::adapter;
use ctx::clients::{claude, codex};
use ctx::model::Client;
use ctx::model::{Inventory, Kind};
use serde_json::{Map, json};

use crate::discovery::inventory;
use crate::harness::{Claude, Seen, tiny_mcp};
use crate::support::Sandbox;
use crate::world::World;

const SENTENCE: &str = "Use it when a change touches the database schema or one of its migrations. ";

type Step = (&'static str, fn(&Sandbox));

fn estimate(inventory: &Inventory, kinds: &[Kind]) -> f64 {
    inventory.items.iter().filter(|it| it.loaded && kinds.contains(&it.kind)).map(|it| f64::from(it.tokens)).sum()
}

#[track_caller]
fn assert_close(what: &str, estimate: f64, real: f64, tolerance: f64) {
    let error = estimate / real - 1.0;
    println!("{what}: {estimate:.0} estimated, {real:.0} real, {:+.0}%", 100.0 * error);
    // A request varies by a few dozen bytes from run to run.
    assert!((estimate - real).abs() <= tolerance * real.abs() + 20.0, "{what}: {estimate} against {real}");
}

/// Takes each step in turn, and compares how much the estimate and the request change.
fn assert_follows(steps: &[Step], measure: fn(&World) -> (Inventory, Seen)) {
    let world = World::of(Sandbox::new());
    let sizes = || {
        let (found, seen) = measure(&world);
        (estimate(&found, Kind::ALL), seen.request_bytes as f64 / 4.0)
    };
    let mut before = sizes();
    for (what, step) in steps {
        step(&world.sandbox);
        let after = sizes();
        assert_close(what, after.0 - before.0, after.1 - before.1, 0.06);
        before = after;
    }
}

fn described(sandbox: &Sandbox, path: &str, count: usize) {
    for number in 0..count {
        let name = format!("helper-{number}");
        let text = format!(
            "---\nname: {name}\ndescription: {}\n---\n{}",
            SENTENCE.repeat(1 + number % 5),
            SENTENCE.repeat(50)
        );
        sandbox.write(&path.replace('*', &name), text);
    }
}

fn claude_memory(sandbox: &Sandbox) {
    let text = format!("# Notes\n\n<!-- {} -->\n\n{}\n", SENTENCE.repeat(9), SENTENCE.repeat(40));
    sandbox.write("CLAUDE.md", format!("{text}@docs/more.md")).write("docs/more.md", &text);
    sandbox
        .write(".claude/rules/always.md", &text)
        .write(".claude/rules/sql.md", format!("---\npaths: db/**\n---\n{text}"));
}

#[test]
#[ignore = "needs the real clients"]
fn claude_estimates_follow_the_request() {
    let steps: [Step; 6] = [
        ("4 memory files", claude_memory),
        ("20 agents", |it| described(it, ".claude/agents/*.md", 20)),
        ("20 skills", |it| described(it, ".claude/skills/*/SKILL.md", 20)),
        ("built-in agents off", |it| {
            let deny = ["claude", "Explore", "general-purpose", "Plan", "statusline-setup"]
                .map(|name| format!("Agent({name})"));
            it.write(".claude/settings.json", json!({ "permissions": { "deny": deny } }).to_string());
        }),
        ("8 built-in skills off", |it| {
            let names = ["claude-api", "code-review", "dataviz", "init", "loop", "run", "simplify", "update-config"];
            let off: Map<_, _> = names.into_iter().map(|name| (name.to_owned(), json!("off"))).collect();
            it.write(".claude/settings.local.json", json!({ "skillOverrides": off }).to_string());
        }),
        ("300 skills", |it| described(it, ".claude/skills/*/SKILL.md", 300)),
    ];
    assert_follows(&steps, |world| (inventory(world, claude::discover), world.claude().run()));
}

#[test]
#[ignore = "needs the real clients"]
fn claude_estimates_are_near_its_own() {
    let world = World::of(Sandbox::new());
    claude_memory(&world.sandbox);
    described(&world.sandbox, ".claude/agents/*.md", 20);
    described(&world.sandbox, ".claude/skills/*/SKILL.md", 20);
    let (mut found, usage) = (inventory(&world, claude::discover), world.claude().context_usage());
    found.items.retain(|item| item.kind == Kind::Skill || item.place.is_some());
    for (kind, category) in [(Kind::Memory, "Memory files"), (Kind::Agent, "Custom agents"), (Kind::Skill, "Skills")] {
        let own = usage["categories"].as_array().unwrap().iter().find(|it| it["name"] == category).unwrap();
        assert_close(category, estimate(&found, &[kind]), own["tokens"].as_f64().unwrap(), 0.3);
    }
}

#[test]
#[ignore = "needs the real clients"]
fn claude_sends_one_line_for_each_tool() {
    let sandbox = Sandbox::new();
    let size = |count| {
        let servers: Map<_, _> = (0..count).map(|it| (format!("s{it}"), json!({ "command": tiny_mcp() }))).collect();
        sandbox.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
        Claude::new(&sandbox).run().text.len()
    };
    assert_eq!(size(2) - size(1), "mcp__s1__echo\nmcp__s1__ping\n".len());
}

#[test]
#[ignore = "needs the real clients"]
fn claude_moves_the_workflow_skill_into_its_tool_when_it_is_off() {
    let sandbox = Sandbox::new();
    let before = Claude::new(&sandbox).run().request_bytes;
    sandbox.write(".claude/settings.json", r#"{"skillOverrides": {"workflow-authoring": "off"}}"#);
    assert_close(
        "workflow-authoring off",
        4400.0,
        (Claude::new(&sandbox).run().request_bytes - before) as f64 / 4.0,
        0.1,
    );
}

#[test]
#[ignore = "needs the real clients"]
fn codex_estimates_follow_the_request() {
    let steps: [Step; 4] = [
        ("AGENTS.md", |it| {
            it.write("AGENTS.md", SENTENCE.repeat(100));
        }),
        ("20 agents", |it| {
            for number in 0..20 {
                let description = SENTENCE.repeat(1 + number % 5);
                let text =
                    format!("name = 'helper-{number}'\ndescription = '{description}'\ndeveloper_instructions = 'Go'");
                it.write(&format!(".codex/agents/{number}.toml"), text);
            }
        }),
        ("40 skills", |it| described(it, ".agents/skills/*/SKILL.md", 40)),
        ("30 servers", |it| {
            let table = |number| format!("[mcp_servers.server_{number}]\ncommand = '{}'\n", tiny_mcp());
            it.write(".codex/config.toml", (0..30).map(table).collect::<String>());
        }),
    ];
    assert_follows(&steps, |world| {
        let trust = format!("[projects.'{}']\ntrust_level = 'trusted'", world.sandbox.project.display());
        world.sandbox.write("~/.codex/config.toml", trust);
        (inventory(world, codex::discover), world.codex().run())
    });
}

/// One request with and one without each kind of item, for a client that reads `agents` and `memory`.
fn assert_all_follow(client: &'static str, agents: &'static str, memory: &'static str) {
    let sandbox = Sandbox::with_nodes(&format!("clients {client}\n"));
    let sizes = || {
        let items = sandbox.ctx("list --json").json()["items"].as_array().unwrap().clone();
        let estimate = items.iter().filter(|it| it["enabled"] == true).map(|it| it["tokens"].as_f64().unwrap());
        (estimate.sum::<f64>(), crate::harness::Launch::of(client, &sandbox).run().request_bytes as f64 / 4.0)
    };
    sandbox.ctx("apply --yes --trust").exits(0);
    let mut before = sizes();
    let steps: [(&str, &dyn Fn()); 3] = [
        ("memory", &|| _ = sandbox.write(memory, SENTENCE.repeat(100))),
        ("20 agents", &|| described(&sandbox, agents, 20)),
        ("20 skills", &|| described(&sandbox, "~/.agents/skills/*/SKILL.md", 20)),
    ];
    for (what, step) in steps {
        step();
        let after = sizes();
        assert_close(&format!("{client}, {what}"), after.0 - before.0, after.1 - before.1, 0.08);
        before = after;
    }
}

#[test]
#[ignore = "needs the real clients"]
fn gemini_and_opencode_estimates_follow_the_request() {
    assert_all_follow("gemini", "~/.gemini/agents/*.md", "GEMINI.md");
    if std::env::var_os("CTX_FULL").is_some() {
        assert_all_follow("opencode", "~/.config/opencode/agents/*.md", "AGENTS.md");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn copilot_estimates_follow_the_request() {
    if std::env::var_os("CTX_FULL").is_none() {
        return;
    }
    let steps: [Step; 4] = [
        ("4 memory files", claude_memory),
        ("20 agents", |it| described(it, ".github/agents/*.md", 20)),
        ("20 skills", |it| described(it, ".github/skills/*/SKILL.md", 20)),
        ("built-in agents and skills off", |it| {
            let agents = ["explore", "task", "code-review", "research", "security-review"];
            let skills = ["customize-cloud-agent", "github-pr-media"];
            let settings = json!({ "subagents": { "disabledSubagents": agents }, "disabledSkills": skills });
            it.write("~/.copilot/settings.json", settings.to_string());
        }),
    ];
    assert_follows(&steps, |world| {
        (inventory(world, |search| adapter(Client::Copilot).discover(search)), world.launch("copilot").run())
    });
}
