//! One profile for all six clients, as each of the five that can be run sees it.

use crate::harness::{Launch, launches, tiny_mcp};
use crate::support::Sandbox;

const AGENT: &str =
    "---\nname: critic\ndescription: Finds faults\ntools: Read, Grep\nmodel: sonnet\ncolor: blue\n---\nLook hard.\n";

fn team() -> Sandbox {
    let sandbox = Sandbox::with_nodes(&format!(
        "clients claude codex gemini opencode copilot cursor
        server db {{
            command {:?}
            env SERVICE_TOKEN \"${{SERVICE_TOKEN}}\"
        }}
        memory \"docs/*.md\"
        agents \"ai/agents/*.md\"
        skills \"ai/skills/*\"
        ",
        tiny_mcp()
    ));
    sandbox.write("docs/style.md", "Indent with tabs.\n").write("docs/tests.md", "Test through the binary.\n");
    sandbox.write("ai/agents/critic.md", AGENT).write("sub/keep", "");
    sandbox.write("ai/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Reads PDFs\n---\nRead it.\n");
    sandbox.ctx("apply --yes --approve --trust").exits(0);
    sandbox.ctx("check --strict --personal").exits(0);
    sandbox
}

/// `through` is how it is started from a subfolder.
fn gets_each_item_once(client: &'static str, through: &str) {
    let sandbox = team();
    for (folder, through) in [(".", client), ("sub", through)] {
        let before = launches(&sandbox).len();
        let seen = Launch::of(client, &sandbox).cwd(folder).through(through).env("SERVICE_TOKEN", "s3cret").run();
        let times = |names: &[String], name: &str| names.iter().filter(|it| *it == name).count();
        let counts = [
            times(&seen.servers, "db"),
            seen.count("Indent with tabs."),
            seen.count("Test through the binary."),
            times(&seen.agents, "critic"),
            times(&seen.skills, "pdf"),
        ];
        assert_eq!(counts, [1; 5], "in {folder}: {:?}", seen.warnings);
        assert_eq!(launches(&sandbox)[before].env["SERVICE_TOKEN"], "s3cret");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn claude_gets_each_item_once() {
    gets_each_item_once("claude", "claude");
}

#[test]
#[ignore = "needs the real clients"]
fn codex_gets_each_item_once() {
    gets_each_item_once("codex", "codex");
}

#[test]
#[ignore = "needs the real clients"]
fn gemini_gets_each_item_once() {
    gets_each_item_once("gemini", "ctx run gemini --");
}

#[test]
#[ignore = "needs the real clients"]
fn opencode_gets_each_item_once() {
    gets_each_item_once("opencode", "opencode");
}

#[test]
#[ignore = "needs the real clients"]
fn copilot_gets_each_item_once() {
    gets_each_item_once("copilot", "copilot");
}
