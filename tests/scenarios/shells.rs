//! Completion in a shell, and the manual pages.

use crate::support::Sandbox;

/// What bash offers for `line`, of which it would replace `end`.
#[cfg(unix)]
#[track_caller]
fn tab(sandbox: &Sandbox, line: &str, end: &str) -> String {
    let script = r#"eval "$(ctx completions bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _ctx ctx "$2"
        for word in "${COMPREPLY[@]}"; do [[ $word == -* && $2 != -* ]] || echo "$word"; done"#;
    let run = sandbox.run(sandbox.command("bash").args(["-c", script, "bash", line, end])).exits(0);
    assert_eq!(run.stderr, "");
    run.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_the_names_here() {
    let sandbox = Sandbox::with_nodes("server wiki { command wiki; }\nprofile review { disable server wiki; }\n");
    sandbox.write_nodes("my app/ctx.kdl", "server api { command api; }\n");
    sandbox.write("~/.claude/commands/git/push.md", "Push.\n").write("~/.claude/commands/git/$(id).md", "Who.\n");
    assert_eq!(tab(&sandbox, "ctx vali", "vali"), "validate");
    assert_eq!(tab(&sandbox, "ctx why se", "se"), "server");
    assert_eq!(tab(&sandbox, "ctx why server ", ""), "wiki");
    assert_eq!(tab(&sandbox, "ctx disable --local mcp notes w", "w"), "wiki");
    assert_eq!(tab(&sandbox, "ctx remove server w", "w"), "wiki");
    assert_eq!(tab(&sandbox, "ctx restart w", "w"), "wiki");
    assert_eq!(tab(&sandbox, r"ctx -C my\ app why server a", "a"), "api");
    assert_eq!(tab(&sandbox, "ctx why skill git:", ""), "push");
    assert_eq!(tab(&sandbox, "ctx why skill 'git:p", "git:p"), "git:push");
    assert_eq!(tab(&sandbox, "ctx list --client=co", "co"), "codex copilot");
    assert_eq!(tab(&sandbox, "ctx switch ", ""), "review");
    assert_eq!(tab(&sandbox, "ctx presets le", "le"), "lean");
    sandbox.write("ctx.kdl", "broken {");
    assert_eq!(tab(&sandbox, "ctx why server ", ""), "");
}

#[test]
fn each_shell_gets_a_script_that_calls_back() {
    let sandbox = Sandbox::without_git();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        sandbox.ctx(&format!("completions {shell}")).exits(0).says("CTX_COMPLETE");
    }
    sandbox.ctx("completions csh").exits(2).says("possible values: bash");
}

#[test]
fn man_writes_a_page_for_each_command() {
    let sandbox = Sandbox::without_git();
    sandbox.write("pages/README", "").ctx("-C pages man man1").exits(0);
    assert!(sandbox.read("pages/man1/ctx.1").contains(r"ctx\-apply(1)"));
    assert!(sandbox.read("pages/man1/ctx-apply.1").contains(r"\-\-force"));
    sandbox.ctx("man pages/man1/ctx.1").exits(2).says("cannot write to pages/man1/ctx.1");
}
