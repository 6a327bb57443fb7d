//! What each session, worktree and project gets of a `profile` block.

use crate::harness::{Claude, Codex, tiny_mcp};
use crate::support::Sandbox;
use crate::support::upstream::described;

fn server(name: &str) -> String {
    format!("server {name} {{ command {:?}; }}\n", tiny_mcp())
}

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|it| it == name)
}

/// Each block has an item of each kind that is called after it.
fn with_two_modes() -> Sandbox {
    let block = |name: &str, off: &str| {
        let items = format!("skills \"ai/{name}\"\nagents \"ai/{name}.md\"\nmemory \"ai/{name}.txt.md\"\n");
        format!("profile {name} {{\n{}{items}disable agent {off} client=claude\n}}\n", server(name))
    };
    let sandbox = Sandbox::with_nodes(&[server("team"), block("one", "Plan"), block("two", "Explore")].concat());
    for name in ["one", "two"] {
        sandbox.write(&format!("ai/{name}/SKILL.md"), described(name)).write(&format!("ai/{name}.md"), described(name));
        sandbox.write(&format!("ai/{name}.txt.md"), format!("MEMORY-{name}\n"));
    }
    sandbox.ctx("apply --yes --trust-codex").exits(0);
    sandbox
}

#[test]
#[ignore = "needs the real clients"]
fn a_session_of_claude_has_its_own_mode_whichever_is_applied() {
    let sandbox = with_two_modes();
    sandbox
        .write("CLAUDE.local.md", "MEMORY-own\n")
        .write("ctx.local.kdl", server("mine"))
        .write("secret/key", "SESAME");
    sandbox.write(".claude/settings.local.json", r#"{"permissions": {"deny": ["Read(/secret/**)"]}}"#);
    for applied in ["--none", "one"] {
        sandbox.ctx(&format!("switch {applied} --yes")).exits(0);
        let before = sandbox.tree();
        let mut seen = Claude::new(&sandbox).through("ctx run claude --profile two").read("secret/key").run();
        seen.servers.sort();
        assert_eq!(seen.servers, ["mine", "team", "two"], "{applied}");
        assert_eq!(
            ["two", "one", "Plan", "Explore"].map(|it| has(&seen.agents, it)),
            [true, false, true, false],
            "{applied}"
        );
        assert_eq!(["two", "one"].map(|it| has(&seen.skills, it)), [true, false], "{applied}");
        assert_eq!(["two", "one", "own"].map(|it| seen.count(&format!("MEMORY-{it}"))), [1, 0, 1], "{applied}");
        assert!(seen.results[0].contains("denied"), "{applied}: {}", seen.results[0]);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
#[ignore = "needs the real clients"]
fn a_session_of_codex_has_the_servers_and_memory_of_its_mode() {
    let sandbox = with_two_modes();
    sandbox.ctx("switch one --yes").exits(0);
    let mut seen = Codex::new(&sandbox).through("ctx run codex --profile two --").run();
    seen.servers.sort();
    assert_eq!(seen.servers, ["team", "two"]);
    assert_eq!(["two", "one"].map(|it| seen.count(&format!("MEMORY-{it}"))), [1, 0]);
    assert!(!has(&seen.skills, "one"));
}

#[test]
#[ignore = "needs the real clients"]
fn the_gateway_of_a_session_has_its_mode() {
    let lazy = format!(
        "profile one {{ server lazy {{ command {:?}; on-demand; description \"LAZY-ONE\"; }}; }}\n",
        tiny_mcp()
    );
    let sandbox = Sandbox::with_nodes(&lazy);
    sandbox.ctx("apply --yes --trust-codex").exits(0);
    assert!(Claude::new(&sandbox).through("ctx run claude --profile one").run().count("LAZY-ONE") > 0);
    assert!(Codex::new(&sandbox).through("ctx run codex --profile one --").run().count("LAZY-ONE") > 0);
}

#[test]
#[ignore = "needs the real clients"]
fn a_worktrees_mode_stays_out_of_the_main_checkout() {
    let mut sandbox = with_two_modes();
    sandbox.commit();
    sandbox.git(&["worktree", "add", "-q", "../work"]);
    sandbox.ctx("-C ../work switch two --yes").exits(0);
    assert!(has(&Claude::new(&sandbox).run().agents, "Explore"));
    sandbox.project = sandbox.base.join("work");
    assert!(!has(&Claude::new(&sandbox).run().agents, "Explore"));
    assert!(!has(&Claude::new(&sandbox).cwd("ai").through("ctx run claude").run().agents, "Explore"));
}

#[test]
#[ignore = "needs the real clients"]
fn a_project_has_the_server_that_the_global_profile_keeps_off() {
    let sandbox = Sandbox::with_nodes("");
    sandbox
        .write_nodes("~/.config/ctx/ctx.kdl", server("aws") + "disable server aws\n")
        .ctx("apply --global --yes")
        .exits(0);
    assert!(Claude::new(&sandbox).run().servers.is_empty());
    sandbox.ctx("enable server aws --local --yes").exits(0);
    assert_eq!(Claude::new(&sandbox).run().servers, ["aws"]);
    assert_eq!(Codex::new(&sandbox).through("ctx run codex --").run().servers, ["aws"]);
}
