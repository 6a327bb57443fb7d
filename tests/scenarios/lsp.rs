//! Editing profiles with `ctx lsp` behind the editor.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::editor::Editor;
use crate::support::{CTX, Sandbox};

const PROFILE: &str = "project/ctx.kdl";

fn agent(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Works as a {name}\n---\nDo it well.\n")
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::with_nodes("");
    sandbox.write("docs/sql.md", "# SQL\nNever select a star.\n").write("docs/style guide.md", "# Style\n");
    sandbox.write("ai/reviewer.md", agent("reviewer")).write("team.kdl", "server wiki {\n    command wiki\n}\n");
    sandbox.write("~/.claude/agents/planner.md", agent("planner"));
    sandbox.write("~/.claude/commands/git/push.md", "---\ndescription: Pushes\n---\nPush.\n");
    sandbox.write("~/.claude.json", r#"{"mcpServers": {"notes": {"command": "notes", "env": {"KEY": "hunter2"}}}}"#);
    sandbox
}

fn editing(sandbox: &Sandbox, text: &str) -> Editor {
    let mut editor = Editor::start(sandbox);
    editor.open(PROFILE, text);
    editor
}

#[test]
fn diagnostics_follow_the_buffer_and_nothing_is_written() {
    let sandbox = shop();
    let before = sandbox.tree();
    let mut editor = editing(&sandbox, "version 1\nmemroy \"docs/sql.md\"\nagents \"nowhere/*\"\n");
    assert_snapshot!(editor.problems(PROFILE), @r#"
    1:0-6 unknown_node: unknown node `memroy` | help: did you mean `memory`?
    2:7-18 no_match: `agents "nowhere/*"` matches nothing | help: paths start at the folder of the file that holds them
    "#);
    assert_eq!(editor.write("version 1\n").problems(PROFILE), "");
    editor.write("version 1\ndisable agent planer\nmemory \"docs/sql.md\"\nbudget tokens=1\n");
    assert_snapshot!(editor.problems(PROFILE), @r"
    1:14-20 unknown_name: no agent here is called `planer` | help: did you mean `planner`?
    3:0-15 over_budget: the shared context is about 36 tokens, over the budget of 1 | help: the largest item is memory docs/sql.md, at about 36; `ctx list` shows all
    ");
    editor.write("version 1\nprofile quiet {\n    skills \"nowhere/*\"\n}\n");
    assert!(editor.problems(PROFILE).starts_with("2:11-22 no_match"));
    assert_eq!(editor.tell("didClose").problems(PROFILE), "");
    assert_eq!(sandbox.tree(), before);
    assert!(!sandbox.exists("~/.local"));
}

#[test]
fn fixes_land_on_the_right_characters() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, "version 1\r\n/* é😀 */ dis¦abel server x\r\n");
    assert!(editor.problems(PROFILE).starts_with("1:10-17 unknown_node"));
    assert_eq!(editor.fixed(), "version 1\r\n/* é😀 */ disable server x\r\n");
    assert_eq!(editor.write("\u{feff}¦clients claude\r\n").fixed(), "\u{feff}version 1\r\nclients claude\r\n");
    assert_eq!(editor.write("¦version 1\ndisabel server x\n").ask("codeAction"), json!([]));
}

#[test]
fn an_unsaved_preset_counts_for_the_profile_that_uses_it() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, "version 1\nuse \"./team.kdl\"\n");
    editor.open("project/team.kdl", "input who\nmemory \"nowhere.md\"\n");
    assert_snapshot!(editor.problems(PROFILE), @r#"
    1:0-16 missing_input: team.kdl needs the input `who` | help: give it in a block after `use`: { with who "…" }
    0:0-9 no_match: team.kdl:2: `memory "nowhere.md"` matches nothing | help: paths start at the folder of the file that holds them
    "#);
    assert_snapshot!(editor.problems("team.kdl"), @r#"
    0:0-9 missing_input: ctx.kdl:2: team.kdl needs the input `who` | help: give it in a block after `use`: { with who "…" }
    1:7-19 no_match: `memory "nowhere.md"` matches nothing | help: paths start at the folder of the file that holds them
    "#);
    assert_eq!(editor.tell("didClose").problems(PROFILE), "");
}

#[test]
fn each_file_is_read_in_its_role() {
    let sandbox = shop();
    let mut editor = Editor::start(&sandbox);
    let mut problems = |path: &str, text: &str| editor.open(path, text).problems(path);
    assert_eq!(problems("project/ctx.local.kdl", "disable server notes\n"), "");
    assert!(problems("home/.config/ctx/ctx.kdl", "version 1\nagents \"none/*\"\n").starts_with("1:7-15 no_match"));
    assert!(problems("project/new/ctx.kdl", "clients claude\n").contains("missing_version"));
    assert_eq!(problems("project/unused.kdl", "input who\ndisable agent \"{{who}}\"\n"), "");
    assert!(problems("project/unused.kdl", "clients claude\n").starts_with("0:0-"));
    assert_eq!(problems("project/layout.kdl", "layout {\n    pane size=1\n}\n"), "");
    assert!(editor.open_uri("untitled:1", "use a\nsrever b\n").problems("untitled:1").contains("unknown_node"));
}

#[cfg(unix)]
#[test]
fn a_linked_global_profile_is_global_where_it_really_is() {
    let sandbox = shop();
    sandbox.write("~/dotfiles/context.kdl", "version 1\n");
    sandbox.link("~/.config/ctx/ctx.kdl", sandbox.path("~/dotfiles/context.kdl"));
    let mut editor = Editor::start(&sandbox);
    editor.open("home/dotfiles/context.kdl", "version 1\nclients claude\n");
    assert_eq!(editor.problems("context.kdl"), "");
    assert!(editor.write("clients claude\n").problems("context.kdl").contains("missing_version"));
}

#[test]
fn odd_paths_work_however_the_editor_spells_them() {
    let sandbox = shop();
    sandbox.write("app/[id] é#%/a b.md", "# A\n");
    for folder in ["%5Bid%5D%20%c3%a9%23%25", "[id] é%23%25"] {
        let mut editor = Editor::start(&sandbox);
        editor.open(&format!("project/app/{folder}/ctx.kdl"), "");
        let found = editor.definitions("version 1\nmemory \"a¦ b.md\"\n");
        assert_eq!(found, ["project/app/%5Bid%5D%20%C3%A9%23%25/a%20b.md:0"]);
    }
}

#[test]
fn words_properties_and_values_complete_in_their_place() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, "");
    assert!(editor.offers("version 1\nser¦").contains(&"server".into()));
    assert_eq!(editor.offers("use x {\r\n  ¦\r\n"), ["with"]);
    assert_eq!(editor.offers("server a { url \"{\" /* } */ ¦"), ["transport="]);
    assert_eq!(editor.offers("server a { for codex { timeout tool=1 \\\n ¦"), ["startup="]);
    assert_eq!(editor.offers("server a { }\ndisable ¦"), ["server", "memory", "agent", "skill", "plugin", "hook"]);
    assert_eq!(editor.offers("disable agent x optional=¦"), ["#true", "#false"]);
    assert_eq!(editor.offers("disable agent x // ¦"), [""; 0]);
    assert_eq!(editor.completed("memory \"😀\" client=c¦ when=a", "codex"), "memory \"😀\" client=codex when=a");
    assert_eq!(editor.completed("profile a {\n  dis¦\n}", "disable"), "profile a {\n  disable\n}");
}

#[test]
fn names_complete_even_if_the_buffer_never_parsed() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, "} {");
    assert_eq!(editor.offers("} {}\ndisable server \"¦"), ["notes"]);
    assert_eq!(editor.completed("disable agent pl¦", "planner"), "disable agent planner");
    assert_eq!(editor.completed("disable skill g¦", "git:push"), "disable skill \"git:push\"");
    assert_eq!(editor.completed("disable skill \"git:¦\r\n", "git:*"), "disable skill \"git:*\"\r\n");
    assert_eq!(editor.completed("use \"b¦x\" // a", "builtin:lean"), "use \"builtin:lean\" // a");
    assert_eq!(editor.completed("use \"./¦\"", "./team.kdl"), "use \"./team.kdl\"");
    assert_eq!(editor.offers("disable skill \"git:¦"), ["git:*", "git:push"]);
    assert_eq!(editor.offers("memory \"docs/¦"), ["docs/sql.md", "docs/style guide.md"]);
    assert_eq!(editor.offers("memory \"../¦"), [""; 0]);
    editor.write("version 1\nuse \"./team.kdl\"\n").problems(PROFILE);
    assert_eq!(editor.offers("version 1\nuse \"./team.kdl\"\ndisable server \"¦"), ["notes", "wiki"]);
}

#[test]
fn the_home_is_read_again_on_save_and_for_a_new_client() {
    let sandbox = shop();
    sandbox.write("~/.codex/config.toml", "[mcp_servers.jira]\ncommand = \"jira\"\n");
    let mut editor = editing(&sandbox, "version 1\nclients claude\n");
    assert_eq!(editor.offers("version 1\nclients claude\nenable server \"¦*\""), ["notes"]);
    let both = "version 1\nenable server \"¦*\"";
    assert_eq!(editor.offers(both), ["jira", "notes"]);
    sandbox.write("~/.claude.json", "{}");
    assert_eq!(editor.offers(both), ["jira", "notes"]);
    assert_eq!(editor.tell("didSave").offers(both), ["jira"]);
}

#[test]
fn hover_explains_words_and_prices_items() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, "");
    assert_snapshot!(editor.hover("mem¦ory \"a\""), @r#"
    `memory PATTERN… when= from= ref= as= except= client=`

    Markdown files of instructions for the model.

    ```kdl
    memory "docs/sql.md" when="db/**"
    ```
    "#);
    assert_snapshot!(editor.hover("server a { timeout sta¦rtup=1"), @r"
    `startup`: a number of seconds above zero

    For the server to start.
    ");
    assert_snapshot!(editor.hover("version 1\nprofile p { disable agent pl¦anner; }"), @r"
    ```text
    Works as a planner

    agent planner in Claude Code: on, off after apply
      source    user, ~/.claude/agents/planner.md
      cost      about 13 tokens while on
      decides   ctx.kdl:2  disable agent planner
    ```
    ");
    assert_snapshot!(editor.hover("version 1\nclients claude\nmemory \"docs/¦*.md\""), @r"
    ```text
    2 files in Claude Code, about 67 tokens while on
          36  docs/sql.md
          31  docs/style guide.md
    ```
    ");
    assert!(editor.hover("use \"builtin:le¦an\"").contains("disable "));
    assert!(editor.hover("version 1\nbud¦get tokens=9").contains("The shared context is about 0 tokens"));
    let server = editor.hover("version 1\ndisable server no¦tes");
    assert!(server.contains("~/.claude.json") && !server.contains("hunter2"), "{server}");
    assert_eq!(editor.hover("version 1 ¦ "), "");
}

#[test]
fn definitions_lead_to_presets_sources_and_items() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, "");
    let mut go = |nodes: &str| editor.definitions(&format!("version 1\n{nodes}"));
    assert_eq!(go("use \"./te¦am.kdl\"\nbroken {"), ["project/team.kdl:0"]);
    assert_eq!(go("memory \"docs/¦*\""), ["project/docs/sql.md:0", "project/docs/style%20guide.md:0"]);
    assert_eq!(go("agents \"ai/*\"\ndisable agent rev¦iewer"), ["project/ai/reviewer.md:0"]);
    assert_eq!(go("\nserver a { command a; }\ndisable server ¦a"), ["project/ctx.kdl:2"]);
    assert_eq!(go("disable agent \"pl¦*\""), ["home/.claude/agents/planner.md:0"]);
    assert_eq!(go("memory \"../home/¦.claude.json\""), [""; 0]);
}

#[test]
fn a_git_preset_is_never_fetched_but_opens_once_it_is_cached() {
    let (sandbox, remote) = (shop(), Sandbox::with_nodes("disable server x\n"));
    remote.commit();
    let url = format!("file:///{}", ctx::files::slashed(&remote.project).trim_start_matches('/'));
    let text = format!("version 1\nuse \"¦{url}\"\n");
    let mut editor = editing(&sandbox, &text);
    assert!(editor.problems(PROFILE).starts_with("1:4-"));
    assert!(!sandbox.exists("~/.cache"));
    sandbox.write("ctx.kdl", &editor.text).ctx("apply --yes").exits(0);
    assert_eq!(editor.tell("didSave").problems(PROFILE), "");
    let found = editor.definitions(&text);
    assert!(found[0].starts_with("home/.cache/ctx/") && found[0].ends_with("-ctx.kdl:0"), "{found:?}");
}

#[test]
fn formatting_keeps_comments_and_line_ends_and_leaves_the_rest_alone() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, "version   1\r\nserver a {\r\ncommand a // 😀");
    assert_eq!(editor.ask("formatting"), Value::Null);
    let edits = editor.write("version   1\r\nserver a {\r\ncommand a\r\n} // 😀").ask("formatting");
    let formatted = editor.edited(&edits[0]);
    assert_eq!(formatted, "version 1\r\nserver a {\r\n    command a\r\n} // 😀\r\n");
    assert_eq!(editor.write(&formatted).ask("formatting"), json!([]));
    assert_eq!(editor.open("project/layout.kdl", "layout   wide").ask("formatting"), Value::Null);
}

#[test]
fn every_prefix_of_a_profile_gets_answers() {
    let text = "\u{feff}version 1\r\n/-a /* /* é */ */ b=\\ // c\n#\"x\"# \"\"\"\n😀\\\"\"\"\" =\"\\é\" ;use \"é\"{with k=#\"é\"#}}";
    let sandbox = shop();
    let mut editor = editing(&sandbox, "");
    for (at, _) in text.char_indices() {
        for marked in [format!("{}¦", &text[..at]), format!("{}¦{}", &text[..at], &text[at..])] {
            editor.write(&marked);
            let answers = ["completion", "hover", "definition"].map(|method| editor.ask(method));
            assert!(answers[0].is_array() || answers.iter().all(Value::is_null), "{marked}");
        }
    }
}

#[test]
fn bad_input_is_refused_and_the_server_goes_on() {
    let sandbox = shop();
    let mut editor = editing(&sandbox, &"// a\n".repeat(300_000));
    assert!(editor.problems(PROFILE).starts_with("0:0-4 too_large"));
    assert_eq!(editor.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32602);
    editor.notify("textDocument/didChange", json!(1));
    sandbox.write("ctx.lock", "nonsense\n");
    assert!(editor.write("version 1\n").tell("didSave").problems(PROFILE).contains("ctx.lock"));
    editor.request("shutdown", Value::Null).unwrap();
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(Editor::start(&sandbox).exit(), Some(1));
    sandbox.ctx("lsp").exits(2).says("lsp_protocol");
}

#[test]
#[ignore = "needs Neovim"]
fn neovim_edits_a_profile() {
    let sandbox = shop();
    sandbox.write("ctx.kdl", "version 1\r\n/* é😀 */ memroy   \"docs/sql.md\"\r\ndisable agent pla\r\n");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios/neovim.lua");
    let mut neovim = sandbox.command("nvim");
    neovim.args(["--headless", "--clean", "ctx.kdl", "-S", script]).env("CTX", CTX);
    assert_snapshot!(sandbox.run(&mut neovim).exits(0).stdout, @r"
    diagnostic: unknown_node memroy
    fix: Write `memory`
    hover: about 13 tokens
    definition: docs/sql.md
    ");
    assert_eq!(sandbox.read("ctx.kdl"), "version 1\r\n/* é😀 */ memory \"docs/sql.md\"\r\ndisable agent planner\r\n");
}
