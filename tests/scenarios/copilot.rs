//! Copilot's files, alone and beside Claude Code's. What it makes of them is tested in `tests/clients`.

use crate::support::Sandbox;

const APPLY: &str = "apply --yes --approve --trust";
const NODES: &str = "server db { command db }\nmemory \"docs/style.md\"\nagents \"ai/critic.md\"\ncommands \"ai/ship.md\"\nskills \"ai/pdf\"\n";

fn team(clients: &str) -> Sandbox {
    let sandbox = Sandbox::with_nodes(&format!("clients {clients}\n{NODES}"));
    sandbox.write("docs/style.md", "Tabs.\n").write("ai/ship.md", "---\ndescription: Ships\n---\nShip it.\n");
    sandbox.write("ai/critic.md", "---\nname: critic\ndescription: Finds faults\ntools: Read, Grep\n---\nLook.\n");
    sandbox.write("ai/pdf/SKILL.md", "---\nname: pdf\ndescription: Reads\n---\nRead.\n");
    sandbox
}

fn outputs(sandbox: &Sandbox) -> Vec<String> {
    sandbox.tree().into_keys().filter(|path| path.starts_with('.') && !path.contains(".local.")).collect()
}

#[test]
fn beside_claude_it_needs_no_file_and_without_it_keeps_the_servers() {
    let sandbox = team("claude");
    let (before, clients) = (sandbox.tree(), |names| {
        sandbox.write_nodes("ctx.kdl", format!("clients {names}\n{NODES}")).ctx(APPLY).exits(0)
    });
    clients("claude");
    let of_claude = outputs(&sandbox);
    clients("claude copilot");
    assert_eq!(outputs(&sandbox), of_claude);
    clients("copilot");
    let own = [
        ".agents/skills/pdf/SKILL.md",
        ".github/agents/critic.agent.md",
        ".github/instructions/ctx/docs/style.instructions.md",
        ".github/skills/ship/SKILL.md",
        ".mcp.json",
    ];
    assert_eq!(outputs(&sandbox), own);
    sandbox.ctx("check --strict --personal").exits(0);
    clients("claude");
    sandbox.ctx("destroy --yes").exits(0);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_personal_switch_stays_out_of_git_and_goes_with_its_rule() {
    let sandbox = team("claude copilot");
    sandbox.ctx(APPLY).exits(0);
    sandbox.commit();
    sandbox.write("ctx.local.kdl", "disable agent critic\ndisable skill pdf\n").ctx(APPLY).exits(0);
    assert!(sandbox.exists(".github/agents/critic.agent.md") && sandbox.exists(".github/skills/pdf/SKILL.md"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    sandbox.ctx("check --strict --personal").exits(0);
    sandbox.write("ctx.local.kdl", "").ctx(APPLY).exits(0);
    assert!(!sandbox.exists(".github"));
}

#[test]
fn what_it_would_drop_fails_the_strict_check() {
    let sandbox = team("copilot");
    sandbox
        .write("ai/pdf/SKILL.md", "---\nname: pdf\ndescription: Use when: it is a PDF\n---\nRead.\n")
        .ctx(APPLY)
        .exits(0);
    sandbox
        .ctx("check --strict")
        .exits(1)
        .says("Copilot skips .agents/skills/pdf/SKILL.md: its front matter is not YAML");

    let sandbox = team("claude copilot");
    sandbox.write(".github/mcp.json", r#"{"mcpServers": {"own": {"command": "own"}}}"#);
    sandbox.ctx(APPLY).exits(0).says("Copilot skips .github/mcp.json: a .mcp.json hides it");
    sandbox.ctx("check --strict").exits(1).says("a .mcp.json hides it");
}

#[test]
fn a_fragment_neither_voids_the_settings_nor_stops_a_persons_hooks() {
    let sandbox = Sandbox::with_nodes("clients copilot\nsettings copilot \"team.json\"\n");
    sandbox.write("team.json", r#"{"model": 1}"#).ctx(APPLY).exits(2).says("Copilot ignores all of");
    sandbox.write("team.json", r#"{"theme": "dim"}"#).ctx(APPLY).exits(2).says("is ignored by Copilot in a project");
    sandbox
        .write("team.json", r#"{"disableAllHooks": true}"#)
        .write("~/.copilot/hooks/guard.json", "{}")
        .ctx(APPLY)
        .exits(0);
    let off = |file| sandbox.json(&format!(".github/copilot/{file}"))["disableAllHooks"] == true;
    assert!(off("settings.json") && !off("settings.local.json"));
}

#[test]
fn the_strict_check_knows_what_only_vs_code_reads() {
    let sandbox = team("copilot");
    sandbox.write(
        ".vscode/mcp.json",
        "{\n  // Ours\n  \"servers\": { \"web\": { \"url\": \"https://example.com\" } }\n}\n",
    );
    sandbox.write(".github/prompts/plan.prompt.md", "Plan it.\n").ctx(APPLY).exits(0);
    sandbox
        .ctx("check --strict")
        .exits(1)
        .says(".vscode/mcp.json has server `web`")
        .says("plan.prompt.md has skill `plan`");
}

#[test]
fn init_changes_no_byte_and_share_gives_claude_each_in_its_words() {
    for share in ["", " --share"] {
        let sandbox = Sandbox::new();
        sandbox.write(
            ".vscode/mcp.json",
            r#"{"servers": {"web": {"type": "http", "url": "https://example.com/${env:TEAM}"}}}"#,
        );
        sandbox.write(
            ".github/instructions/web.instructions.md",
            "---\napplyTo: \"web/**,*.{ts,tsx}\"\n---\nUse hooks.\n",
        );
        sandbox.write(
            ".github/agents/critic.agent.md",
            "---\ndescription: Finds faults\ntools: [read, search, db/query]\nmodel: gpt-5\n---\nLook.\n",
        );
        sandbox.write(".github/prompts/plan.prompt.md", "---\ndescription: Plans\nmodel: gpt-5\n---\nPlan it.\n");
        sandbox.write(".github/copilot/settings.json", r#"{"disabledMcpServers": ["slow"]}"#);
        sandbox.write(".cursor/rules/sql.mdc", "---\nglobs: *.sql,db/**\nalwaysApply: false\n---\nName each index.\n");
        sandbox.write(".cursor/rules/rare.mdc", "---\ndescription: For releases\n---\nTag it.\n");
        sandbox.write(".cursor/agents/reader.md", "---\ndescription: Reads\nmodel: fast\nreadonly: true\n---\nRead.\n");
        let before = sandbox.tree();
        sandbox.ctx(&format!("init{share}")).exits(0);
        sandbox.ctx(APPLY).exits(0);
        let after = sandbox.tree();
        assert!(before.iter().all(|(path, bytes)| after[path] == *bytes));
        assert!(sandbox.read("ctx.kdl").contains("disable server slow"));
        sandbox.ctx("check --strict").exits(0);
        if share.is_empty() {
            assert_eq!(outputs(&sandbox), Vec::from_iter(before.into_keys()));
            continue;
        }
        assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["web"]["url"], "https://example.com/${TEAM}");
        let has = |path: &str, text| sandbox.read(&format!(".claude/{path}")).contains(text);
        assert!(has(
            "rules/ctx/.github/instructions/web.instructions.md",
            "paths:\n  - \"web/**\"\n  - \"*.{ts,tsx}\"\n"
        ));
        assert!(has("rules/ctx/.cursor/rules/sql.mdc.md", "paths:\n  - \"*.sql\"\n  - \"db/**\"\n"));
        assert!(!sandbox.exists(".claude/rules/ctx/.cursor/rules/rare.mdc.md"));
        assert!(
            has("agents/critic.md", r#"tools: ["Read","Glob","Grep","mcp__db__query"]"#)
                && has("agents/reader.md", "disallowedTools")
        );
        assert!(["agents/critic.md", "agents/reader.md", "commands/plan.md"].iter().all(|path| !has(path, "\nmodel:")));
    }
}

#[test]
fn the_edits_of_translated_agents_go_back_to_their_source() {
    let sandbox = team("copilot cursor");
    sandbox.ctx(APPLY).exits(0);
    let edit =
        |path: &str, old, new| sandbox.write(path, sandbox.read(path).replace(old, new)).ctx("import --yes").exits(0);
    edit(".github/agents/critic.agent.md", "tools:", "model: gpt-5\ntools:");
    edit(".cursor/agents/critic.md", "Look.", "Look twice.");
    let source = "---\nname: critic\ndescription: Finds faults\ntools: Read, Grep\ncopilot:\n  model: \"gpt-5\"\n---\nLook twice.\n";
    assert_eq!(sandbox.read("ai/critic.md"), source);
    sandbox.ctx("check").exits(0);
}

#[test]
fn claudes_copy_of_its_own_agent_is_hidden_from_it() {
    let sandbox = Sandbox::with_nodes("clients claude copilot\nagents \".github/agents/*.md\"\n");
    sandbox
        .write(".github/agents/plan.agent.md", "---\nname: Planner\ndescription: Plans\n---\nPlan.\n")
        .ctx(APPLY)
        .exits(0);
    assert!(sandbox.read(".github/agents/Planner.md").contains("disable-model-invocation: true"));
    sandbox.ctx("check --strict --personal").exits(0);
    sandbox.ctx("status").never_says("does otherwise");
}

#[test]
fn the_global_profile_writes_its_home() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.copilot/settings.json", "// Mine\n{}\n").write("~/.config/ctx/style.md", "Tabs.\n");
    sandbox.write_nodes(
        "~/.config/ctx/ctx.kdl",
        "clients copilot\nserver db { command db }\nmemory \"style.md\"\ndisable agent research\n",
    );
    sandbox.ctx("apply --global --yes --approve").exits(0);
    assert_eq!(sandbox.json("~/.copilot/mcp-config.json")["mcpServers"]["db"]["command"], "db");
    assert!(sandbox.read("~/.copilot/instructions/ctx/style.instructions.md").contains("Tabs."));
    assert!(sandbox.read("~/.copilot/settings.json").contains("disabledSubagents"));
    sandbox.ctx("check --global").exits(0);
    sandbox.ctx("destroy --global --yes").exits(0);
    assert_eq!(sandbox.read("~/.copilot/settings.json"), "// Mine\n{}\n");
}
