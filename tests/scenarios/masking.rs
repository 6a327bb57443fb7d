//! No output holds a secret, or anything that steers a terminal.

use crate::support::Sandbox;

const COMMANDS: [&str; 21] = [
    "validate",
    "plan",
    "plan --diff",
    "plan --json",
    "plan --out ../plan.json",
    "check --personal --strict --format github",
    "check --personal --strict",
    "check --format json",
    "check --format github",
    "list",
    "list --json",
    "status",
    "why server a",
    "why server mine",
    "apply ../plan.json",
    "apply --yes --approve",
    "apply --yes --force",
    "undo --yes",
    "disable server a --local --yes",
    "import --yes",
    "destroy --yes",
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

/// The project's files that hold the secret.
fn holders(sandbox: &Sandbox) -> Vec<String> {
    let files = sandbox.tree().into_iter();
    files.filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("hunter2")).map(|(file, _)| file).collect()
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
        for init in ["init", "init --share"] {
            let sandbox = Sandbox::new();
            sandbox.write(".mcp.json", &json).write(".codex/config.toml", &toml).write("~/.claude.json", &json);
            sandbox.ctx(init).never_says("hunter2").never_says("Usage:");
            assert_eq!(holders(&sandbox), [".codex/config.toml", ".mcp.json"]);
        }
    }
}

#[test]
fn a_literal_in_the_local_profile_is_not_shown() {
    let sandbox = Sandbox::with_profile("version 1\n");
    let server = "server a client=claude { command a \"--token\" hunter2; env API_KEY \"two hunter2\"; }";
    let remote = "server b { url \"https://h\"; header Authorization \"Basic hunter2\"; }";
    sandbox.write("ctx.local.kdl", format!("version 1\n{server}\n{remote}\n"));
    for (command, output) in every_output(&sandbox) {
        // Only an approval shows the whole command.
        let shown = usize::from(command.ends_with("--approve"));
        assert_eq!(output.matches("hunter2").count(), shown, "{command}\n{output}");
    }
}

#[test]
fn a_misspelt_reference_is_shown_but_a_password_with_a_dollar_is_not() {
    let validate = |value: &str| {
        let server = format!("server a {{ command a; env API_KEY \"{value}\"; }}");
        Sandbox::with_nodes("").write_nodes("ctx.local.kdl", server).ctx("validate").says("invalid_variable")
    };
    for value in ["${env:API_KEY}", "$API_KEY", "${API_KEY", "Bearer ${ API_KEY }"] {
        validate(value).says(&format!("env API_KEY \"{value}\""));
    }
    validate("pa${hunter2").never_says("hunter2");
    validate("${KEY-hunter2}").never_says("hunter2");
    validate("p-$HUNTER2").never_says("HUNTER2");
}

#[cfg(unix)]
#[test]
fn a_personal_secret_stays_out_of_argument_lists_and_open_files() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::with_nodes("");
    let chmod = |file, mode| std::fs::set_permissions(sandbox.path(file), PermissionsExt::from_mode(mode)).unwrap();
    sandbox.write_nodes(
        "ctx.local.kdl",
        r#"server plain { command a; env API_KEY hunter2; }
        server wrapped { command a; wrap; env API_KEY hunter2; }
        server remote { url "https://h"; header Authorization "Bearer hunter2"; }
        server open { command a; env MODE fast; }
        settings claude "s.json"
        settings codex "s.toml"
        memory "m.md" client=claude"#,
    );
    sandbox.write("s.json", r#"{"env": {"API_KEY": "hunter2"}}"#).write("m.md", "@i.md").write("i.md", "hunter2");
    sandbox.write("s.toml", "shell_environment_policy.set.API_KEY = 'hunter2'");
    ["ctx.local.kdl", "s.json", "s.toml", "i.md"].into_iter().for_each(|file| chmod(file, 0o600));
    sandbox
        .with_clients()
        .ctx("apply --yes")
        .exits(0)
        .says("No effect in Codex: server plain, server wrapped, server remote");

    sandbox.write("~/bin/codex", "#!/bin/sh\necho \"$@\"\n");
    chmod("~/bin/codex", 0o755);
    let mut run = sandbox.command(crate::support::CTX);
    sandbox.run(run.env("PATH", sandbox.path("~/bin")).args(["run", "codex"])).says("fast").never_says("hunter2");

    sandbox.write_nodes("ctx.kdl", "untracked \".codex/config.toml\"").ctx("apply --yes").exits(0);
    assert_eq!(holders(&sandbox).len(), 7);
    for file in holders(&sandbox).iter().map(String::as_str).chain(["~/.claude.json"]) {
        assert_eq!(sandbox.path(file).metadata().unwrap().permissions().mode() & 0o077, 0, "{file}");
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

#[test]
fn errors_leave_out_a_secret_that_follows_a_commented_out_value() {
    let sandbox = Sandbox::with_nodes("server a {\n    command a\n    env API_TOKEN /-old hunter2/new\n}\n");
    let plan = sandbox.ctx("plan --json").exits(2).json();
    assert_eq!(plan["diagnostics"][0]["code"], "needs_quotes");
    assert!(!plan.to_string().contains("hunter2"), "{plan}");
    sandbox.ctx("plan").exits(2).never_says("hunter2");
}
