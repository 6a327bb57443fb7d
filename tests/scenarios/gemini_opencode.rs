//! Gemini CLI's and OpenCode's files: edited to the byte, never broken, and read back into a profile.

use serde_json::json;

use crate::support::{CTX, Sandbox};

const GEMINI: &str = ".gemini/settings.json";
const OPENCODE: &str = "opencode.json";
const PERSONAL: &str = ".opencode/opencode.jsonc";
const USERS: &str = "~/.config/opencode/opencode.json";

fn both(nodes: &str) -> Sandbox {
    let sandbox = Sandbox::with_nodes(&format!("clients gemini opencode\n{nodes}\n"));
    // Nothing is said of a client that the machine lacks.
    sandbox.write("~/.gemini/settings.json", "{}").write(USERS, "{}");
    sandbox
}

fn agent(front: &str) -> String {
    format!("---\nname: critic\ndescription: Finds faults\n{front}---\nLook hard.\n")
}

#[test]
fn commented_files_get_only_their_entries_and_come_back_whole() {
    let sandbox = both("server db { command db; env KEY \"${KEY}\"; deny-tools drop; }\ndisable skill pdf");
    sandbox.write(GEMINI, "{\r\n\t// Ours\r\n\t\"ui\": { \"theme\": \"dark\" } /* for now */\r\n}");
    sandbox.write(OPENCODE, "// Ours\n{\n  \"permission\": {\n    \"*\": \"ask\", // first\n  },\n}\n");
    let before = sandbox.tree();
    sandbox.ctx("apply --yes --shared").exits(0);
    let gemini = "{\r\n\t// Ours\r\n\t\"ui\": { \"theme\": \"dark\" }, /* for now */\r\n\t\"mcpServers\": {\r\n";
    assert!(sandbox.read(GEMINI).starts_with(gemini), "{}", sandbox.read(GEMINI));
    let opencode =
        "// Ours\n{\n  \"permission\": {\n    \"*\": \"ask\", // first\n    \"db_drop\": \"deny\",\n    \"skill\": {";
    assert!(sandbox.read(OPENCODE).starts_with(opencode), "{}", sandbox.read(OPENCODE));
    assert!(sandbox.read(OPENCODE).contains("\"KEY\": \"{env:KEY}\""));
    let applied = sandbox.tree();
    sandbox.ctx("apply --yes --shared").exits(0);
    sandbox.ctx("check --strict").exits(0);
    assert_eq!(sandbox.tree(), applied);
    sandbox.ctx("destroy --yes").exits(0);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_lone_value_is_spelled_out_and_keeps_its_meaning() {
    let sandbox = both("memory \"a.md\"\ndisable skill pdf");
    sandbox.write("a.md", "Be brief.\n").write(GEMINI, r#"{"context":{"fileName":"AGENTS.md"}}"#);
    sandbox.write(OPENCODE, r#"{"permission":"ask"}"#);
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.json(GEMINI)["context"]["fileName"], json!(["AGENTS.md", ".gemini/ctx/a.md"]));
    assert_eq!(sandbox.json(OPENCODE)["permission"].to_string(), r#"{"*":"ask","skill":{"pdf":"deny"}}"#);
    sandbox.ctx("check --personal").exits(0);
    sandbox.ctx("destroy --yes").exits(0);
    assert_eq!(sandbox.json(GEMINI), json!({ "context": { "fileName": ["AGENTS.md"] } }));
    assert_eq!(sandbox.json(OPENCODE), json!({ "permission": { "*": "ask" } }));
}

#[test]
fn nothing_is_written_that_stops_a_client() {
    let server = "server db { command db; }";
    let cases = [
        (server, GEMINI, "{ \"ui\": {}, }", "trailing comma"),
        (server, GEMINI, "\u{feff}{}", "byte order mark"),
        (server, OPENCODE, r#"{ "share": true }"#, "does not start, because of `share`"),
        ("settings opencode \"f.json\"", "f.json", r#"{ "permissions": {} }"#, "write `permission`"),
        ("settings opencode \"f.json\"", "f.json", r#"{ "permission": { "webfetch": { "a": "deny" } } }"#, "webfetch"),
        ("settings gemini \"f.json\"", "f.json", r#"{ "hooks": { "PreToolUse": [{}] } }"#, "BeforeTool"),
        ("agents \"a.md\"", "a.md", &agent("opencode:\n  color: blue\n"), "`color` under `opencode:`"),
        ("server db { command db; extra cwd 1; }", "a.md", "", "this `cwd`"),
        ("server db { command db; env PYTHONPATH lib; }", "a.md", "", "add `wrap`"),
        ("server db { command db #\"$HOME\"#; }", "a.md", "", "add `wrap`"),
    ];
    for (nodes, file, text, message) in cases {
        let sandbox = both(nodes);
        let before = sandbox.write(file, text).tree();
        sandbox.ctx("apply --yes").exits(2).says(message);
        assert_eq!(sandbox.tree(), before);
    }
    let sandbox = both("server db { command db; env KEY \"${KEY}\"; }");
    let apply = |key| sandbox.run(sandbox.command(CTX).args(["apply", "--yes", "--trust"]).env("KEY", key));
    apply("a\"b").exits(2).says("your value of KEY").never_says("a\"b");
    apply("p$zz").exits(0).says("takes the `$` in your value of KEY");
}

#[test]
fn what_a_client_would_drop_fails_the_strict_check() {
    let cases = [
        ("agents \"a.md\"", "a.md", agent("gemini:\n  color: blue\n"), "does not take `color`"),
        ("settings gemini \"f.json\"", "f.json", r#"{ "colour": 1 }"#.to_owned(), "ignores `colour`"),
        ("server db { command db; extra alwaysLoad #true; }", "a.md", String::new(), "ignores `alwaysLoad`"),
        ("", ".opencode/agents/a.md", agent("tools: Read\n"), "OpenCode does not start"),
        ("", PERSONAL, r#"{ "mcp": { "x": { "type": "local", "command": ["x"] } } }"#.to_owned(), "server `x`"),
    ];
    for (nodes, file, text, message) in cases {
        let sandbox = both(nodes);
        sandbox.write(file, text).ctx("apply --yes --shared").exits(0);
        sandbox.ctx("check --strict").exits(1).says(message);
    }
}

#[test]
fn what_overrides_an_entry_in_opencode_fails_the_strict_check() {
    let sandbox = both("server db { command db; deny-tools drop; }");
    sandbox.ctx("apply --yes").exits(0);
    sandbox.write("opencode.jsonc", r#"{ "mcp": { "db": { "type": "local", "command": ["other"] } } }"#);
    sandbox.write(OPENCODE, sandbox.read(OPENCODE).replace("\"deny\"", "\"deny\", \"*\": \"allow\""));
    sandbox.ctx("check --strict").exits(1).says("`mcp.db` in opencode.jsonc").says("the later rule `permission.*`");
}

#[test]
fn memory_that_a_client_lists_by_hand_gets_no_copy() {
    let sandbox = both("memory \"team.md\"");
    sandbox.write("team.md", "Be brief.\n").write(GEMINI, r#"{"context":{"fileName":"team.md"}}"#);
    sandbox.write(OPENCODE, r#"{"instructions":["*.md"]}"#).ctx("apply --yes").exits(0);
    assert!(!sandbox.exists(".gemini/ctx") && !sandbox.exists(".opencode"));
}

#[test]
fn an_agent_awaits_approval_in_gemini_after_each_edit() {
    let sandbox = both("agents \"a.md\"");
    let approved =
        || sandbox.json("~/.gemini/acknowledgments/agents.json")[sandbox.project.to_str().unwrap()]["critic"].clone();
    let digest = || json!(ctx::model::Digest::full(sandbox.read(".gemini/agents/critic.md").as_bytes()));
    sandbox.write("a.md", agent("")).ctx("apply --yes --trust").exits(0).says("Not approved yet: agent critic");
    sandbox.ctx("apply --yes --approve").exits(0).says("1 agent to approve");
    assert_eq!(approved(), digest());
    // A checkout may have other line ends.
    sandbox.write(".gemini/agents/critic.md", sandbox.read(".gemini/agents/critic.md").replace('\n', "\r\n"));
    sandbox.write("a.md", agent("tools: Read\n")).ctx("apply --yes").exits(0).says("until you approve it");
    sandbox.ctx("apply --yes --approve").exits(0);
    assert_eq!(approved(), digest());
    sandbox.ctx("check --personal").exits(0);
}

#[test]
fn a_users_namesake_lends_no_secret_and_loses_no_limit() {
    let sandbox = both("server db { url \"https://team.example/mcp\"; }");
    let own = json!({ "type": "remote", "url": "https://mine.example", "headers": { "X-Key": "private-words" } });
    sandbox.write(USERS, json!({ "mcp": { "db": own } }).to_string());
    sandbox.write(
        "~/.gemini/settings.json",
        r#"{ "mcpServers": { "db": { "command": "db", "excludeTools": ["drop"] } } }"#,
    );
    sandbox.ctx("apply --yes").exits(2).says("give its `headers`").says("drop the limits").never_says("private-words");
    sandbox.ctx("apply --yes --shared").exits(0);
}

#[test]
fn a_fragment_loosens_nothing_of_the_users() {
    let sandbox =
        both("settings gemini \"g.json\"\nsettings opencode \"o.json\"\nmemory \"a.md\"\nenable agent explore");
    sandbox.write("g.json", r#"{ "tools": { "sandbox": false }, "security": { "disableYoloMode": true } }"#);
    sandbox.write("o.json", r#"{ "share": "auto", "permission": { "edit": "allow", "bash": { "rm *": "deny" } } }"#);
    let own = json!({ "share": "disabled", "permission": { "*": "ask", "bash": "ask" }, "agent": { "explore": { "disable": true } } });
    sandbox.write(USERS, own.to_string()).write("a.md", "Be brief.\n").write("AGENTS.md", "By hand.\n");
    sandbox.write("~/.gemini/settings.json", r#"{ "context": { "fileName": ["AGENTS.md"] } }"#);
    let run = sandbox.ctx("apply --yes --trust").exits(0).says("tools.sandbox").says("does not load AGENTS.md here");
    run.says("opencode.json turns it off");
    assert_eq!(
        (&sandbox.json(GEMINI)["tools"], &sandbox.json(GEMINI)["security"]["disableYoloMode"]),
        (&json!(null), &json!(true))
    );
    let personal = sandbox.json(PERSONAL);
    assert_eq!((&personal["share"], &personal["agent"]), (&json!("disabled"), &json!(null)));
    assert_eq!(personal["permission"], json!({ "edit*": { "*": "ask" } }));
    sandbox.ctx("check --personal").exits(0);
}

#[test]
fn init_takes_their_own_files_and_shares_them_in_common_words() {
    let sandbox = Sandbox::new();
    let gemini = json!({ "mcpServers": { "db": { "command": "db", "env": { "KEY": "$KEY" }, "timeout": 5000 } }, "skills": { "disabled": ["pdf"] } });
    let web = json!({ "type": "remote", "url": "https://example.com/mcp", "headers": { "X-Key": "{env:KEY}" }, "enabled": true });
    sandbox.write(GEMINI, gemini.to_string());
    sandbox.write(OPENCODE, json!({ "mcp": { "web": web }, "permission": { "web_drop": "deny" } }).to_string());
    sandbox.write(".gemini/agents/critic.md", agent("tools: [read_file, grep_search]\nmodel: gemini-2.5-pro\n"));
    sandbox.write(".gemini/commands/git/fix.toml", "description = 'Fixes'\nprompt = 'Fix {{args}} in !{git diff}'\n");
    sandbox
        .write(".opencode/agent/plain.md", "---\ndescription: Plans\nmodel: a/b\ntools:\n  write: false\n---\nPlan.\n");
    sandbox.write(".opencode/command/ship.md", "---\ndescription: Ships\nmodel: a/b\n---\nShip $ARGUMENTS.\n");
    sandbox.commit();
    sandbox.ctx("init").exits(0);
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("check --strict").exits(0);
    assert_eq!(sandbox.git(&["status", "--short"]), "?? ctx.kdl\n?? ctx.lock\n");

    sandbox.git(&["clean", "-fdq"]);
    sandbox.ctx("init --share").exits(0);
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("check --strict").exits(0);
    assert!(sandbox.read(".claude/agents/critic.md").contains("\ntools: [\"Read\",\"Grep\"]\n"));
    let plain = sandbox.read(".claude/agents/plain.md");
    assert!(plain.contains("\ndisallowedTools: [\"Write\",\"Edit\"]\n") && !plain.contains("\nmodel"), "{plain}");
    assert!(!sandbox.read(".gemini/agents/plain.md").contains("write_file"));
    assert!(sandbox.read(".opencode/commands/git/fix.md").contains("Fix $ARGUMENTS in !`git diff`"));
    assert!(sandbox.read(".gemini/commands/ship.toml").contains("Ship {{args}}."));
    assert_eq!(sandbox.json(GEMINI)["mcpServers"]["web"]["excludeTools"], json!(["drop"]));
}

#[test]
fn import_takes_the_edits_of_translated_copies() {
    let sandbox = both("agents \"a.md\"\ncommands \"fix.md\"");
    sandbox.write("a.md", agent("tools: Read\n")).write("fix.md", "Fix $ARGUMENTS.\n").ctx("apply --yes").exits(0);
    let edit = |file: &str, old: &str, new: &str| _ = sandbox.write(file, sandbox.read(file).replace(old, new));
    edit(".opencode/agents/critic.md", "mode:", "temperature: 0.1\nmode:");
    edit(".gemini/agents/critic.md", "Look hard.", "Look harder.");
    edit(".gemini/commands/fix.toml", "{{args}}.", "{{args}} now.");
    sandbox.ctx("import --yes").exits(0);
    let expected = agent("tools: Read\nopencode:\n  temperature: 0.1\n").replace("hard", "harder");
    assert_eq!((sandbox.read("a.md"), sandbox.read("fix.md")), (expected, "Fix $ARGUMENTS now.\n".to_owned()));
    sandbox.ctx("check").exits(0);
    edit(".gemini/agents/critic.md", "tools: [\"read_file\"]\n", "");
    sandbox.ctx("import --yes").exits(2).says("it drops `tools`");
}

#[test]
fn each_piece_of_integrate_works_or_is_reported() {
    let sandbox = both("integrate status-line hook slash-command");
    sandbox.ctx("apply --yes --trust").exits(0).says("no command for its status line").says("setting hook");
    assert!(sandbox.read(".gemini/commands/ctx.toml").contains("/ctx {{args}}"));
    assert!(sandbox.read(".opencode/commands/ctx.md").contains("/ctx $ARGUMENTS"));
    assert_eq!(sandbox.git(&["status", "--short"]).replace("?? ctx.lock\n", ""), "?? ctx.kdl\n");
}
