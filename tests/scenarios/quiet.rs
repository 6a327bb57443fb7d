//! What is said once, what is never said, and advice that works.

use crate::support::Sandbox;
use crate::support::upstream::described;

const NOTE: &str = "Only under `ctx run codex`: server mine\n";

#[test]
fn a_note_appears_when_it_becomes_true_and_in_status() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.with_clients().write("ctx.local.kdl", "server mine { command mine; timeout startup=5; }\n");
    for command in ["plan", "apply --yes"] {
        sandbox.ctx(command).exits(0).says(NOTE).says("Not approved yet: mine").says("no start-up timeout");
    }
    for command in ["plan", "apply --yes"] {
        assert_eq!(sandbox.ctx(command).to_string(), "No changes: the clients' files match the profile.\n[exit 0]");
    }
    let second = sandbox.ctx("add server other --local --yes -- other").exits(0).never_says("server mine\n");
    second.says("Only under `ctx run codex`: server other\n").says("Not approved yet: other.");
    sandbox.ctx("status").exits(0).says("`ctx run codex`: server mine, server other").says("no start-up timeout");
    sandbox.ctx("list --client codex").exits(0).says("[only under `ctx run codex`]");
}

#[cfg(unix)]
#[test]
fn no_note_is_about_a_client_that_is_not_installed() {
    let sandbox = Sandbox::without_git();
    sandbox.write_nodes("ctx.kdl", "").write("ctx.local.kdl", "server mine { command mine; }\n");
    let run = |line: &str| {
        sandbox.run(sandbox.command(crate::support::CTX).env("PATH", "/nowhere").args(line.split(' '))).exits(0)
    };
    run("apply --yes").never_says("codex");
    run("status").never_says("ctx run");
    assert_eq!(run("status --json").json()["shortfalls"][0]["enforcement"], "launcher");
    sandbox.with_clients();
    run("plan").says(NOTE);
}

#[test]
fn an_edit_of_somebody_elses_item_is_not_sent_to_import() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("kit", &[("a.md", &described("a"))]);
    sandbox.ctx(&format!("add agent {} --yes", upstream.url)).exits(0);
    sandbox
        .write(".claude/agents/a.md", "Mine.\n")
        .ctx("apply --yes")
        .exits(1)
        .says("--force")
        .never_says("ctx import");
}

#[test]
fn a_relative_script_gets_the_warning_of_a_relative_program() {
    let sandbox = Sandbox::new();
    sandbox.write("server.py", "");
    for (command, warns) in [
        ("node \"tools/mcp.js\"", true),
        ("uv run server.py", true),
        ("deno run \"./main.ts\"", true),
        ("uv \"--directory\" \"/opt/x\" run main.py", false),
        ("npx \"-y\" \"@scope/thing.js\"", false),
        ("node \"tools/mcp.js\"; wrap", false),
    ] {
        let run =
            sandbox.write_nodes("ctx.kdl", format!("server a {{ command {command}; }}\n")).ctx("validate").exits(0);
        assert_eq!(run.stderr.contains("relative_program"), warns, "{command}");
    }
}
