//! The pins of version 0.1.0 hold a digest of the whole repository.
//!
//! `released_pins.json` has two repositories as input for `git fast-import`, and a project and a cache as that release
//! left them. It is never made again.

use std::fs::File;

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::upstream::described;

fn released() -> Sandbox {
    let (sandbox, stored) =
        (Sandbox::new(), serde_json::from_str::<Value>(include_str!("released_pins.json")).unwrap());
    for (path, text) in stored["files"].as_object().unwrap() {
        sandbox.write(path, text.as_str().unwrap());
        ctx::platform::chmod(&sandbox.path(path), if path.ends_with(".sh") { 0o755 } else { 0o644 }).unwrap();
    }
    for (name, history) in stored["repositories"].as_object().unwrap() {
        let folder = format!("../{name}");
        sandbox.write("../history", history.as_str().unwrap()).git(&["init", "-q", "-b", "main", &folder]);
        let history = File::open(sandbox.path("../history")).unwrap();
        sandbox.run(sandbox.command("git").args(["-C", &folder, "fast-import"]).stdin(history)).exits(0);
    }
    let here = format!("url.file:///{}/.insteadOf", ctx::files::slashed(&sandbox.base).trim_start_matches('/'));
    sandbox.git(&["config", "--global", &here, "https://127.0.0.1/"]);
    sandbox
}

#[test]
fn they_are_no_drift_and_no_update() {
    for sandbox in [&released(), released().empty_cache()] {
        let before = sandbox.tree();
        sandbox.ctx("check").exits(0);
        sandbox.ctx("check --offline").exits(0);
        sandbox.ctx("apply --shared --yes").exits(0).says("No changes");
        sandbox.ctx("update --check").exits(0).says("up to date");
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn its_cache_serves_without_a_network_and_is_verified() {
    let sandbox = released();
    sandbox.write_nodes("ctx.kdl", "skills \"skills/*\" from=\"https://127.0.0.1/skills\" ref=main\n");
    sandbox.ctx("apply --yes --offline").exits(0);
    assert_eq!(sandbox.read(".claude/skills/docx/SKILL.md"), described("docx"));
    assert_eq!(sandbox.read(".claude/skills/pdf/shared/notes.md"), "Notes.\n");
    sandbox.tamper_with(&described("pdf")).ctx("check").exits(2).says("cache_tampered").says("skills/pdf/SKILL.md");
}

#[test]
fn what_is_fetched_for_them_is_verified() {
    let sandbox = released();
    sandbox.empty_cache().ctx("check").exits(0);
    sandbox.tamper_with("Use tabs.\n").ctx("check").exits(2).says("cache_tampered").says("docs/style.md");
}

#[test]
fn a_wrong_digest_is_refused_until_an_update() {
    for sandbox in [&released(), released().empty_cache()] {
        sandbox.write("ctx.lock", sandbox.read("ctx.lock").replace(" 52d776db", " 00000000"));
        sandbox.ctx("check").exits(2).says("pin_mismatch");
        sandbox.ctx("update skills --yes").exits(0);
        sandbox.ctx("check").exits(0);
    }
}

#[test]
fn the_executable_mark_comes_from_the_commit_whatever_the_cache_has() {
    for sandbox in [&released(), released().empty_cache()] {
        sandbox.ctx("check").exits(0);
        for (path, _) in sandbox.cached() {
            ctx::platform::chmod(&path, 0o600).unwrap();
        }
        std::fs::remove_dir_all(sandbox.path(".claude/skills")).unwrap();
        sandbox.write("ctx.kdl", sandbox.read("ctx.kdl") + "server a { command a; }\n").ctx("apply --yes").exits(0);
        assert!(sandbox.read("ctx.lock").contains(
            "in=.agents/skills/pdf in=.claude/skills/pdf 401091cd1c9b12aa SKILL.md a8076d3d28d21e02 run.sh executable"
        ));
    }
}
