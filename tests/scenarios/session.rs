//! `ctx statusline` and `ctx hook`, called as a client calls them.

use std::process::Stdio;

use serde_json::json;

use crate::copies::described;
use crate::support::plugins::install_claude_plugin;
use crate::support::{CTX, Run, Sandbox};

const LOCAL: &str = ".claude/settings.local.json";
const SERVERS: &str = "version 1\nclients claude\nserver a {\n    command a\n}\nskills \"ai/*\"\n\
                       profile quiet {\n    disable server a\n}\n";

/// Runs in the home, so that only stdin can lead to the project.
fn call_with(sandbox: &Sandbox, command: &str, input: impl AsRef<[u8]>) -> Run {
    let stdin = std::fs::File::open(sandbox.write("~/stdin", input).path("~/stdin")).unwrap();
    let run = sandbox.run(sandbox.command(CTX).arg(command).current_dir(&sandbox.home).stdin(stdin)).exits(0);
    assert_eq!(run.stderr, "");
    run
}

fn call(sandbox: &Sandbox, command: &str) -> Run {
    call_with(sandbox, command, json!({ "cwd": sandbox.project }).to_string())
}

/// The line, once it is remembered. Nothing is remembered of files that have only just been written.
fn remembered_line(sandbox: &Sandbox) -> String {
    std::thread::sleep(std::time::Duration::from_millis(30));
    let line = call(sandbox, "statusline").stdout;
    assert_eq!(call(sandbox, "statusline").stdout, line);
    line
}

fn notice(sandbox: &Sandbox) -> String {
    let output = call(sandbox, "hook").json();
    let notice = output["systemMessage"].as_str().unwrap();
    assert!(output["hookSpecificOutput"]["additionalContext"].as_str().unwrap().starts_with(notice));
    notice.to_owned()
}

fn applied() -> Sandbox {
    let sandbox = Sandbox::with_profile(SERVERS);
    sandbox.write("ai/one/SKILL.md", described("one")).ctx("apply --yes --approve").exits(0);
    sandbox
}

/// A plugin with one agent, under an applied profile that has `rules`. Returns the plugin's folder too.
fn with_plugin(rules: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::with_profile(&format!("version 1\nclients claude\n{rules}"));
    let plugin = install_claude_plugin(&sandbox, "kit@market");
    sandbox.write(&format!("{plugin}/agents/old.md"), described("old")).ctx("apply --yes").exits(0);
    (sandbox, plugin)
}

#[test]
fn the_status_line_shows_profile_and_counts() {
    let sandbox = applied();
    assert!(remembered_line(&sandbox).starts_with("ctx · servers 1 · "));
    assert!(sandbox.exists("~/.cache/ctx/statusline"));
    sandbox.ctx("switch quiet --yes").exits(0);
    let input = json!({ "cwd": "/", "workspace": { "current_dir": sandbox.path("ai/one") } });
    call_with(&sandbox, "statusline", input.to_string()).says("ctx quiet · servers 0/1 · ").never_says("drift");
}

#[test]
fn the_drift_mark_follows_each_kind_of_change_at_once() {
    let changes = [
        ("ctx.kdl", format!("{SERVERS}disable agent Plan\n")),
        ("ctx.local.kdl", "disable server a\n".to_owned()),
        (".mcp.json", "{}".to_owned()),
        ("ai/one/SKILL.md", described("changed")),
        ("ai/one/notes.md", "New.\n".to_owned()),
        ("ai/two/SKILL.md", described("two")),
        (".claude/skills/one/SKILL.md", described("edited")),
    ];
    let sandbox = applied();
    for (file, text) in changes {
        assert!(!remembered_line(&sandbox).contains("drift"), "{file}");
        sandbox.write(file, text);
        assert!(remembered_line(&sandbox).ends_with("⚠ drift\n"), "{file}");
        sandbox.ctx("apply --yes --force").exits(0);
    }
}

#[test]
fn both_are_silent_outside_a_project_and_survive_any_input() {
    let sandbox = Sandbox::new();
    for command in ["statusline", "hook"] {
        assert_eq!(call(&sandbox, command).stdout, "");
        let deep = "[".repeat(100_000);
        for input in [&b""[..], b"{", b"\xff\0", b"[1]", br#"{"cwd": 3}"#, br#"{"cwd": "/no/such"}"#, deep.as_bytes()] {
            assert_eq!(call_with(&sandbox, command, input).stdout, "");
        }
    }
    assert!(!sandbox.exists("~/.cache"));
}

#[test]
fn an_input_that_never_ends_is_not_waited_for() {
    let sandbox = applied();
    let mut child =
        sandbox.command(CTX).arg("statusline").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert!(child.wait_with_output().unwrap().stdout.starts_with("ctx · ".as_bytes()));
}

#[test]
fn a_broken_profile_is_one_mark_and_one_line() {
    let sandbox = Sandbox::with_profile("version 1\nservr a\ndisabel agent b\n");
    assert_eq!(remembered_line(&sandbox), "ctx ✗ error\n");
    let notice = notice(&sandbox);
    assert!(notice.starts_with("ctx: ctx.kdl:2: ") && !notice.contains('\n'), "{notice}");
    sandbox.write("ctx.kdl", "version 1\n");
    call(&sandbox, "statusline").never_says("error");
}

#[test]
fn neither_fetches_a_preset() {
    let sandbox = Sandbox::new();
    sandbox.write("preset.kdl", "disable agent Plan\n").commit();
    sandbox.write(
        "ctx.kdl",
        format!("version 1\nuse \"file://{}\" path=\"preset.kdl\"\n", ctx::files::slashed(&sandbox.project)),
    );
    call(&sandbox, "statusline").says("✗");
    call(&sandbox, "hook").says("ctx plan");
    sandbox.ctx("plan").exits(0).says("disable agent Plan");
}

#[test]
fn the_hook_names_what_needs_attention_and_its_command() {
    let sandbox = applied();
    assert_eq!(call(&sandbox, "hook").stdout, "");
    sandbox.write("ctx.local.kdl", "server b {\n    command b\n}\ndisable agent \"gone:*\"\n");
    let before = sandbox.tree();
    let notice = notice(&sandbox);
    let lines: Vec<_> = notice.lines().collect();
    assert!(lines[0].starts_with("ctx: drift") && lines[0].ends_with("Run `ctx apply`."), "{notice}");
    assert_eq!(lines[1], "ctx: 1 stale rule (agent gone:*). Run `ctx prune`.");
    assert_eq!(lines[2], "ctx: approval is pending for b. Run `ctx apply --approve`.");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_hook_turns_off_what_a_plugin_update_brings() {
    let (sandbox, plugin) = with_plugin("disable agent \"kit:*\"\n");
    sandbox.write(&format!("{plugin}/agents/new.md"), described("new"));
    let notice = notice(&sandbox);
    assert!(notice.contains("agent kit:new") && !notice.contains("drift"), "{notice}");
    assert_eq!(sandbox.json(LOCAL)["permissions"]["deny"], json!(["Agent(kit:old)", "Agent(kit:new)"]));
    sandbox.ctx("check --personal").exits(0);
    sandbox.ctx("destroy --yes").exits(0);
    assert!(!sandbox.exists(LOCAL));
}

#[test]
fn a_rule_that_matched_nothing_counts_as_applied_too() {
    let (sandbox, plugin) = with_plugin("disable skill \"kit:*\"\n");
    sandbox.write(&format!("{plugin}/skills/new/SKILL.md"), described("new"));
    call(&sandbox, "hook").says("skill kit:new").never_says("drift");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? ctx.kdl\n");
}

#[test]
fn the_hook_applies_no_new_rule_and_turns_nothing_on() {
    let (sandbox, plugin) = with_plugin("disable agent Plan optional=#true\ndisable agent \"kit:n*\"\n");
    sandbox.write("ctx.kdl", "version 1\nclients claude\ndisable agent \"kit:n*\" \"kit:o*\"\n");
    sandbox.write(&format!("{plugin}/agents/new.md"), described("new"));
    call(&sandbox, "hook").says("agent kit:new").says("drift");
    assert_eq!(sandbox.json(LOCAL)["permissions"]["deny"], json!(["Agent(Plan)", "Agent(kit:new)"]));

    let (sandbox, _) = with_plugin("disable agent \"kit:*\"\nenable agent \"kit:old\"\n");
    sandbox.write("ctx.kdl", "version 1\nclients claude\ndisable agent \"kit:*\"\n");
    call(&sandbox, "hook").says("drift");
    assert!(!sandbox.exists(LOCAL));
}

#[test]
fn the_hook_catches_up_for_the_global_profile_in_any_folder() {
    let sandbox = Sandbox::new();
    let plugin = install_claude_plugin(&sandbox, "kit@market");
    sandbox.write("~/.config/ctx/ctx.kdl", "version 1\ndisable agent \"kit:*\"\n").ctx("apply --global --yes").exits(0);
    sandbox.write(&format!("{plugin}/agents/new.md"), described("new"));
    call(&sandbox, "hook").says("agent kit:new");
    assert_eq!(sandbox.json("~/.claude/settings.json")["permissions"]["deny"], json!(["Agent(kit:new)"]));
}

#[test]
fn the_hook_does_not_wait_for_another_run() {
    let (sandbox, plugin) = with_plugin("disable agent \"kit:*\"\n");
    sandbox.write(&format!("{plugin}/agents/new.md"), described("new"));
    let _other = ctx::apply::Session::begin(&sandbox.open()).unwrap();
    call(&sandbox, "hook").says("drift").never_says("turned off");
}
