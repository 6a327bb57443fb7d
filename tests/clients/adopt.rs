//! What `init --share` and `import` write takes effect in the real clients.

use serde_json::json;

use crate::harness::{Claude, Codex, tiny_mcp};
use crate::support::Sandbox;

fn described(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Use for {name}\n---\n\nThe body.\n")
}

#[test]
#[ignore = "needs the real clients"]
fn after_sharing_both_clients_see_everything_once() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", json!({ "mcpServers": { "first": { "command": tiny_mcp() } } }).to_string());
    sandbox.write(".codex/config.toml", format!("[mcp_servers.second]\ncommand = {:?}\n", tiny_mcp()));
    sandbox
        .write("CLAUDE.md", "FROM-CLAUDE\n")
        .write(".claude/rules/a.md", "FROM-RULE\n")
        .write("AGENTS.md", "FROM-CODEX\n");
    sandbox.write(".claude/agents/critic.md", described("critic"));
    let scout = "name = \"scout\"\ndescription = \"Use: when \\\"lost\\\"\"\nsandbox_mode = \"read-only\"\ndeveloper_instructions = \"Look.\"\n";
    sandbox.write(".codex/agents/scout.toml", scout);
    sandbox
        .write(".claude/skills/pdf/SKILL.md", described("pdf"))
        .write(".agents/skills/csv/SKILL.md", described("csv"));
    sandbox.ctx("init --share").exits(0);
    sandbox.ctx("apply --yes --trust-codex").exits(0);
    for seen in [Claude::new(&sandbox).run(), Codex::new(&sandbox).run()] {
        assert_eq!(seen.servers, ["first", "second"]);
        assert_eq!(["FROM-CLAUDE", "FROM-RULE", "FROM-CODEX"].map(|text| seen.text.matches(text).count()), [1; 3]);
        let names = [seen.agents, seen.skills].concat();
        assert_eq!(["critic", "scout", "pdf", "csv"].map(|name| names.iter().filter(|it| *it == name).count()), [1; 4]);
    }
}

#[test]
#[ignore = "needs the real clients"]
fn older_toggles_work_only_once_they_are_imported() {
    let sandbox = Sandbox::with_profile("version 1\nclients claude\n");
    let deny = json!([{ "type": "agent", "pattern": "critic.md" }, { "type": "memory", "pattern": "old.md" }]);
    sandbox.write(".claude/settings.json", json!({ "permissions": { "deny": deny } }).to_string());
    sandbox.write(".claude/memories/style.md", "KEPT-MEMORY\n").write(".claude/memories/old.md", "DENIED-MEMORY\n");
    sandbox.write(".claude/agents/critic.md", described("critic")).write(".claude/agents/scout.md", described("scout"));
    sandbox.write(".claude/agents/scout.md.blocked", "");
    sandbox.write(".claude/skills/pdf.blocked/SKILL.md", described("pdf"));
    let state = || {
        let seen = Claude::new(&sandbox).run();
        let agents = seen.agents.iter().filter(|it| ["critic", "scout"].contains(&it.as_str())).count();
        let skills = seen.skills.iter().filter(|it| it.starts_with("pdf")).count();
        (agents, skills, seen.text.matches("KEPT-MEMORY").count(), seen.text.matches("DENIED-MEMORY").count())
    };
    assert_eq!(state(), (2, 1, 0, 0));
    sandbox.ctx("import --yes").exits(0);
    assert_eq!(state(), (0, 0, 1, 0));
}

#[test]
#[ignore = "needs the real clients"]
fn the_clients_pass_over_what_init_says_they_do() {
    let sandbox = Sandbox::new();
    type Saving = fn(String) -> Vec<u8>;
    let ways: [(&str, Saving); 5] = [
        ("odd-not", String::into_bytes),
        ("odd-returns", |text| text.replace('\n', "\r").into_bytes()),
        ("odd-late", |text| format!("\n{text}").into_bytes()),
        ("odd-space", |text| text.replace("name: ", "name:\u{a0}").into_bytes()),
        ("odd-wide", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ];
    for (name, way) in ways {
        sandbox.write(&format!(".claude/agents/{name}.md"), way(described(name)));
        sandbox.write(&format!(".agents/skills/{name}/SKILL.md"), way(described(name)));
    }
    let server = json!({ "command": tiny_mcp() });
    sandbox.write(".mcp.json", json!({ "bare": server, "servers": { "other": server } }).to_string());
    assert_eq!(sandbox.ctx("init").exits(0).says("server bare in").stderr.matches("front matter").count(), 8);
    let (claude, codex) = (Claude::new(&sandbox).run(), Codex::new(&sandbox).run());
    let odd = |names: Vec<String>| Vec::from_iter(names.into_iter().filter(|name| name.starts_with("odd")));
    assert_eq!(
        (odd(claude.agents), odd(codex.skills), claude.servers),
        (vec!["odd-not".into()], vec!["odd-not".into()], vec![])
    );
}
