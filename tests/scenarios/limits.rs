//! Input that is too large, too deep or no file at all gets a refusal, not a hang or a crash.

use std::fs::File;

use crate::support::{CTX, Run, Sandbox};

const PROFILE: &str =
    "version 1\nserver a { command a; }\nmemory \"m.md\"\nskills \"ai/s\"\nsettings claude \"s.json\"\n";
const INPUTS: [&str; 8] =
    ["ctx.kdl", "ctx.local.kdl", "ctx.lock", ".mcp.json", ".codex/config.toml", "m.md", "ai/s/SKILL.md", "s.json"];

fn project() -> Sandbox {
    let sandbox = Sandbox::with_profile(PROFILE);
    sandbox.write("m.md", "m").write("ai/s/SKILL.md", "---\nname: s\ndescription: d\n---\n").write("s.json", "{}");
    sandbox
}

/// `ctx apply` with 2 GB of memory at most.
fn capped(sandbox: &Sandbox) -> Run {
    if cfg!(target_os = "linux") {
        sandbox.run(sandbox.command("sh").args(["-c", "ulimit -v 2000000; exec timeout 60 ctx apply --yes"]))
    } else {
        sandbox.ctx("apply --yes")
    }
}

#[test]
fn a_huge_file_is_refused_unread() {
    for file in INPUTS {
        let sandbox = project();
        File::create(sandbox.write(file, "").path(file)).unwrap().set_len(3 << 30).unwrap();
        capped(&sandbox).exits(2).says("too_large").says(file);
    }
}

#[test]
fn many_large_files_are_refused_together() {
    let sandbox = project();
    for index in 0..50 {
        File::create(sandbox.path(&format!("ai/s/{index}.bin"))).unwrap().set_len(60 << 20).unwrap();
    }
    capped(&sandbox).exits(2).says("too_large");
}

#[test]
fn a_file_of_countless_small_values_is_refused() {
    for (file, start, end) in [(".mcp.json", "{\"a\":[", "]}"), (".codex/config.toml", "a=[", "]")] {
        let text = format!("{start}{}0{end}", "0,".repeat(ctx::model::limits::JSON_VALUES));
        capped(project().write(file, text)).exits(2).says("too_large").says(file);
    }
}

#[test]
fn deep_nesting_is_refused() {
    for (file, text) in [
        ("ctx.kdl", "a {".repeat(100_000)),
        ("ctx.kdl", "a /-{".repeat(40)),
        ("ctx.kdl", "}".repeat(100_000)),
        ("ctx.kdl", "/*".repeat(100_000)),
        (".mcp.json", "{\"a\":".repeat(100_000)),
        ("s.json", "[".repeat(100_000)),
        (".codex/config.toml", format!("a = {}", "[".repeat(100_000))),
        (".codex/config.toml", format!("[{}a]", "a.".repeat(100_000))),
    ] {
        let run = capped(project().write(file, &text)).exits(2).says(file);
        assert!(run.stderr.len() < 1000 * ctx::model::limits::PROBLEMS, "{}", &text[..20]);
    }
}

#[test]
fn what_multiplies_itself_stays_small() {
    let sandbox = project();
    let aliases: String = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    sandbox.write("ai/s/SKILL.md", format!("---\nname: s\ndescription: d\na0: &a0 x\n{aliases}---\n"));
    sandbox.write("m.md", "@0.md\n".repeat(1000));
    for level in 0..10 {
        sandbox.write(&format!("{level}.md"), format!("@{}.md\n", level + 1).repeat(1000));
    }
    let run = capped(&sandbox);
    assert!(matches!(run.code, Some(0 | 2)), "{run}");
}

#[cfg(unix)]
#[test]
fn a_pipe_in_place_of_a_file_does_not_hang() {
    let found = [
        "CLAUDE.md",
        ".claude/agents/a.md",
        ".gitignore",
        "ai/s/.gitignore",
        "ai/s/pipe",
        "~/.claude.json",
        "~/.codex/config.toml",
    ];
    for file in INPUTS.iter().chain(&found) {
        let sandbox = project();
        std::fs::remove_file(sandbox.write(file, "").path(file)).unwrap();
        sandbox.run(sandbox.command("mkfifo").arg(sandbox.path(file))).exits(0);
        let run = capped(&sandbox);
        assert!(
            run.code == Some(2) && run.stderr.contains(file) || run.code == Some(0) && found.contains(file),
            "{file}\n{run}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let sandbox = project();
    for command in ["plan --diff", "plan --json", "list", "check", "--help", "apply --yes", "undo --yes", "apply --yes"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = sandbox
            .run(sandbox.command(CTX).args(command.split(' ')).stdout(writer.try_clone().unwrap()).stderr(writer));
        assert_ne!(run.code, Some(101), "{command}");
        sandbox.ctx("check").never_says("interrupted");
    }
}
