//! `integrate`: ctx's own pieces in the clients.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::Sandbox;

const LOCAL: &str = ".claude/settings.local.json";
const ALL: &str = "version 1\nintegrate status-line hook slash-command\n";

fn line(command: &str) -> Value {
    json!({ "statusLine": { "type": "command", "command": command } })
}

fn own_hook() -> Value {
    json!({ "hooks": [{ "type": "command", "command": "ctx hook", "timeout": 10 }] })
}

fn hooks(groups: &[Value]) -> String {
    json!({ "hooks": { "SessionStart": groups } }).to_string()
}

#[test]
fn the_pieces_are_personal_and_go_with_their_words() {
    let sandbox = Sandbox::with_profile(ALL);
    sandbox.ctx("check").exits(0);
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.json(LOCAL)["statusLine"], line("ctx statusline")["statusLine"]);
    for file in [LOCAL, ".codex/hooks.json"] {
        assert_eq!(sandbox.json(file)["hooks"]["SessionStart"], json!([own_hook()]));
    }
    assert!(sandbox.exists(".claude/commands/ctx.md"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? ctx.kdl\n");
    sandbox.ctx("check --personal").exits(0);

    sandbox.write("ctx.kdl", "version 1\n").ctx("apply --yes").exits(0);
    assert_eq!(Vec::from_iter(sandbox.tree().into_keys()), ["ctx.kdl"]);
}

#[test]
fn the_global_profile_puts_them_into_the_home_and_projects_do_not_repeat_them() {
    let sandbox = Sandbox::with_profile("version 1\nintegrate status-line hook\n");
    sandbox.write("~/.config/ctx/ctx.kdl", ALL).ctx("apply --global --yes").exits(0);
    assert_eq!(sandbox.json("~/.claude/settings.json")["statusLine"]["command"], "ctx statusline");
    assert!(sandbox.exists("~/.claude/commands/ctx.md") && sandbox.exists("~/.codex/hooks.json"));
    sandbox.ctx("check --global").exits(0);
    sandbox.ctx("plan").exits(0).says("No changes").never_says("own_status_line");
}

#[test]
fn an_own_status_line_is_neither_replaced_nor_shadowed() {
    for file in ["~/.claude/settings.json", ".claude/settings.json", LOCAL] {
        for command in ["~/bin/line.sh", "ctx statusline | tr a-z A-Z"] {
            let sandbox = Sandbox::with_profile("version 1\nintegrate status-line\n");
            sandbox.with_clients().write(file, line(command).to_string());
            let run = sandbox.ctx("apply --yes --force").exits(0);
            assert_eq!(run.stderr.contains("\"$input\" | ctx statusline"), command == "~/bin/line.sh", "{run}");
            assert_eq!(sandbox.json(file), line(command));
            assert_eq!(sandbox.exists(LOCAL), file == LOCAL);
        }
    }
}

#[test]
fn the_status_line_steps_aside_for_one_that_comes_later() {
    let sandbox = Sandbox::with_profile("version 1\nintegrate status-line\n");
    sandbox.ctx("apply --yes").exits(0);
    sandbox.write("~/.claude/settings.json", line("mine").to_string()).ctx("apply --yes").exits(0);
    assert!(!sandbox.exists(LOCAL));
}

#[test]
fn the_status_line_is_owned_by_its_exact_command() {
    let padded = json!({ "statusLine": { "type": "command", "command": "ctx statusline", "padding": 2 } });
    for (edited, stays) in [(padded, false), (line("ctx statusline; date"), true)] {
        let sandbox = Sandbox::with_profile("version 1\nintegrate status-line\n");
        sandbox.ctx("apply --yes").exits(0);
        sandbox.write(LOCAL, edited.to_string()).ctx("apply --yes").exits(0);
        assert_eq!(sandbox.json(LOCAL), edited);
        sandbox.write("ctx.kdl", "version 1\n").ctx("apply --yes --force").exits(0);
        assert_eq!(sandbox.exists(LOCAL), stays);
    }
}

#[test]
fn exact_duplicates_of_the_hook_are_dropped_and_other_hooks_stay() {
    let mine = json!({ "matcher": "startup", "hooks": [{ "type": "command", "command": "ctx hook; date" }] });
    for file in [LOCAL, ".codex/hooks.json"] {
        let sandbox = Sandbox::with_profile("version 1\nintegrate hook\n");
        sandbox.write(file, hooks(&[own_hook(), mine.clone(), mine.clone(), own_hook()]));
        sandbox.ctx("apply --yes").exits(0);
        assert_eq!(sandbox.json(file)["hooks"]["SessionStart"], json!([own_hook(), mine, mine]));
        sandbox.ctx("check --personal").exits(0);
        sandbox.write("ctx.kdl", "version 1\n").ctx("apply --yes").exits(0);
        assert_eq!(sandbox.json(file)["hooks"]["SessionStart"], json!([mine, mine]));
    }
}

#[test]
fn a_committed_hooks_file_takes_no_personal_hook() {
    let sandbox = Sandbox::with_profile("version 1\nintegrate hook\n");
    sandbox.with_clients().write(".codex/hooks.json", hooks(&[])).commit();
    sandbox.ctx("apply --yes").exits(0).says("tracked_hooks");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_glob_leaves_the_slash_command_alone() {
    let sandbox = Sandbox::with_profile(&format!("{ALL}disable skill \"*\"\n"));
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("check --personal").exits(0);
    assert!(sandbox.json(LOCAL)["skillOverrides"]["ctx"].is_null());
}

#[test]
fn the_slash_command_is_allowed_exactly_what_it_runs() {
    let sandbox = Sandbox::with_profile(ALL);
    sandbox.ctx("apply --yes").exits(0);
    let text = sandbox.read(".claude/commands/ctx.md");
    let commands = |pattern: &str| -> BTreeSet<String> {
        Regex::new(pattern).unwrap().captures_iter(&text).map(|found| found[1].to_owned()).collect()
    };
    let allowed = commands(r"Bash\(([^)]*)\)");
    let needed = commands(r"`(ctx \w+ ?)").into_iter().map(|it| if it.ends_with(' ') { it + "*" } else { it });
    assert_eq!(allowed, needed.collect());
    for command in allowed {
        sandbox.ctx(&format!("{} --help", command[4..].trim_end_matches('*'))).exits(0).never_says("--approve");
    }
}

#[test]
fn without_a_terminal_bare_ctx_prints_help_and_ui_says_what_to_use() {
    let sandbox = Sandbox::new();
    sandbox.ctx("").exits(0).says("Usage: ctx");
    sandbox.ctx("ui").exits(2).says("no_terminal");
}
