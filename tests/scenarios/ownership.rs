//! ctx takes back only what it wrote.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;

const LOCAL: &str = ".claude/settings.local.json";

fn skill(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Does {name}\n---\nBody\n")
}

#[track_caller]
fn applies(sandbox: &Sandbox) {
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("check --personal").exits(0);
}

#[test]
fn a_denial_by_hand_outlives_a_block_that_wants_it_too() {
    let sandbox = Sandbox::with_nodes("profile careful { use \"builtin:safe\"; }");
    let by_hand = "{ \"permissions\": { \"deny\": [\"Read(~/.ssh/**)\"] } }\n";
    sandbox.write(LOCAL, by_hand);
    sandbox.ctx("switch careful --yes").exits(0);
    sandbox.ctx("switch --none --yes").exits(0).says("it was there before ctx, and stays");
    assert_eq!(sandbox.read(LOCAL), by_hand);
}

#[test]
fn an_entry_that_merely_equals_what_is_wanted_stays() {
    let denial = "{ \"permissions\": { \"deny\": [\"Agent(Plan)\"] } }\n";
    let server = "{ \"mcpServers\": { \"db\": { \"command\": \"db\" } } }\n";
    for (line, file, by_hand) in [
        ("use \"./preset.kdl\"", ".mcp.json", server),
        ("disable agent Plan", LOCAL, denial),
        ("disable agent \"Pl*\"", LOCAL, denial),
        ("settings claude \"fragment.json\"", ".claude/settings.json", "{ \"model\": \"opus\" }\n"),
    ] {
        let sandbox = Sandbox::with_nodes(line);
        sandbox.write("preset.kdl", "server db { command db; }").write("fragment.json", "{\"model\": \"opus\"}");
        applies(sandbox.write(file, by_hand));
        applies(sandbox.write_nodes("ctx.kdl", ""));
        assert_eq!(sandbox.read(file), by_hand, "{line}");
    }
}

#[test]
fn a_preset_neither_changes_nor_removes_a_server_that_was_there_before() {
    let sandbox = Sandbox::with_nodes("clients claude\nuse \"./preset.kdl\"");
    let by_hand = "{ \"mcpServers\": { \"db\": { \"command\": \"db\" } } }\n";
    applies(sandbox.write("preset.kdl", "server db { command db; }").write(".mcp.json", by_hand));
    sandbox.write("preset.kdl", "server db { command other; }").ctx("apply --yes").exits(1).says("made by hand");
    sandbox.write("preset.kdl", "server db { command db; }").ctx("disable server db --yes").exits(0);
    sandbox.ctx("check --personal").exits(0);
    assert_eq!(sandbox.read(".mcp.json"), by_hand);
    assert_eq!(sandbox.json(".claude/settings.json")["deniedMcpServers"], json!([{"serverName": "db"}]));
}

#[test]
fn what_the_profile_names_goes_with_its_line() {
    let sandbox = Sandbox::with_nodes("clients claude\nserver db { command db; }");
    applies(sandbox.write(".mcp.json", "{ \"mcpServers\": { \"db\": { \"command\": \"db\" } } }\n"));
    applies(sandbox.write_nodes("ctx.kdl", "clients claude"));
    assert_eq!(sandbox.json(".mcp.json"), json!({"mcpServers": {}}));
}

fn server_with_foreign_keys() -> Sandbox {
    let sandbox = Sandbox::with_nodes("server docs { url \"https://example.com/mcp\"; }\n");
    applies(&sandbox);
    sandbox
        .write(".mcp.json", sandbox.read(".mcp.json").replace("\"url\"", "\"oauth\": {\"clientId\": \"a\"}, \"url\""));
    sandbox.write(".codex/config.toml", sandbox.read(".codex/config.toml") + "enabled_tools = [\"search\"]\n");
    sandbox
}

#[test]
fn disabling_a_server_keeps_the_keys_that_others_gave_it() {
    let sandbox = server_with_foreign_keys();
    let before = [".mcp.json", ".codex/config.toml"].map(|file| sandbox.read(file));
    sandbox.ctx("disable server docs --yes").exits(0).never_says("ctx run codex");
    sandbox.ctx("check --personal").exits(0);
    assert!(sandbox.read(".codex/config.toml").contains("enabled = false"));
    let list = sandbox.ctx("list server --json").json();
    assert!(
        list["items"].as_array().unwrap().iter().all(|it| it["enabled"] == false && it["pending"] == false),
        "{list}"
    );
    sandbox.ctx("enable server docs --yes").exits(0);
    assert_eq!([".mcp.json", ".codex/config.toml"].map(|file| sandbox.read(file)), before);
    assert!(!sandbox.exists(".claude/settings.json"));
}

#[test]
fn removing_a_server_names_the_keys_that_go_with_it() {
    let removal = server_with_foreign_keys().ctx("remove server docs --yes").exits(0);
    removal.says("keys that ctx did not write: oauth").says("keys that ctx did not write: enabled_tools");
}

#[cfg(unix)]
#[test]
fn nothing_is_deleted_or_written_through_a_link_that_came_later() {
    for (line, command, exit) in [
        ("", "apply --yes --force", 0),
        ("", "destroy --yes --force", 0),
        ("", "undo --yes --force", 0),
        ("skills \"other/*\"", "apply --yes", 1),
    ] {
        let sandbox = Sandbox::with_nodes("skills \"ai/skills/*\"");
        sandbox.write("other/a/SKILL.md", skill("a") + "More\n");
        applies(sandbox.write("ai/skills/a/SKILL.md", skill("a")));
        fs::remove_dir_all(sandbox.path(".claude/skills")).unwrap();
        sandbox.link(".claude/skills", "../ai/skills").write_nodes("ctx.kdl", line);
        sandbox.ctx(command).exits(exit).says("another file");
        assert_eq!(sandbox.read("ai/skills/a/SKILL.md"), skill("a"), "{command}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_was_there_all_along_is_written_and_deleted_through() {
    let sandbox = Sandbox::with_nodes("clients claude\nskills \"ai/skills/*\"");
    sandbox.write("ai/skills/a/SKILL.md", skill("a")).write("out/keep", "").link(".claude/skills", "../out");
    applies(&sandbox);
    applies(sandbox.write("ai/skills/a/SKILL.md", skill("a") + "More\n"));
    assert!(sandbox.read("out/a/SKILL.md").ends_with("More\n"));
    applies(sandbox.write_nodes("ctx.kdl", "clients claude"));
    assert!(!sandbox.exists("out/a") && sandbox.exists("out/keep"));
}

#[cfg(unix)]
#[test]
fn one_clients_copies_may_become_a_link_to_the_others() {
    for (link, target) in [(".agents/skills", "../.claude/skills"), (".claude/skills", "../.agents/skills")] {
        let sandbox = Sandbox::with_nodes("skills \"ai/skills/*\"");
        applies(sandbox.write("ai/skills/a/SKILL.md", skill("a")));
        fs::remove_dir_all(sandbox.path(link)).unwrap();
        applies(sandbox.link(link, target));
        applies(sandbox.write("ai/skills/a/SKILL.md", skill("a") + "More\n"));
        assert!(sandbox.read(&format!("{link}/a/SKILL.md")).ends_with("More\n"));
    }
}

#[test]
fn undo_leaves_what_another_worktree_wants() {
    let sandbox = Sandbox::with_nodes("clients claude");
    sandbox.commit();
    sandbox.git(&["worktree", "add", "-q", "../other"]);
    sandbox.write("../other/ctx.local.kdl", "").ctx("disable agent Plan Explore --local --yes").exits(0);
    sandbox.ctx("-C ../other disable agent Plan --local --yes").exits(0);
    sandbox.ctx("undo --yes").exits(0).says("keeps what another checkout wants");
    assert_eq!(sandbox.json(LOCAL)["permissions"]["deny"], json!(["Agent(Plan)"]));
    sandbox.ctx("-C ../other check --personal").exits(0);
    sandbox.ctx("-C ../other enable agent Plan --local --yes").exits(0);
    assert!(!sandbox.exists(LOCAL));
}

#[test]
fn a_copy_goes_with_its_source_though_a_glob_matches_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/a/SKILL.md", skill("a")).write(".agents/skills/b/SKILL.md", skill("b"));
    sandbox.ctx("init --share").exits(0);
    applies(&sandbox);
    assert!(sandbox.exists(".agents/skills/a"));
    fs::remove_dir_all(sandbox.path(".claude/skills/a")).unwrap();
    applies(&sandbox);
    assert!(!sandbox.exists(".agents/skills/a") && !sandbox.exists(".claude/skills/a"));
    assert!(sandbox.exists(".agents/skills/b") && sandbox.exists(".claude/skills/b"));
}

#[test]
fn a_skill_cannot_be_the_whole_project() {
    let sandbox = Sandbox::with_nodes("skills \".\"");
    sandbox.write("SKILL.md", skill("a")).ctx("apply --yes").exits(2).says("would hold its own copies");
}

fn hooks(groups: &[&str]) -> String {
    format!("{{\"hooks\": {{\"Stop\": [{}]}}}}\n", groups.join(", "))
}

#[test]
fn a_hook_that_was_edited_by_hand_is_a_conflict() {
    const OURS: &str = r#"{"hooks": [{"type": "command", "command": "make lint"}]}"#;
    const THEIRS: &str = r#"{"hooks": [{"type": "command", "command": "say done"}]}"#;
    for edited in [
        r#"{"hooks": [{"type": "command", "command": "make lint", "timeout": 5}]}"#,
        r#"{"hooks": [{"type": "command", "command": "make lint"}, {"type": "command", "command": "x"}]}"#,
        r#"{"matcher": "x", "hooks": [{"type": "command", "command": "make lint"}]}"#,
        r#"{"hooks": [{"type": "command", "command": "make lint-all"}]}"#,
    ] {
        for (command, winner) in [("apply --yes --force", OURS), ("import --yes", edited)] {
            let sandbox = Sandbox::with_nodes("settings claude \"fragment.json\"");
            applies(sandbox.write("fragment.json", hooks(&[OURS])).write(".claude/settings.json", hooks(&[THEIRS])));
            sandbox.write(".claude/settings.json", hooks(&[THEIRS, edited]));
            sandbox.ctx("apply --yes").exits(1).says("conflict: edited by hand");
            sandbox.ctx(command).exits(0);
            sandbox.ctx("check --personal").exits(0);
            let wanted: serde_json::Value = serde_json::from_str(&hooks(&[THEIRS, winner])).unwrap();
            assert_eq!(sandbox.json(".claude/settings.json"), wanted, "{command}");
            sandbox.ctx("undo --yes").exits(0);
            assert_eq!(sandbox.read(".claude/settings.json"), hooks(&[THEIRS, edited]));
        }
    }
}

#[test]
fn a_hook_that_was_deleted_is_written_again_beside_the_others() {
    let [ours, theirs] =
        ["make lint", "say done"].map(|it| json!({"hooks": [{"type": "command", "command": it}]}).to_string());
    let sandbox = Sandbox::with_nodes("settings claude \"fragment.json\"");
    applies(sandbox.write("fragment.json", hooks(&[&ours])).write(".claude/settings.json", hooks(&[&theirs])));
    applies(sandbox.write(".claude/settings.json", hooks(&[&theirs])));
    assert_eq!(sandbox.json(".claude/settings.json")["hooks"]["Stop"].as_array().unwrap().len(), 2);
}

#[test]
fn an_output_may_change_between_file_and_folder() {
    let sandbox = Sandbox::with_nodes("skills \"ai/a\"");
    applies(sandbox.write("ai/a/SKILL.md", skill("a")).write("ai/a/notes", "one"));
    fs::remove_file(sandbox.path("ai/a/notes")).unwrap();
    applies(sandbox.write("ai/a/notes/deep/two.md", "two"));
    assert_eq!(sandbox.read(".claude/skills/a/notes/deep/two.md"), "two");
    fs::remove_dir_all(sandbox.path("ai/a/notes")).unwrap();
    sandbox.write("ai/a/notes", "three").write(".claude/skills/a/notes/mine", "by hand");
    sandbox.ctx("apply --yes --force").exits(2).says("is a folder, not a file");
    fs::remove_file(sandbox.path(".claude/skills/a/notes/mine")).unwrap();
    applies(&sandbox);
    assert_eq!(sandbox.read(".claude/skills/a/notes"), "three");
    sandbox.ctx("undo --yes").exits(0);
    assert_eq!(sandbox.read(".agents/skills/a/notes/deep/two.md"), "two");
    sandbox.ctx("undo --yes").exits(0);
    assert_eq!(sandbox.read(".agents/skills/a/notes"), "one");
}

#[test]
fn an_adopted_hook_is_not_doubled_when_its_fragment_changes() {
    let hook = |command: &str| {
        serde_json::json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}).to_string()
    };
    let sandbox = Sandbox::with_nodes("clients claude\nsettings claude \"team.json\"\n");
    sandbox.write("team.json", hook("make lint")).ctx("apply --yes").exits(0);
    sandbox.write(".claude/settings.json", hook("make lint -s")).ctx("import --yes").exits(0);
    sandbox.write("team.json", hook("make lint -j")).ctx("apply --yes").exits(0).says("1 to change");
    assert_eq!(sandbox.json(".claude/settings.json").to_string(), hook("make lint -j"));
    sandbox.ctx("check").exits(0);

    // What a preset merely equals is somebody's own, so changing it takes their word.
    let sandbox = Sandbox::with_nodes("clients claude\nuse \"./team.kdl\"\n");
    sandbox.write("team.kdl", "settings claude \"team.json\"\n").write("team.json", hook("make lint"));
    sandbox.write(".claude/settings.json", hook("make lint")).ctx("apply --yes").exits(0);
    sandbox.write("team.json", hook("make lint -j")).ctx("apply --yes").exits(1).says("conflict");
    sandbox.ctx("apply --yes --force").exits(0);
    assert_eq!(sandbox.json(".claude/settings.json").to_string(), hook("make lint -j"));
}
