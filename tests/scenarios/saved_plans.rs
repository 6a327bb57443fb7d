//! `ctx plan --out` and `ctx apply FILE`.

use crate::support::Sandbox;

const PROFILE: &str = "version 1\nserver db { command db-server; }\nmemory \"style.md\"\n";

fn planned(flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_profile(PROFILE);
    sandbox.write("style.md", "Use tabs.\n");
    sandbox.write(".mcp.json", r#"{"mcpServers": {"mine": {"command": "x", "env": {"KEY": "hunter2pass"}}}}"#);
    sandbox.ctx(&format!("plan --out ctx.plan {flags}")).exits(0).says("server db");
    sandbox
}

#[test]
fn a_saved_plan_applies_once_and_unasked() {
    let sandbox = planned("");
    assert!(!sandbox.exists("ctx.lock") && !sandbox.read("ctx.plan").contains("hunter2pass"));
    sandbox.ctx("apply ctx.plan").exits(0);
    sandbox.ctx("check --personal").exits(0);
    sandbox.ctx("apply ctx.plan").exits(2).says("stale");
}

#[test]
fn it_is_stale_once_an_input_or_an_entry_changes() {
    let changes = [
        ("ctx.kdl", &*format!("{PROFILE}// later\n"), "ctx.kdl has changed"),
        ("ctx.local.kdl", "version 1\n", "ctx.local.kdl has changed"),
        ("style.md", "Use spaces.\n", "memory style.md"),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "other"}}}"#, "server db in .mcp.json"),
    ];
    for (path, text, cause) in changes {
        let sandbox = planned("");
        let before = sandbox.write(path, text).tree();
        sandbox.ctx("apply ctx.plan --force").exits(2).says("stale_plan").says(cause);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_shared_plan_survives_another_checkout_and_unrelated_edits() {
    let (first, second) = (planned("--shared"), Sandbox::new());
    for (path, bytes) in first.tree() {
        second.write(&path, String::from_utf8(bytes).unwrap().replace('\n', "\r\n").replace("mine", "theirs"));
    }
    second.write("ctx.local.kdl", "version 1\ndisable server db\n").ctx("apply ctx.plan").exits(0);
    assert!(second.read(".mcp.json").contains("theirs") && !second.exists(".claude/settings.local.json"));
    second.ctx("check").exits(0);
}

#[test]
fn it_applies_the_commit_that_was_reviewed() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &[("ctx.kdl", "version 1\nserver db { command reviewed; }\n")]);
    sandbox.write("ctx.kdl", format!("version 1\nuse {:?}\n", upstream.url)).ctx("plan --out ctx.plan").exits(0);
    upstream.push(&[("ctx.kdl", "version 1\nserver db { command unseen; }\n")]);
    sandbox.ctx("apply ctx.plan").exits(0);
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["db"]["command"], "reviewed");
}

#[test]
fn a_conflict_in_it_still_needs_force() {
    let sandbox = planned("");
    sandbox.write(".mcp.json", r#"{"mcpServers": {"db": {"command": "other"}}}"#).ctx("plan --out ctx.plan").exits(0);
    sandbox.ctx("apply ctx.plan").exits(1);
    sandbox.ctx("apply ctx.plan --force").exits(0);
}

#[test]
fn other_files_are_neither_applied_nor_overwritten() {
    let sandbox = planned("");
    let before = sandbox.write("edited.plan", sandbox.read("ctx.plan").replace(".mcp.json", "../out.json")).tree();
    sandbox.ctx("apply edited.plan").exits(2).says("stale");
    sandbox.ctx("apply gone.plan").exits(2).says("gone.plan does not exist");
    sandbox.ctx("apply .mcp.json").exits(2).says("is not a plan");
    sandbox.ctx("plan --out ctx.kdl").exits(2).says("is not a saved plan");
    assert_eq!(sandbox.tree(), before);
}
