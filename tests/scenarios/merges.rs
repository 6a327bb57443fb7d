//! Branches, merges and pulls.

use crate::support::Sandbox;
use crate::support::upstream::described;

/// Applies and commits each change on a branch of its own, and merges them with conflicts left in the files.
fn merge(sandbox: &Sandbox, style: &str, ours: impl Fn(), theirs: impl Fn()) {
    sandbox.ctx("apply --yes").exits(0);
    sandbox.commit();
    sandbox.git(&["switch", "-qc", "theirs"]);
    theirs();
    sandbox.commit();
    sandbox.git(&["switch", "-q", "main"]);
    ours();
    sandbox.commit();
    let settings =
        ["-c", &format!("merge.conflictStyle={style}"), "-c", "user.name=t", "-c", "user.email=t@example.com"];
    sandbox.run(sandbox.command("git").args(settings).args(["merge", "theirs"])).exits(1);
}

fn edit(sandbox: &Sandbox, path: &str, from: &str, to: &str) {
    assert!(sandbox.read(path).contains(from), "{}", sandbox.read(path));
    sandbox.write(path, sandbox.read(path).replacen(from, to, 1));
}

/// A project with a server of its own making, in which a branch can add a server and a rule.
fn lived_in() -> (Sandbox, impl Fn(&Sandbox, &str)) {
    let sandbox = Sandbox::with_nodes("server a { command a; }\n");
    sandbox.write(".mcp.json", "{\n  \"mcpServers\": {\n    \"own\": { \"command\": \"own\" }\n  }\n}\n");
    sandbox.write(".codex/config.toml", "# Ours.\nmodel = \"m\"\n");
    (sandbox, |sandbox: &Sandbox, name: &str| {
        sandbox.ctx(&format!("add server {name} --yes -- {name}")).exits(0);
        sandbox.ctx(&format!("disable agent {name}-agent --yes")).exits(0);
    })
}

const BOTH: &str =
    "server a { command a; }\nserver b { command b; }\nserver c { command c; }\ndisable agent b-agent c-agent\n";

#[test]
fn apply_heals_the_outputs_of_two_branches() {
    for style in ["merge", "diff3", "zdiff3"] {
        let (sandbox, add) = lived_in();
        merge(&sandbox, style, || add(&sandbox, "b"), || add(&sandbox, "c"));
        let outputs = [".mcp.json", ".codex/config.toml", ".claude/settings.json", "ctx.lock"];
        assert!(outputs.iter().all(|file| sandbox.read(file).contains("<<<<<<<")));
        let conflicted = sandbox.write_nodes("ctx.kdl", BOTH).tree();
        sandbox.ctx("check").exits(1).says("heal the merge conflict").says("run `ctx apply`,");
        sandbox.ctx("apply --yes").exits(0).never_says("warning");
        let servers = sandbox.json(".mcp.json")["mcpServers"].clone();
        assert_eq!(Vec::from_iter(servers.as_object().unwrap().keys()), ["own", "a", "b", "c"]);
        assert!(sandbox.read(".codex/config.toml").starts_with("# Ours.\nmodel = \"m\"\n"));
        assert_eq!(sandbox.json(".claude/settings.json")["permissions"]["deny"].as_array().unwrap().len(), 2);
        sandbox.ctx("check --personal").exits(0);
        sandbox.ctx("undo --yes").exits(0);
        assert!(outputs.iter().all(|file| sandbox.tree()[*file] == conflicted[*file]));
    }
}

#[test]
fn a_conflict_in_anything_else_is_left_to_a_person() {
    for (file, from, to) in [
        (".mcp.json", "\"command\": \"c\"", "\"command\": \"edited\""),
        (".mcp.json", "\"c\": {", "\"by-hand\": { \"command\": \"x\" },\n    \"c\": {"),
        (".codex/config.toml", "command = \"c\"", "command = \"c\"\nenabled_tools = [\"x\"]"),
    ] {
        let (sandbox, add) = lived_in();
        let theirs = || {
            add(&sandbox, "c");
            edit(&sandbox, file, from, to);
        };
        merge(&sandbox, "merge", || add(&sandbox, "b"), theirs);
        let before = sandbox.write_nodes("ctx.kdl", BOTH).tree();
        sandbox
            .ctx("apply --yes")
            .exits(2)
            .says(&format!("{file} has a merge conflict in more than ctx's own entries"));
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_comment_on_one_side_survives() {
    let (sandbox, add) = lived_in();
    let theirs = || {
        add(&sandbox, "c");
        edit(&sandbox, ".codex/config.toml", "command = \"c\"", "command = \"c\" # Why.");
    };
    merge(&sandbox, "merge", || add(&sandbox, "b"), theirs);
    sandbox.write_nodes("ctx.kdl", BOTH).ctx("apply --yes").exits(0);
    assert!(sandbox.read(".codex/config.toml").contains("# Why."));
}

#[test]
fn copies_follow_their_resolved_source() {
    let sandbox = Sandbox::with_nodes("skills \"ai/s\"\nagents \"ai/a.md\"\nmemory \"ai/m.md\"\n");
    let write = |first: &str, last: &str| {
        let body = format!("{first}\n\n1\n2\n3\n4\n5\n\n{last}\n");
        sandbox
            .write("ai/s/SKILL.md", described("s") + &body)
            .write("ai/a.md", described("a") + &body)
            .write("ai/m.md", &body);
        sandbox.ctx("apply --yes").exits(0).never_says("!");
    };
    write("First.", "Last.");
    merge(&sandbox, "merge", || write("Ours.", "Merged."), || write("Theirs.", "Last."));
    assert!(sandbox.read(".agents/skills/s/SKILL.md").contains("<<<<<<<"));
    write("Both.", "Merged.");
    assert!(sandbox.tree().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("<<<<<<<")));
    sandbox.ctx("check").exits(0);
}

#[test]
fn check_says_when_a_pull_has_left_the_personal_files_behind() {
    let sandbox = Sandbox::with_nodes("disable agent Explore\n");
    sandbox.ctx("apply --yes").exits(0);
    sandbox.commit();
    sandbox.ctx("check").exits(0).says("Up to date.");
    sandbox.git(&["clone", "-q", ".", "../mate"]);
    sandbox.ctx("-C ../mate check").exits(0).says("Up to date.");
    sandbox.ctx("-C ../mate enable agent Explore --yes").exits(0);
    sandbox.git(&["-C", "../mate", "commit", "-qam", "Lift it"]);
    sandbox.git(&["pull", "-q", "../mate", "main"]);
    let behind = sandbox.ctx("check --strict").exits(0).never_says("Up to date");
    behind.says("your personal files are behind: .claude/settings.local.json").says("run `ctx apply`");
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("check").exits(0).says("Up to date.");
}

#[test]
fn the_command_that_check_advises_works() {
    let sandbox = Sandbox::with_nodes("server a { command a; }\n");
    sandbox.ctx("apply --yes").exits(0);
    let follow = |advice: &str| {
        sandbox
            .ctx("check")
            .exits(1)
            .says("generates the coding agents' configuration")
            .says(&format!("run `ctx {advice}`, and commit"));
        sandbox.ctx(&format!("{advice} --yes")).exits(0);
        sandbox.ctx("check").exits(0);
    };
    edit(&sandbox, ".mcp.json", "\"command\": \"a\"", "\"command\": \"b\"");
    follow("apply --force");
    sandbox.write_nodes("ctx.kdl", "server a { command c; }\n").write("ctx.local.kdl", "sever x\n");
    follow("apply --shared");
}

#[test]
fn a_source_in_conflict_reaches_no_client() {
    let conflict = "<<<<<<< HEAD\nOurs.\n=======\nTheirs.\n>>>>>>> other\n";
    let sandbox = Sandbox::with_nodes("memory \"docs/a.md\"\n");
    sandbox.write("docs/a.md", conflict).ctx("apply --yes").exits(2).says("docs/a.md holds git's conflict markers");
    sandbox.write("docs/a.md", format!("An example:\n\n```\n{conflict}```\n")).ctx("apply --yes").exits(0);
}
