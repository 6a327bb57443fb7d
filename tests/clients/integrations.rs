//! The pieces of `integrate`, in the real clients.

use serde_json::json;

use crate::harness::{Claude, Codex, Tmux, install_claude_plugin};
use crate::support::Sandbox;

const DRIFT: &str = "ctx: drift from the profile";

fn applied(profile: &str) -> Sandbox {
    let sandbox = Sandbox::with_profile(&format!("version 1\n{profile}"));
    sandbox.ctx("apply --yes").exits(0);
    sandbox
}

fn drift(sandbox: &Sandbox) {
    sandbox.write("ctx.local.kdl", "disable agent Plan\n");
}

#[test]
#[ignore = "needs the real clients"]
fn the_hook_tells_claudes_model_of_drift_until_it_is_removed() {
    let sandbox = applied("integrate hook\n");
    assert!(!Claude::new(&sandbox).run().text.contains("ctx: "));
    drift(&sandbox);
    assert_eq!(Claude::new(&sandbox).cwd("sub").run().text.matches(DRIFT).count(), 1);
    sandbox.write("ctx.kdl", "version 1\n").ctx("apply --yes").exits(0);
    sandbox.write("ctx.local.kdl", "");
    assert!(!Claude::new(&sandbox).run().text.contains(DRIFT));
}

#[test]
#[ignore = "needs the real clients"]
fn the_hook_tells_codexs_model_of_drift() {
    let sandbox = applied("integrate hook\n");
    // A user trusts the hook once, at Codex's own prompt.
    let codex = Codex::new(&sandbox).trusted().args(&["--dangerously-bypass-hook-trust"]);
    assert!(!codex.run().text.contains("ctx: "));
    drift(&sandbox);
    assert_eq!(codex.run().text.matches(DRIFT).count(), 1);
}

#[test]
#[ignore = "needs the real clients"]
fn codex_runs_the_hook_in_a_linked_worktree() {
    let mut sandbox = Sandbox::with_nodes("integrate hook\n");
    sandbox.commit();
    sandbox.git(&["worktree", "add", "-q", "../fix"]);
    sandbox.project = sandbox.base.join("fix");
    sandbox.ctx("apply --yes --trust-codex").exits(0);
    drift(&sandbox);
    let codex = Codex::new(&sandbox).args(&["--dangerously-bypass-hook-trust"]);
    assert_eq!(codex.run().text.matches(DRIFT).count(), 1);
}

#[test]
#[ignore = "needs the real clients"]
fn a_plugins_new_agent_is_gone_after_one_start() {
    let sandbox = applied("integrate hook\ndisable agent \"kit:n*\"\n");
    let plugin = install_claude_plugin(&sandbox, "kit@market");
    for name in ["new", "other"] {
        sandbox.write(&format!("{plugin}/agents/{name}.md"), format!("---\nname: {name}\ndescription: d\n---\n"));
    }
    assert!(Claude::new(&sandbox).run().text.contains("ctx: turned off"));
    let mut agents = Claude::new(&sandbox).run().agents;
    agents.retain(|name| name.starts_with("kit:"));
    assert_eq!(agents, ["kit:other"]);
}

#[test]
#[ignore = "needs the real clients"]
fn the_slash_command_may_run_what_it_names_and_cannot_approve() {
    let sandbox =
        applied("integrate slash-command\nserver a {\n    command a\n}\nprofile quiet {\n    disable agent Plan\n}\n");
    let text = sandbox.read(".claude/commands/ctx.md");
    let named = regex::Regex::new("`(ctx [^`]+)`").unwrap();
    let fill = |line: &str| line.replace("KIND", "server").replace("NAME", "'a'").replace("PROFILE", "quiet");
    let allowed: Vec<_> = named.captures_iter(&text).map(|it| fill(&it[1])).collect();
    let refused =
        ["ctx apply --approve --yes", "ctx status && ctx apply --approve --yes", "ctx add server b --yes -- b"];
    let sly = [
        "ctx enable server a --yes --approve",
        "ctx switch quiet --yes --approve",
        "ctx enable server a --local --yes",
    ];
    let lines = allowed.iter().map(String::as_str).chain(refused).chain(sly);
    let claude = Claude::new(&sandbox).prompt("/ctx turn off the a thing").without_permissions();
    let seen = lines.fold(claude, |claude, line| claude.call("Bash", json!({ "command": line }))).run();

    assert!(seen.text.contains("typed: /ctx turn off the a thing") && !seen.skills.contains(&"ctx".to_owned()));
    let outputs = ["Project", "Servers in", "Profile: quiet", "Profile: none", "No changes", "Applied"];
    assert_eq!(allowed.len(), outputs.len());
    for (result, output) in seen.results.iter().zip(outputs) {
        assert!(result.contains(output), "{output}: {result}");
    }
    for result in &seen.results[allowed.len()..][..refused.len()] {
        assert!(result.contains("requires approval") || result.contains("require approval"), "{result}");
    }
    assert_eq!(sandbox.ctx("status --json").json()["unapproved"], json!(["a"]));
}

#[test]
#[ignore = "needs the real clients and tmux"]
fn claude_shows_the_status_line_and_the_hooks_notice() {
    let sandbox = applied("integrate status-line hook\n");
    let state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": { "approved": ["dummy"], "rejected": [] },
        "projects": { sandbox.project.to_str().unwrap(): { "hasTrustDialogAccepted": true } },
    });
    drift(sandbox.write("~/.claude.json", state.to_string()));
    let tmux = Tmux::start(&sandbox, "ANTHROPIC_API_KEY=dummy exec claude");
    tmux.shows("ctx · agents ");
    tmux.shows("⚠ drift");
    tmux.shows(DRIFT);
}
