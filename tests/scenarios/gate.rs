//! `ctx check` in CI: `--strict` and the formats.

use serde_json::json;

use crate::support::{CTX, Sandbox};

const PROFILE: &str = "version 1\nserver db { command db-server; }\nagents \"ai/*.md\"\n";
const AGENT: &str = "---\nname: critic\ndescription: Finds faults\n---\nRead the diff.\nBe brief.\n";

fn applied(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{folder}/ctx.kdl"), PROFILE).write(&format!("{folder}/ai/critic.md"), AGENT);
    sandbox.ctx(&format!("-C {folder} apply --shared --yes")).exits(0);
    sandbox
}

/// Replaces `old`, and gives its line.
fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) -> usize {
    let text = sandbox.read(path);
    sandbox.write(path, text.replace(old, new));
    text.lines().position(|line| line.contains(old)).unwrap() + 1
}

#[test]
fn a_failure_names_the_source_to_edit() {
    let sandbox = applied(".");
    edit(&sandbox, ".claude/agents/critic.md", "Be brief.", "Be long.");
    edit(&sandbox, ".mcp.json", "db-server", "other");
    sandbox.ctx("check").exits(1).says("make the edit in ai/critic.md").says("make the edit in ctx.kdl:2");
}

#[test]
fn strict_fails_on_items_that_the_profile_does_not_name() {
    let sandbox = applied(".");
    sandbox.ctx("check --strict").exits(0);
    let line = edit(&sandbox, ".mcp.json", "\"db\":", "\"mine\": {\"command\": \"x\"}, \"db\":");
    sandbox.write(".claude/agents/b.md", AGENT.replace("critic", "helper"));
    sandbox.write(".agents/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Reads PDFs\n---\n");
    sandbox.write("CLAUDE.md", "Use tabs.").write("~/.claude/agents/c.md", AGENT.replace("critic", "own"));
    sandbox.ctx("check").exits(0);
    let run = sandbox.ctx("check --strict").exits(1).says(&format!(".mcp.json:{line}"));
    run.says("server `mine`").says("agent `helper`").says("skill `pdf`").never_says("`own`").never_says("`db`");

    sandbox.write("ctx.kdl", format!("{PROFILE}enable server mine\nenable agent \"help*\"\nenable skill pdf\n"));
    sandbox.ctx("check --strict").exits(0);
}

#[test]
fn strict_knows_the_files_of_clients_that_the_profile_does_not_name() {
    let sandbox = applied(".");
    let server = |key: &str, name: &str| format!(r#"{{"{key}": {{"{name}": {{"command": "x"}}}}}}"#);
    sandbox
        .write(".cursor/mcp.json", server("mcpServers", "a"))
        .write(".gemini/settings.json", server("mcpServers", "db"));
    sandbox
        .write(".vscode/mcp.json", server("servers", "c"))
        .write(".github/agents/d.md", AGENT.replace("critic", "d"));
    sandbox.write("opencode.json", r#"{"mcp": {"e": {"type": "local", "command": ["x"]}}}"#);
    sandbox.write(".agents/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Reads PDFs\n---\n");
    sandbox.write("ctx.kdl", format!("{PROFILE}disable server a\n")).ctx("apply --shared --yes").exits(0);
    sandbox.ctx("check").exits(0).never_says("warning");
    let report = sandbox.ctx("check --strict --json").exits(1).json();
    let mut files: Vec<_> =
        report["diagnostics"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap()).collect();
    files.sort_unstable();
    let wanted = ".agents/skills/pdf/SKILL.md .cursor/mcp.json .gemini/settings.json .github/agents/d.md .vscode/mcp.json opencode.json";
    assert_eq!(files.join(" "), wanted);

    sandbox.write(".gemini/settings.json", server("mcpServers", "db").replace("\"x\"", "\"db-server\""));
    sandbox.write("ctx.kdl", format!("{PROFILE}enable server a c e\nenable agent d\nenable skill pdf\n"));
    sandbox.ctx("apply --shared --yes").exits(0);
    sandbox.ctx("check --strict").exits(0);
    sandbox.write(".cursor/mcp.json", "{").ctx("check").exits(0).never_says(".cursor");
    sandbox.ctx("check --strict").exits(1).says(".cursor/mcp.json");
}

#[test]
fn strict_fails_on_warnings() {
    let sandbox = Sandbox::with_profile("version 1\nserver db { command \"./db\"; }\n");
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("check").exits(0).says("relative_program");
    sandbox.ctx("check --strict").exits(1).says("relative_program").never_says("Up to date");
}

#[test]
fn json_is_printed_whatever_the_verdict() {
    let sandbox = applied(".");
    let clean = json!({ "version": 1, "ok": true, "projects": 1, "changes": [], "diagnostics": [] });
    assert_eq!(sandbox.ctx("check --format json").exits(0).json(), clean);

    edit(&sandbox, "ctx.kdl", "db-server", "other");
    let drift = sandbox.ctx("check --format json").exits(1).json();
    let change = &drift["changes"][0];
    assert_eq!(json!([drift["ok"], change["action"], change["file"]]), json!([false, "update", ".mcp.json"]));

    edit(&sandbox, "ctx.kdl", "agents", "agnets");
    let broken = sandbox.ctx("check --format json").exits(2).json();
    assert_eq!(json!([broken["ok"], broken["diagnostics"][0]["line"]]), json!([false, 3]));
}

#[test]
fn annotations_point_at_lines_from_the_repositorys_root() {
    let sandbox = applied("app");
    let line = edit(&sandbox, "app/.claude/agents/critic.md", "Be brief.", "Be long.");
    edit(&sandbox, "app/.mcp.json", "db-server", "other");
    sandbox.write("app/ctx.kdl", format!("{PROFILE}server web {{ url \"https://example.com\"; }}\n"));
    sandbox.write("~/summary.md", "Earlier\n");
    let mut check = sandbox.command(CTX);
    check.args(["-C", "app", "check", "--format", "github"]).env("GITHUB_STEP_SUMMARY", sandbox.path("~/summary.md"));
    let run = sandbox.run(&mut check).exits(1);
    assert!(run.stdout.lines().all(|line| line.starts_with("::error file=app/")), "{run}");
    let run = run.says(&format!("file=app/.claude/agents/critic.md,line={line},")).says("file=app/.mcp.json,line=3,");
    run.says("file=app/ctx.kdl,line=4,title=ctx drift::.mcp.json lacks server web");
    let summary = sandbox.read("~/summary.md");
    assert!(summary.starts_with("Earlier\n### ctx check failed") && summary.contains("| app/ctx.kdl:4 |"), "{summary}");

    edit(&sandbox, "app/ctx.kdl", "agents", "agnets");
    sandbox.run(&mut check).exits(2).says("::error file=app/ctx.kdl,line=3,");
}

#[test]
fn drift_that_a_preset_asks_for_is_annotated_in_the_repository() {
    let sandbox = Sandbox::with_profile("version 1\n\nuse \"builtin:sentry\"\n");
    sandbox.ctx("check --format github").exits(1).says("::error file=ctx.kdl,line=3,").never_says("file=builtin");
}

#[test]
fn a_name_stays_text_in_annotations_and_in_the_summary() {
    let sandbox = Sandbox::with_profile("version 1\n");
    sandbox.write(".mcp.json", r#"{"mcpServers": {"50%\n::warning::a|<b>": {"command": "x"}}}"#);
    let run = sandbox.ctx("check --strict --format github").exits(1).says("50%25%0A::warning::").says(r"a\|\<b\>");
    assert_eq!(run.stdout.lines().filter(|line| line.starts_with("::")).count(), 1);
}

#[cfg(unix)]
#[test]
fn the_actions_last_step_runs_the_check() {
    let action: serde_json::Value = serde_saphyr::from_str(include_str!("../../action.yml")).unwrap();
    let script = action["runs"]["steps"].as_array().unwrap().last().unwrap()["run"].as_str().unwrap();
    let sandbox = applied("app");
    sandbox.link("~/ctx/bin/ctx", CTX).write("app/.claude/agents/b.md", AGENT.replace("critic", "helper"));
    let step = |strict, policy| {
        let inputs = [("CTX_FOLDER", "."), ("CTX_ALL", "true"), ("CTX_STRICT", strict), ("CTX_POLICY", policy)];
        sandbox.run(sandbox.command("bash").args(["-ec", script]).envs(inputs).env("RUNNER_TEMP", &sandbox.home))
    };
    step("false", "").exits(0);
    sandbox.write("../the policy.kdl", "policy { servers; }\n");
    step("false", "../the policy.kdl").exits(1).says("::error file=app/ctx.kdl,line=2,title=ctx policy_server::");
    step("true", "").exits(1).says("::error file=app/.claude/agents/b.md,");
}
