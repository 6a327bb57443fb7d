//! Discovery against the real clients, on files that the random worlds do not hold.

use serde_json::{Value, json};

use crate::discovery::{differences_from_claude, differences_from_codex};
use crate::harness::{install_claude_plugin, install_codex_plugin, tiny_mcp};
use crate::support::Sandbox;
use crate::world::World;

const DESCRIBED: &str = "---\ndescription: Does the job\n---\nBody";

/// What may follow `name: N` in front matter.
const FRONT_MATTER: &[&str] = &[
    "description: Use when: tests fail #12\ntools: Read, Grep",
    "description: [draft] Reviews",
    "description: `code` first",
    "description: \"Quoted\" and more",
    "description: Ends in a colon:",
    "description: Goes\n  on",
    "description: Goes: on\n  and on",
    "description: Goes\n  on: and on",
    "description: Use: this\n<example>\nuser: \"hi\"\n</example>",
    "description: Use: this\ntools:\n  - Read",
    "description: Use: this\ntools: [Read, Grep]",
    "description: |\n  A block",
    "description: >-\n  Folded\n\n# a comment\nmodel: opus",
    "description:No space",
    "description: no",
    "description:",
];

/// Writes each file. A text that starts with `-> ` is a link.
fn sandbox(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    lay_out(&sandbox, ".", files);
    sandbox
}

fn lay_out(sandbox: &Sandbox, folder: &str, files: &[(&str, &str)]) {
    for (path, text) in files {
        let path = if path.starts_with('~') { (*path).to_owned() } else { format!("{folder}/{path}") };
        match text.strip_prefix("-> ") {
            Some(target) => sandbox.link(&path, target),
            None => sandbox.write(&path, text.replace("$PROJECT", sandbox.project.to_str().unwrap())),
        };
    }
}

#[track_caller]
fn assert_claude_agrees(sandbox: Sandbox) {
    assert_eq!(differences_from_claude(&World::of(sandbox)), [""; 0]);
}

#[track_caller]
fn assert_codex_agrees(sandbox: Sandbox) {
    let config = std::fs::read_to_string(sandbox.path("~/.codex/config.toml")).unwrap_or_default();
    let trust = format!("[projects.'{}']\ntrust_level = 'trusted'\n", sandbox.project.display());
    sandbox.write("~/.codex/config.toml", format!("{config}\n{trust}"));
    assert_eq!(differences_from_codex(&World::of(sandbox)), [""; 0]);
}

fn server(argument: &str) -> Value {
    json!({ "command": tiny_mcp(), "args": [argument] })
}

#[test]
#[ignore = "needs the real clients"]
fn loose_front_matter_is_accepted_where_the_clients_accept_it() {
    let (claude, codex) = (Sandbox::new(), Sandbox::new());
    for (number, fields) in FRONT_MATTER.iter().enumerate() {
        let text = format!("---\nname: n{number}\n{fields}\n---\nBody");
        claude.write(&format!(".claude/agents/{number}.md"), &text);
        codex.write(&format!(".agents/skills/{number}/SKILL.md"), &text);
    }
    claude.write(".claude/agents/word.md", "---\nname: no\ndescription: Text\n---");
    claude.write(".claude/agents/number.md", "---\nname: 12\ndescription: Text\n---\n");
    claude.write(".claude/agents/colon.md", "---\nname: a:b\ndescription: Text\n---\n");
    claude.write(".claude/agents/cut.md", "---\ndescription: One --- two\nname: cut\n---\n");
    claude.write(".claude/agents/late.md", "\n---\nname: late\ndescription: Text\n---\n");
    assert_claude_agrees(claude);
    assert_codex_agrees(codex);
}

#[test]
#[ignore = "needs the real clients"]
fn claude_follows_the_same_imports() {
    let text = "@a.md, @b.md#part **@c.md** (@d.md) `@e.md` @f.txt @g.png @h @1.md @i\\ j.md @folder @.env\n\n\
        <!-- @k.md --> @l.md\n\n    @m.md\n\n- @n_o_.md\n\n```\n@p.md\n```\n\n> @q.md [@r.md](x) x@s.md \\@t.md\n\n\
        <div>\n@u.md\n</div>\n\n# @v.md\n\n| @w.md |\n|---|\n\ninline <!-- @x.md --> @y.svg @z.lock @Makefile, @end.md.";
    let sandbox = sandbox(&[("CLAUDE.md", text), ("folder/x.md", "x")]);
    let named = ('a'..='x').map(|letter| format!("{letter}.md"));
    for name in named.chain(
        ["f.txt", "g.png", "h", "i j.md", "n_o_.md", ".env", "y.svg", "z.lock", "Makefile", "end.md"].map(Into::into),
    ) {
        sandbox.write(&name, "Text");
    }
    for number in 1..8 {
        sandbox.write(&format!("{number}.md"), format!("@{}.md @CLAUDE.md", number + 1));
    }
    assert_claude_agrees(sandbox);
}

#[test]
#[ignore = "needs the real clients"]
fn claude_follows_the_same_links() {
    let excludes = |pattern: &str| json!({ "claudeMdExcludes": [pattern] }).to_string();
    for pattern in [
        "/none",
        "$PROJECT/CLAUDE.md",
        "$PROJECT/AGENTS.md",
        "$PROJECT/docs/*",
        "!**/CLAUDE.md",
        "$PROJECT/alias/rule.md",
    ] {
        assert_claude_agrees(sandbox(&[
            (".claude/settings.json", &excludes(pattern)),
            ("CLAUDE.md", "-> AGENTS.md"),
            ("AGENTS.md", "@docs/out.md"),
            ("docs/out.md", "-> ../../home/outside.md"),
            ("~/outside.md", "Outside"),
            ("docs/rule.md", "Rule @near.md"),
            ("docs/near.md", "Near"),
            ("alias", "-> docs"),
            (".claude/rules/linked.md", "-> ../../docs/rule.md"),
            (".claude/rules/out.md", "-> ../../../home/outside.md"),
            (".claude/rules/folder", "-> ../../more"),
            (".claude/rules/loop", "-> ."),
            ("more/extra.md", "Extra"),
            (".claude/skills/b/SKILL.md", DESCRIBED),
            (".claude/skills/a", "-> b"),
            (".claude/agents/linked.md", "-> ../../docs/agent.md"),
            ("docs/agent.md", "---\nname: linked\ndescription: Text\n---\n"),
        ]));
    }
}

#[test]
#[ignore = "needs the real clients"]
fn claude_does_not_repeat_a_rule_from_agents_md() {
    assert_claude_agrees(sandbox(&[
        ("AGENTS.md", "Same"),
        (".claude/AGENTS.md", "Other"),
        (".claude/rules/a.md", "Same\n"),
    ]));
}

#[test]
#[ignore = "needs the real clients"]
fn claude_reads_the_same_plugin_files() {
    let sandbox = sandbox(&[
        ("~/.claude/skills/own/.claude-plugin/plugin.json", r#"{"name": "mine"}"#),
        ("~/.claude/skills/own/skills/inner/SKILL.md", DESCRIBED),
        (".claude/skills/untrusted/.claude-plugin/plugin.json", r#"{"name": "untrusted"}"#),
        (".claude/skills/untrusted/skills/inner/SKILL.md", DESCRIBED),
    ]);
    let manifest = json!({
        "name": "renamed",
        "agents": ["./more/one.md"],
        "commands": ["./more/one.md", "./folder"],
        "skills": ["./extra", "./single"],
        "mcpServers": { "inline": server("${CLAUDE_PLUGIN_ROOT}") },
    });
    let named = "---\nname: named\ndescription: Text\n---\n";
    let root = install_claude_plugin(&sandbox, "declared@market");
    lay_out(&sandbox, &root, &[(".claude-plugin/plugin.json", &manifest.to_string()), ("single/SKILL.md", named)]);
    for path in [
        "more/one.md",
        "folder/two.md",
        "commands/unused.md",
        "agents/unused.md",
        "extra/a/SKILL.md",
        "skills/b/SKILL.md",
    ] {
        sandbox.write(&format!("{root}/{path}"), DESCRIBED);
    }
    lay_out(&sandbox, &install_claude_plugin(&sandbox, "single@market"), &[("SKILL.md", named)]);
    lay_out(
        &sandbox,
        &install_claude_plugin(&sandbox, "broken@market"),
        &[(".claude-plugin/plugin.json", "{"), ("commands/c.md", DESCRIBED)],
    );
    let servers = json!({ "own": server("${CLAUDE_PLUGIN_ROOT}") }).to_string();
    lay_out(
        &sandbox,
        &install_claude_plugin(&sandbox, "plain@shop"),
        &[(".mcp.json", &servers), ("commands/dir/SKILL.md", DESCRIBED)],
    );
    assert_claude_agrees(sandbox);
}

#[test]
#[ignore = "needs the real clients"]
fn claude_reads_the_same_from_a_folder_marketplace() {
    let plugins = json!([
        { "name": "whole", "source": "./whole", "commands": ["./extra.md"], "mcpServers": { "listed": server("1") } },
        { "name": "picked", "source": "./", "strict": false, "skills": ["./skills/a"] },
    ]);
    let known = json!({ "source": { "source": "directory", "path": "$PROJECT/m" }, "installLocation": "$PROJECT/m", "lastUpdated": "" });
    assert_claude_agrees(sandbox(&[
        ("~/.claude/plugins/known_marketplaces.json", &json!({ "m": known }).to_string()),
        (".claude/settings.json", r#"{"enabledPlugins": {"whole@m": true, "picked@m": true, "gone@m": true}}"#),
        (
            "m/.claude-plugin/marketplace.json",
            &json!({ "name": "m", "owner": { "name": "test" }, "plugins": plugins }).to_string(),
        ),
        ("m/whole/extra.md", DESCRIBED),
        ("m/whole/commands/usual.md", DESCRIBED),
        ("m/skills/a/SKILL.md", DESCRIBED),
        ("m/skills/b/SKILL.md", DESCRIBED),
    ]));
}

#[test]
#[ignore = "needs the real clients"]
fn claude_obeys_or_discards_the_same_settings() {
    let rare = [
        json!({ "allowedMcpServers": [{ "serverName": "a" }] }),
        json!({ "allowedMcpServers": [{ "serverName": "a" }, { "serverCommand": [tiny_mcp(), "b"] }] }),
        json!({ "deniedMcpServers": [{ "serverCommand": [tiny_mcp(), "b"] }, "a"] }),
        json!({ "permissions": { "deny": ["Agent", "Skill(*)"] } }),
        json!({ "permissions": { "deny": ["Agent(E*)", { "type": "Agent" }], "defaultMode": "manual" } }),
        json!({ "enabledPlugins": { "cc-plugin-agents-md@builtin": false } }),
        json!({ "pluginConfigs": { "cc-plugin-agents-md@builtin": { "options": { "instructionFiles": "claude-md-and-agents-md" } } } }),
        json!({ "permissions": { "allow": "Read" } }),
        json!({ "permissions": { "defaultMode": "yolo" } }),
        json!({ "permissions": { "additionalDirectories": [1] } }),
        json!({ "enabledPlugins": { "a@b": "yes" } }),
        json!({ "env": [] }),
        json!({ "env": { "A": 1 }, "hooks": [], "deniedMcpServers": {}, "unknown": null }),
        json!({ "disableAllHooks": 1 }),
        json!({ "alwaysThinkingEnabled": "yes" }),
        json!({ "apiKeyHelper": false }),
        json!({ "outputStyle": null }),
    ];
    for mut settings in rare {
        settings["skillOverrides"]["init"] = "off".into();
        let servers = json!({ "mcpServers": { "a": server("a"), "b": server("b") } }).to_string();
        let main = if settings.get("pluginConfigs").is_some() { "CLAUDE.md" } else { "unread.md" };
        println!("{settings}");
        assert_claude_agrees(sandbox(&[
            ("~/.claude/settings.json", &settings.to_string()),
            (".mcp.json", &servers),
            ("AGENTS.md", "Text"),
            (main, "Main"),
        ]));
    }
}

#[test]
#[ignore = "needs the real clients"]
fn codex_finds_the_same_files() {
    let agent = |name: &str, extra: &str| format!("name = '{name}'\ndeveloper_instructions = 'Go'\n{extra}");
    let roles = "[agents.declared]\ndescription = 'Text'\n[agents.filed]\nconfig_file = 'role.toml'\n[agents.empty]\n";
    let sandbox = sandbox(&[
        ("~/.codex/config.toml", roles),
        ("~/.codex/role.toml", &agent("renamed", "description = 'Text'")),
        ("~/.codex/agents/a.toml", &agent("inherits", "description = 'Text'")),
        (".codex/agents/a.toml", &agent("inherits", "")),
        (".codex/agents/b.toml", &agent("undescribed", "")),
        (".codex/agents/c.toml", &agent("twice", "description = 'Text'")),
        (".codex/agents/.hidden/c.toml", &agent("twice", "description = 'Text'")),
        (".agents/skills/1/2/3/4/5/6/SKILL.md", DESCRIBED),
        (".agents/skills/1/2/3/4/5/6/7/SKILL.md", DESCRIBED),
        (".agents/skills/.hidden/SKILL.md", DESCRIBED),
        (".agents/skills/alias", "-> real"),
        (".agents/skills/real/SKILL.md", DESCRIBED),
        (".agents/skills/linked/SKILL.md", "-> ../../../elsewhere/SKILL.md"),
        ("elsewhere/SKILL.md", DESCRIBED),
    ]);
    for key in ["enabled", "color", "prompt", "system_prompt", "disallowedTools", "permissionMode", "effort"] {
        sandbox.write(&format!(".codex/agents/{key}.toml"), agent(key, &format!("description = 'Text'\n{key} = 'x'")));
    }
    let root = install_codex_plugin(&sandbox, "kit@market");
    let manifest = json!({ "name": "kit", "skills": "./own", "mcpServers": { "inline": server("1") } }).to_string();
    lay_out(&sandbox, &root, &[("skills/old/SKILL.md", DESCRIBED)]);
    let newer =
        [(".claude-plugin/plugin.json", &*manifest), ("own/a/SKILL.md", DESCRIBED), ("skills/b/SKILL.md", DESCRIBED)];
    lay_out(&sandbox, &root.replace("1.0.0", "1.10.0"), &newer);
    assert_codex_agrees(sandbox);
}
