//! No output holds a secret, or anything that steers a terminal.

use crate::support::Sandbox;

const COMMANDS: [&str; 16] = [
    "validate",
    "plan",
    "plan --diff",
    "plan --json",
    "plan --out ../plan.json",
    "check --personal --strict",
    "check --format json",
    "check --format github",
    "list",
    "list --json",
    "status",
    "why server a",
    "apply --yes",
    "apply --yes --force",
    "undo --yes",
    "disable server a --local --yes",
];

fn every_output(sandbox: &Sandbox) -> impl Iterator<Item = (&'static str, String)> {
    COMMANDS.into_iter().map(|command| {
        let run = sandbox.run(sandbox.command(crate::support::CTX).env("TOKEN", "hunter2").args(command.split(' ')));
        assert!(matches!(run.code, Some(0..=2)) && !run.stderr.contains("Usage:"), "{command}\n{run}");
        let kept = ["../plan.json", "ctx.lock", "ctx.kdl"]
            .map(|file| std::fs::read_to_string(sandbox.path(file)).unwrap_or_default());
        (command, format!("{run}\n{}", kept.concat()))
    })
}

#[test]
fn secrets_in_client_files_stay_there() {
    let server =
        r#"{"command": "x", "args": ["--token", "hunter2", "db://u:hunter2@h"], "env": {"API_KEY": "hunter2"}}"#;
    let json = format!("{{\"mcpServers\": {{\n\"a\": {server},\n\"mine\": {server}\n}}}}\n");
    let toml =
        "[mcp_servers.a]\nurl = \"https://h/?api_key=hunter2\"\nhttp_headers = { Authorization = \"hunter2\" }\n";
    let broken = (json.replace("\"}},", "\"},},"), toml.replace("\" }", "\" oops }"));
    for (json, toml) in [(json, toml.to_owned()), broken] {
        let sandbox = Sandbox::with_profile(
            "version 1\nserver a { command a; env TOKEN \"${TOKEN}\"; }\nserver b { command b; }\n",
        );
        sandbox.write(".mcp.json", &json).write(".codex/config.toml", &toml).write("~/.claude.json", &json);
        sandbox.write("ctx.local.kdl", "version 1\nserver own client=claude { command own; }\n");
        for (command, output) in every_output(&sandbox) {
            assert!(!output.contains("hunter2"), "{command}\n{output}");
        }
    }
}

#[test]
fn a_literal_in_the_local_profile_is_not_shown() {
    let sandbox = Sandbox::with_profile("version 1\n");
    let server = "server a client=claude { command a \"--token\" hunter2; env API_KEY \"hunter2\"; }";
    sandbox.write("ctx.local.kdl", format!("version 1\n{server}\n"));
    for (command, output) in every_output(&sandbox) {
        assert!(!output.contains("hunter2"), "{command}\n{output}");
    }
}

#[test]
fn a_token_in_the_profile_is_refused_and_not_repeated() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let sandbox = Sandbox::with_profile(&format!("version 1\nserver a {{ command a \"{token}\"; }}\n"));
    for command in ["validate", "plan --json", "check --format github", "apply --yes"] {
        sandbox.ctx(command).exits(2).says("ctx.kdl").never_says(&token);
    }
}

#[test]
fn a_repository_cannot_steer_the_terminal_or_the_log() {
    let sandbox = Sandbox::with_profile(
        "version 1\nserver a { command \"a\\u{1b}[2J\\u{202e}\\n::error::forged\"; }\nmemory \"m.md\"\n\
         disable agent \"x\\u{9b}\\n::error::forged\"\n",
    );
    let hostile = "\\u001b]0;title\\u0007\\u202e\\u009b\\n::error::forged";
    sandbox.write(".mcp.json", format!("{{\"mcpServers\": {{\"{hostile}\": {{\"command\": \"{hostile}\"}}}}}}"));
    sandbox.write(".claude/agents/b.md", format!("---\nname: \"b{hostile}\"\ndescription: \"{hostile}\"\n---\n"));
    sandbox.write("m.md", "\u{1b}[2J\u{202e}\"\"\"\n'''\n[mcp_servers.forged]\n::error::forged\n");
    for command in COMMANDS {
        let output = sandbox.ctx(command).to_string();
        assert!(
            ctx::report::terminal::plain(&output) == output && !output.contains("panicked"),
            "{command}\n{output:?}"
        );
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::error::forged")), "{command}\n{output}");
    }
    sandbox.write("ctx.kdl", "version 1\nmemory \"m.md\"\n").ctx("apply --yes --force").exits(0);
    let config: toml::Table = sandbox.read(".codex/config.toml").parse().unwrap();
    assert_eq!(Vec::from_iter(config.keys()), ["developer_instructions"]);
}
