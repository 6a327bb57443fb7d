//! `ctx import`: the clients' files win.

use insta::assert_snapshot;

use crate::init::{AGENT, SKILL};
use crate::support::Sandbox;

const PROFILE: &str = r#"version 1

// The database.
server db {
    command db-mcp "--read-only" // for safety
    env MODE "fast"
    env LEVEL "1"
}
memory "docs/style.md"
agents "ai/*.md"
skills "ai/skills/*"
commands "ai/commands/*.md"
settings claude "ai/claude.json"
enable plugin "tools@market" client=claude
"#;

fn applied() -> Sandbox {
    let sandbox = Sandbox::with_profile(PROFILE);
    sandbox.write("docs/style.md", "# Style\n\nUse tabs.\n\n@more.txt\n\nBe brief.\n");
    sandbox.write("docs/more.txt", "Name things well.\n");
    sandbox
        .write("ai/critic.md", AGENT)
        .write("ai/skills/pdf/SKILL.md", SKILL)
        .write("ai/commands/ship.md", "Ship it.\n");
    sandbox.write("ai/claude.json", "{\n\t\"model\": \"opus\"\n}\n");
    sandbox.ctx("apply --yes").exits(0);
    sandbox
}

#[track_caller]
fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{text}");
    sandbox.write(path, text.replacen(old, new, 1));
}

#[track_caller]
fn imports(sandbox: &Sandbox) {
    sandbox.ctx("import --yes").exits(0).says("Applied");
    sandbox.ctx("check --personal").exits(0);
    sandbox.ctx("fmt --check").exits(0);
    sandbox.ctx("import --yes").exits(0).says("Nothing to import");
}

#[track_caller]
fn refuses(sandbox: &Sandbox, why: &str) {
    let before = sandbox.tree();
    sandbox.ctx("import --yes").exits(2).says("cannot_import").says(why).never_says("hush");
    assert!(sandbox.tree() == before);
}

fn server(sandbox: &Sandbox) -> String {
    let profile = sandbox.read("ctx.kdl");
    profile[profile.find("// The database").unwrap()..profile.find("memory").unwrap()].to_owned()
}

#[test]
fn a_servers_edit_goes_into_its_node_and_the_other_client_follows() {
    let sandbox = applied();
    edit(&sandbox, ".mcp.json", "--read-only", "--write");
    edit(&sandbox, ".mcp.json", r#""MODE": "fast""#, r#""REGION": "eu""#);
    let (before, edited) = (sandbox.tree(), sandbox.read(".mcp.json"));
    sandbox.ctx("import").exits(2).says("--yes");
    assert!(sandbox.tree() == before);
    imports(&sandbox);
    assert_snapshot!(server(&sandbox), @r#"
    // The database.
    server db {
        command db-mcp "--write" // for safety
        env LEVEL "1"
        env REGION "eu"
    }
    "#);
    assert_eq!(sandbox.read(".mcp.json"), edited);
    assert!(sandbox.read(".codex/config.toml").contains("--write"));
    sandbox.ctx("undo --yes").exits(0);
    assert!(sandbox.tree() == before);
}

#[test]
fn an_edit_that_the_other_client_cannot_follow_gets_a_for_block() {
    let sandbox = applied();
    edit(&sandbox, ".mcp.json", "--read-only", "${FLAG}");
    edit(&sandbox, ".mcp.json", r#""MODE": "fast","#, "");
    imports(&sandbox);
    assert_snapshot!(server(&sandbox), @r#"
    // The database.
    server db {
        command db-mcp "--read-only" // for safety
        env LEVEL "1"
        for claude {
            command db-mcp "${FLAG}"
        }
        for codex {
            env MODE "fast"
        }
    }
    "#);
}

#[test]
fn two_clients_keep_their_different_edits() {
    let sandbox = applied();
    edit(&sandbox, ".mcp.json", "fast", "slow");
    edit(&sandbox, ".codex/config.toml", "fast", "safe");
    imports(&sandbox);
    assert!(sandbox.read(".mcp.json").contains("slow") && sandbox.read(".codex/config.toml").contains("safe"));
}

#[test]
fn switches_and_deleted_servers_become_rules() {
    let sandbox = applied();
    edit(&sandbox, ".claude/settings.json", "true", "false");
    edit(&sandbox, ".codex/config.toml", "enabled = true", "enabled = false");
    sandbox.write(".mcp.json", "{ \"mcpServers\": {} }\n");
    imports(&sandbox);
    assert_snapshot!(sandbox.read("ctx.kdl").split_once("claude.json\"\n").unwrap().1, @r#"

    disable plugin "tools@market" client=claude
    disable server db client=codex
    disable server db client=claude
    "#);
}

#[test]
fn what_was_made_by_hand_is_added() {
    let sandbox = applied();
    let added =
        r#""mcpServers": { "docs": { "command": "docs" }, "vault": { "command": "v", "env": { "TOKEN": "hush" } },"#;
    edit(&sandbox, ".mcp.json", r#""mcpServers": {"#, added);
    sandbox.write(".claude/agents/scout.md", AGENT.replace("critic", "scout"));
    sandbox.ctx("import").never_says("hush").says("server vault: export TOKEN");
    imports(&sandbox);
    assert_snapshot!(sandbox.read("ctx.kdl").strip_prefix(PROFILE).unwrap(), @r#"

    server docs client=claude {
        command docs
    }

    // It holds a credential. Uncomment it and run `ctx apply --force` once you export TOKEN.
    // server vault client=claude {
    //     command v
    //     env TOKEN "${TOKEN}"
    // }

    agents ".claude/agents/scout.md" client=claude
    "#);
    assert!(sandbox.read(".mcp.json").contains("hush"));
}

#[test]
fn what_import_does_not_take_is_named() {
    let sandbox = Sandbox::with_nodes("clients claude\nagents \"critic.md\"\ndisable agent Plan\n");
    sandbox.write("critic.md", AGENT).ctx("apply --yes").exits(0);
    std::fs::remove_file(sandbox.path(".claude/agents/critic.md")).unwrap();
    sandbox.write(".claude/settings.json", "{}").write(".codex/config.toml", "mcp_servers.db.command = 'db'");
    let own = serde_json::json!({ "mcpServers": { "ctx": { "command": "mine" } } });
    let state = serde_json::json!({ "projects": { ctx::files::slashed(&sandbox.project): own } });
    sandbox.write("~/.claude.json", state.to_string());
    assert_snapshot!(sandbox.ctx("import --yes"), @r"
    Not taken:
      disable agent Plan in .claude/settings.json, .claude/agents/critic.md: an apply writes back what was deleted; change the profile or the source instead
      server db: `clients` in the profile leaves out Codex
      server ctx: the name `ctx` is reserved for ctx's gateway

    Nothing to import.
    [exit 0]
    ");
    assert!(!sandbox.exists("ctx.local.kdl"));
}

#[test]
fn a_persons_own_server_goes_into_their_own_profile() {
    let sandbox = applied();
    let own = serde_json::json!({ "mcpServers": { "mine": { "type": "stdio", "command": "one", "args": [] } } });
    let state = serde_json::json!({ "projects": { ctx::files::slashed(&sandbox.project): own } });
    sandbox.write("~/.claude.json", state.to_string());
    imports(&sandbox);
    edit(&sandbox, "~/.claude.json", "\"one\"", "\"two\"");
    imports(&sandbox);
    assert_eq!(sandbox.read("ctx.local.kdl"), "version 1\n\nserver mine client=claude {\n    command two\n}\n");
    assert_eq!(sandbox.read("ctx.kdl"), PROFILE);
}

#[test]
fn edits_of_copies_go_into_their_sources() {
    let sandbox = applied();
    edit(&sandbox, ".claude/rules/ctx/docs/style.md", "Name things well.", "Name things plainly.");
    edit(&sandbox, ".claude/rules/ctx/docs/style.md", "# Style", "Read this first.\n\n# Style");
    edit(&sandbox, ".codex/config.toml", "Be brief.", "Be brief.\n\nBe kind.");
    edit(&sandbox, ".claude/agents/critic.md", "---\n\nRead", "color: red\n---\n\nRead");
    edit(&sandbox, ".codex/agents/critic.toml", "\"Finds faults\"", "\"Finds: bugs\"\nmodel = \"o3\"");
    edit(&sandbox, ".codex/agents/critic.toml", "wrong", "right");
    sandbox.write(".claude/commands/ship.md", sandbox.read(".claude/commands/ship.md") + "Then tag it.\n");
    edit(&sandbox, ".agents/skills/pdf/SKILL.md", "Open", "Print");
    sandbox.write(".claude/skills/pdf/logo.png", [0xff, 0, 0xfe]);
    sandbox.write(".claude/skills/pdf/__pycache__/run.pyc", [0]);
    edit(&sandbox, ".claude/settings.json", "opus", "haiku");
    let before = sandbox.tree();
    imports(&sandbox);
    assert_eq!(
        sandbox.read("docs/style.md"),
        "Read this first.\n\n# Style\n\nUse tabs.\n\n@more.txt\n\nBe brief.\n\nBe kind.\n"
    );
    assert_eq!(sandbox.read("docs/more.txt"), "Name things plainly.\n");
    assert_snapshot!(sandbox.read("ai/critic.md"), @r#"
    ---
    name: critic
    description: "Finds: bugs"
    color: red
    codex:
      model: "o3"
    ---

    Read the diff.
    Say what is right.
    "#);
    assert!(sandbox.read("ai/commands/ship.md").ends_with("Then tag it.\n"));
    assert_eq!(sandbox.read(".claude/skills/pdf/SKILL.md"), SKILL.replace("Open", "Print"));
    assert_eq!(sandbox.tree()[".agents/skills/pdf/logo.png"], [0xff, 0, 0xfe]);
    assert!(!sandbox.exists("ai/skills/pdf/__pycache__"));
    assert_eq!(sandbox.read("ai/claude.json"), "{\n\t\"model\": \"haiku\"\n}\n");
    sandbox.ctx("undo --yes").exits(0);
    assert_eq!(sandbox.tree().keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());
    assert!(sandbox.tree() == before);
}

#[test]
fn a_source_keeps_the_way_it_was_saved() {
    let sandbox = applied();
    let saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    sandbox.write("ai/critic.md", saved(AGENT));
    edit(&sandbox, ".claude/agents/critic.md", "wrong.\n", "wrong.\nBe fair.\n");
    imports(&sandbox);
    assert_eq!(sandbox.read("ai/critic.md"), saved(&format!("{AGENT}Be fair.\n")));
}

#[test]
fn any_edit_of_a_copy_comes_back_from_its_source() {
    let mut random = fastrand::Rng::with_seed(5);
    let sandbox = applied();
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    for round in 0..20 {
        let copy = *random.choice(&[".claude/rules/ctx/docs/style.md", ".claude/agents/critic.md"]).unwrap();
        let mut lines: Vec<_> = sandbox.read(copy).lines().map(str::to_owned).collect();
        let at = random.usize(if copy.contains("agents") { 5 } else { 1 }..=lines.len());
        let new = [format!("Line {round}."), String::new(), "Again.".into()];
        lines.splice(at..(at + random.usize(..2)).min(lines.len()), new.into_iter().take(random.usize(1..4)));
        sandbox.write(copy, lines.join("\n"));
        sandbox.ctx("import --yes").exits(0);
        assert_eq!(words(&sandbox.read(copy)), words(&lines.join("\n")));
    }
}

#[test]
fn what_would_lose_something_is_refused() {
    let sandbox = applied();
    edit(&sandbox, ".claude/agents/critic.md", "wrong", "bad");
    edit(&sandbox, ".codex/agents/critic.toml", "wrong", "odd");
    refuses(&sandbox, "edited in different ways");
    edit(&sandbox, "ai/critic.md", "diff", "patch");
    refuses(&sandbox, "ai/critic.md has changed too");

    let sandbox = applied();
    edit(&sandbox, ".mcp.json", r#""MODE": "fast""#, r#""API_KEY": "hush""#);
    refuses(&sandbox, "export API_KEY");
}

#[test]
fn no_edit_brings_a_token_into_a_source() {
    let token = format!("ghp_hush{}", "4Fq9Zk2L".repeat(4));
    let edits = [
        (".claude/agents/critic.md", "wrong"),
        (".codex/agents/critic.toml", "faults"),
        (".claude/skills/pdf/SKILL.md", "Open"),
    ];
    for (path, word) in edits {
        let sandbox = applied();
        edit(&sandbox, path, word, &token);
        refuses(&sandbox, "would put a credential into ai/");
    }
    refuses(applied().write(".claude/skills/pdf/.env", format!("KEY={token}")), "ai/skills/pdf/.env");
}

#[test]
fn an_edit_of_a_presets_server_becomes_an_extend() {
    let sandbox = Sandbox::new();
    let preset = "version 1\nserver db { command db one; env MODE fast; }\nagents \"critic.md\"\n";
    let upstream = sandbox.upstream("presets", &[("team.kdl", preset), ("critic.md", AGENT)]);
    sandbox.write("ctx.kdl", format!("version 1\nuse {:?} path=\"team.kdl\"\n", upstream.url));
    sandbox.ctx("apply --yes").exits(0);
    edit(&sandbox, ".mcp.json", "one", "two");
    imports(&sandbox);
    assert!(sandbox.read("ctx.kdl").ends_with("\nserver db extend=#true {\n    command db two\n}\n"));
    edit(&sandbox, ".mcp.json", "MODE", "SPEED");
    refuses(&sandbox, "cannot take away");
    edit(&sandbox, ".claude/agents/critic.md", "wrong", "bad");
    refuses(&sandbox, "comes from a preset");
}

#[test]
fn the_toggles_of_older_tools_become_rules_that_work() {
    let sandbox = Sandbox::with_profile("version 1\nclients claude\n");
    let deny = r#"{ "permissions": { "deny": [
        "WebFetch", { "type": "agent", "pattern": "review.md" }, { "type": "memory", "pattern": "old.md" }
    ] } }"#;
    let state = |name: &str| {
        format!(r#"{{ "disabled": {{ "brew:{name}": {{ "kind": "agent", "plugin": "brew", "name": "{name}" }} }} }}"#)
    };
    sandbox.write(".claude/settings.json", deny).write(".claude/agents/review.md", AGENT);
    sandbox
        .write(".claude/settings.local.json", r#"{ "permissions": { "deny": [{ "type": "mcp", "pattern": "db" }] } }"#);
    sandbox.write(".claude/memories/style.md", "Use tabs.\n").write(".claude/memories/old.md", "Use spaces.\n");
    sandbox.write(".claude/memories/draft.md.blocked", "Unsure.\n");
    sandbox.write("~/.claude.json", r#"{ "mcpServers": { "db": { "command": "db" } } }"#);
    sandbox.write(".claude/brewtools/toggle-state.json", state("tester"));
    sandbox.write("~/.claude/plugins/data/brewtools/toggle-state.json", state("writer"));
    assert_eq!(sandbox.ctx("status").exits(0).stderr.matches("legacy_toggle").count(), 6);
    imports(&sandbox);
    assert_snapshot!(sandbox.read("ctx.kdl") + &sandbox.read("ctx.local.kdl"), @r#"
    version 1
    clients claude

    memory ".claude/memories/**/*.md"

    agents ".claude/agents/*.md"

    disable agent critic
    disable memory ".claude/memories/old.md"
    disable memory ".claude/memories/draft.md"
    disable agent "brew:tester"
    version 1

    disable server db
    disable agent "brew:writer"
    "#);
    let denied = serde_json::json!(["WebFetch", "Agent(critic)", "Agent(brew:tester)"]);
    assert_eq!(sandbox.json(".claude/settings.json")["permissions"]["deny"], denied);
    let local = sandbox.read(".claude/settings.local.json");
    assert!(local.contains("serverName") && !local.contains("pattern"));
    let copies: Vec<_> = sandbox.tree().into_keys().filter(|path| path.contains("rules/ctx")).collect();
    assert_eq!(copies, [".claude/rules/ctx/.claude/memories/style.md"]);
    sandbox.ctx("status").exits(0).never_says("legacy_toggle");
}

#[test]
fn a_blocked_file_keeps_its_name_and_the_user_is_told() {
    let sandbox = Sandbox::with_profile("version 1\nclients claude\n");
    sandbox.write(".claude/agents/review.md.blocked", AGENT).write(".claude/skills/pdf.blocked/SKILL.md", SKILL);
    sandbox.write(".claude/skills/csv/SKILL.md.blocked", SKILL).write("CLAUDE.md.blocked", "Use tabs.\n");
    let advice = "To have agent critic back, also take `.blocked` off the name of .claude/agents/review.md.blocked.";
    sandbox
        .ctx("import --yes")
        .exits(0)
        .says(advice)
        .says("To have skill csv")
        .says("To have memory CLAUDE.md")
        .never_says("To have skill pdf");
    assert_eq!(sandbox.json(".claude/settings.json")["skillOverrides"]["pdf.blocked"], "off");
    sandbox.ctx("enable agent critic --yes").exits(0).says(advice);
    assert!(sandbox.exists(".claude/agents/review.md.blocked"));
}

#[test]
fn a_toggle_of_an_unknown_kind_is_reported() {
    let sandbox = Sandbox::with_profile("version 1\n");
    sandbox.write(".claude/brewtools/toggle-state.json", r#"{ "disabled": { "brew:lint": { "kind": "hook" } } }"#);
    sandbox.ctx("import --yes").exits(0).says("what kind of item `brew:lint` is");
}
