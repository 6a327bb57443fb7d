//! What version 0.1.0 stored opens whole.
//!
//! `released.json` holds a project and a home as that release left them after `ctx apply --approve` and
//! `ctx switch careful`. It is never made again.

use std::collections::BTreeMap;
use std::fs;

use ctx::state::Folder;

use crate::support::Sandbox;

/// The undo history counts bytes, so the folder that stands for `$BASE` must have a path as long as it had.
const BASE_BYTES: usize = 120;

fn released() -> Sandbox {
    let mut sandbox = Sandbox::without_git();
    let base = sandbox.base.join("x".repeat(BASE_BYTES - sandbox.base.as_os_str().len() - 1));
    let files: BTreeMap<String, String> = serde_json::from_str(include_str!("released.json")).unwrap();
    let files = files.into_iter().map(|(path, text)| (path, text.replace("$BASE", base.to_str().unwrap())));
    let (state, files): (Vec<_>, Vec<_>) = files.partition(|(path, _)| path.starts_with("state/"));
    for (path, text) in files {
        sandbox.write(base.join(path).to_str().unwrap(), text);
    }
    sandbox.home = base.join("home");
    for repository in ["presets", "project"] {
        sandbox.project = base.join(repository);
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.git(&["add", "-A"]);
        let mut commit = sandbox.command("git");
        commit.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "change"]);
        sandbox
            .run(commit.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|it| (it, "2020-01-01T00:00:00Z"))))
            .exits(0);
    }
    // A state folder and its approvals go by the identity of the project's folder, which no copy shares.
    let folder = Folder::of(&sandbox.open()).path;
    let identity = folder.file_name().unwrap().to_str().unwrap().split('-').next().unwrap();
    fs::create_dir_all(&folder).unwrap();
    for (path, mut text) in state {
        if path.ends_with(".json") {
            let mut stored: serde_json::Value = serde_json::from_str(&text).unwrap();
            stored["identity"] = u64::from_str_radix(identity, 16).unwrap().into();
            text = stored.to_string();
        }
        fs::write(folder.join(&path["state/".len()..]), text).unwrap();
    }
    sandbox
}

#[test]
fn it_is_up_to_date_with_its_pin_profile_and_approvals() {
    let sandbox = released();
    let before = sandbox.tree();
    sandbox.ctx("check --personal").exits(0);
    let status = sandbox.ctx("status --json").exits(0).json();
    assert_eq!((&status["profile"], &status["unapproved"]), (&"careful".into(), &serde_json::json!([])));
    sandbox.ctx("apply --yes").exits(0).says("No changes");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn its_lock_gets_the_new_version_only_with_a_change() {
    let sandbox = released();
    sandbox.write("docs/style.md", "Be very brief.\n");
    sandbox.ctx("apply --yes").exits(0);
    assert!(sandbox.read("ctx.lock").contains("\nversion 2\n"));
    assert!(sandbox.read(".claude/rules/ctx/docs/style.md").contains("very"));
    sandbox.ctx("check --personal").exits(0);
}

#[test]
fn what_was_written_by_hand_before_it_stays() {
    let sandbox = released();
    sandbox.write("ctx.kdl", sandbox.read("ctx.kdl").replace("disable agent Plan client=claude\n", ""));
    sandbox.ctx("switch --none --yes").exits(0);
    let denials = &sandbox.json(".claude/settings.local.json")["permissions"]["deny"];
    assert_eq!(*denials, serde_json::json!(["Read(~/.ssh/**)", "Agent(Plan)", "Agent(mine)"]));
}

#[test]
fn its_applies_can_be_undone_or_destroyed() {
    for commands in [&["undo --yes", "undo --yes"][..], &["destroy --yes"]] {
        let sandbox = released();
        commands.iter().for_each(|command| drop(sandbox.ctx(command).exits(0)));
        let outputs: Vec<_> = sandbox.tree().into_keys().filter(|it| it.starts_with('.') || it == "ctx.lock").collect();
        assert_eq!(outputs, [".claude/settings.local.json", ".mcp.json"]);
        assert_eq!(sandbox.json(".mcp.json"), serde_json::json!({"mcpServers": {"db": {"command": "db-mcp"}}}));
        assert_eq!(sandbox.json("~/.claude.json"), serde_json::json!({"numStartups": 3}));
    }
}
