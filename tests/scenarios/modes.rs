//! `profile` blocks across files, projects and worktrees.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::upstream::described;

fn listed(sandbox: &Sandbox, place: &str, name: &str) -> Value {
    let list = sandbox.ctx(&format!("-C {place} list --client claude --json")).exits(0).json();
    list["items"].as_array().unwrap().iter().find(|it| it["name"] == name).cloned().unwrap_or_default()
}

fn is_on(sandbox: &Sandbox, place: &str, name: &str) -> bool {
    listed(sandbox, place, name)["enabled"] == true
}

#[test]
fn the_order_is_shared_rules_shared_blocks_local_rules_local_blocks() {
    let sandbox =
        Sandbox::with_nodes("disable agent Plan\nprofile cloud {\nenable agent Plan\nenable agent Explore\n}\n");
    sandbox.write("~/.claude/skills/aws/SKILL.md", described("aws"));
    sandbox.write("ctx.local.kdl", "profile cloud { enable skill aws; }\ndisable skill aws\ndisable agent Explore\n");
    sandbox.ctx("apply --yes").exits(0);
    let states = || ["Plan", "Explore", "aws"].map(|name| is_on(&sandbox, ".", name));
    assert_eq!(states(), [false, false, false]);
    sandbox.ctx("switch cloud --yes").exits(0);
    assert_eq!(states(), [true, false, true]);
    sandbox.ctx("disable skill aws --local --yes").exits(0).says("ctx.local.kdl:1 comes later and still decides aws");
}

#[test]
fn a_block_of_the_global_profile_can_be_chosen_in_any_project() {
    let sandbox = Sandbox::new();
    let block = "profile focus {\ndisable agent Explore\nskills \"kit/notes\"\nserver mine { command mine; }\n}\n";
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", block).write("~/.config/ctx/kit/notes/SKILL.md", described("notes"));
    for profile in [None, Some("server team { command team; }\n")] {
        if let Some(nodes) = profile {
            sandbox.write_nodes("ctx.kdl", nodes).ctx("apply --yes").exits(0);
            sandbox.commit();
        }
        let before = sandbox.tree();
        sandbox.ctx("switch").exits(0).says("focus");
        sandbox.ctx("switch focus --yes").exits(0);
        assert_eq!(["Explore", "notes", "mine"].map(|name| is_on(&sandbox, ".", name)), [false, true, true]);
        assert_eq!(sandbox.git(&["status", "--short"]), "");
        assert!(!sandbox.exists("~/.claude/settings.json"));
        sandbox.ctx("switch --none --yes").exits(0);
        assert_eq!(sandbox.tree(), before);
    }
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "sever x\n").ctx("plan").exits(0);
}

#[test]
fn a_project_turns_on_a_server_that_the_global_profile_keeps_off() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "server aws { command aws-mcp; }\ndisable server aws\n");
    sandbox.ctx("apply --global --yes").exits(0);
    sandbox.git(&["init", "-q", "../other"]);
    sandbox.ctx("enable server aws --local --yes").exits(0).never_says("waits");
    assert!(is_on(&sandbox, ".", "aws") && !is_on(&sandbox, "../other", "aws"));
    sandbox.ctx("check --global").exits(0);
    sandbox.ctx("disable server aws --local --yes").exits(0);
    assert!(!is_on(&sandbox, ".", "aws"));
}

#[test]
fn a_denial_by_the_global_profile_names_the_way_around_it() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.write("~/.claude.json", r#"{"mcpServers":{"aws":{"command":"aws-mcp"}}}"#);
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "disable server aws\n").ctx("apply --global --yes").exits(0);
    sandbox.ctx("enable server aws --local --yes").exits(0).says("define the item in the global profile");
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "server aws { command aws-mcp; }\n");
    sandbox.ctx("apply --global --yes").exits(0);
    sandbox.ctx("disable server aws --global --yes").exits(0);
    sandbox.ctx("apply --yes").exits(0).never_says("No effect");
    assert!(is_on(&sandbox, ".", "aws"));
}

fn with_worktree() -> Sandbox {
    let sandbox = Sandbox::with_nodes("profile one { disable agent Plan; }\nprofile two { disable agent Explore; }\n");
    sandbox
        .write("~/.claude/settings.json", "{}")
        .write(".gitignore", "mine/\n")
        .write("mine/notes/SKILL.md", described("notes"));
    sandbox.write("ctx.local.kdl", "// Mine.\nskills \"mine/*\"\n").ctx("apply --yes").exits(0);
    sandbox.commit();
    sandbox.git(&["worktree", "add", "-q", "../work"]);
    sandbox.ctx("-C ../work apply --yes").exits(0);
    sandbox
}

#[test]
fn a_worktree_starts_with_the_personal_profile_of_its_main_checkout() {
    let sandbox = with_worktree();
    assert!(sandbox.exists("../work/.claude/skills/notes/SKILL.md") && !sandbox.exists("../work/ctx.local.kdl"));
    sandbox.ctx("-C ../work prune").exits(0).says("No personal rule is stale");
    // What is asked for here must outlast the main checkout's file.
    sandbox.ctx("-C ../work enable skill notes --local --yes").exits(0);
    assert_eq!(sandbox.read("../work/ctx.local.kdl"), sandbox.read("ctx.local.kdl"));
    sandbox.ctx("-C ../work disable skill notes --local --yes").exits(0);
    assert_eq!(sandbox.read("../work/ctx.local.kdl"), "// Mine.\nskills \"mine/*\"\n\ndisable skill notes\n");
    assert_eq!(sandbox.read("ctx.local.kdl"), "// Mine.\nskills \"mine/*\"\n");
    assert_eq!(sandbox.git(&["-C", "../work", "status", "--short"]), "");
}

#[test]
fn a_worktrees_mode_stays_in_it_and_what_is_forced_on_it_is_named() {
    let sandbox = with_worktree();
    sandbox.ctx("-C ../work switch two --yes").exits(0);
    assert_eq!(
        sandbox.json("../work/.claude/settings.local.json"),
        json!({ "permissions": { "deny": ["Agent(Explore)"] } })
    );
    assert!(is_on(&sandbox, ".", "Explore") && !is_on(&sandbox, "../work", "Explore"));
    assert_eq!(sandbox.git(&["-C", "../work", "status", "--short"]), "");

    sandbox.ctx("switch one --yes").exits(0);
    sandbox.ctx("status").exits(0).never_says("checkout");
    sandbox.ctx("-C ../work status").exits(0).says("agent Plan\n  the checkout $SANDBOX/project turns it off");
    assert!(!is_on(&sandbox, "../work", "Plan"));
    sandbox.ctx("-C ../work switch --none --yes").exits(0);
    assert!(!sandbox.exists("../work/.claude/settings.local.json"));
}

#[test]
fn a_personal_namesake_of_a_committed_item_says_that_it_has_no_effect() {
    let sandbox = Sandbox::with_nodes("agents \"ai/critic.md\"\n");
    sandbox.write("ai/critic.md", described("critic")).write("mine/critic.md", described("critic") + "Mine.\n");
    sandbox.write("ctx.local.kdl", "agents \"mine/critic.md\"\n").ctx("apply --yes").exits(0);
    assert!(!sandbox.read(".claude/agents/critic.md").contains("Mine."));
    assert!(listed(&sandbox, ".", "critic")["remedy"].as_str().unwrap().contains("`as=`"));
}

#[test]
fn validate_finds_the_one_faulty_block_among_many() {
    let block = |n: usize| {
        format!(
            "server s{n} {{ command s; }}\nprofile p{n} {{\ndisable server \"*\"\nenable server s{n}\nserver b{n} {{ command b; }}\n}}\n"
        )
    };
    let many: String = (0..40).map(block).collect();
    let sandbox = Sandbox::with_nodes(&many);
    sandbox.ctx("validate").exits(0).never_says("warning");
    for (fault, cause) in [
        ("server b7 extend=#true { env A b; }", "no earlier server `b7`"),
        ("server twin { command x; name s3; }", "both called `s3`"),
        ("disable agent Exlpore", "did you mean `Explore`"),
    ] {
        sandbox.write_nodes("ctx.kdl", format!("profile odd {{ {fault}; }}\n{many}")).ctx("validate").says(cause);
    }
}

#[cfg(unix)]
#[test]
fn a_session_changes_no_file_and_says_what_no_flag_carries() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::with_nodes(
        "profile write {\nskills \"ai/notes\"\ndisable agent Explore\nserver docs { command docs; }\n}\n",
    );
    sandbox.write("ai/notes/SKILL.md", described("notes")).ctx("apply --yes").exits(0);
    for client in ["claude", "codex"] {
        sandbox.write(&format!("~/bin/{client}"), "#!/bin/sh\necho \"$CTX_PROFILE $*\"\n");
        std::fs::set_permissions(sandbox.path(&format!("~/bin/{client}")), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let run = |line: &str| sandbox.run(sandbox.command("sh").args(["-c", &format!("PATH=~/bin:$PATH ctx run {line}")]));
    let before = sandbox.tree();
    run("claude --profile write hello")
        .exits(0)
        .says("write --add-dir=")
        .says("servers.json hello")
        .never_says("warning");
    run("codex --profile write")
        .exits(0)
        .says("mcp_servers={ docs")
        .says("no flag of Codex carries this part of `write`: skill notes");
    run("claude --profile write --settings x").exits(2).says("counts only once");
    run("claude --profile wriet").exits(2).says("did you mean `write`?");
    assert_eq!(run("codex -- --profile fast").exits(0).stdout, " --profile fast\n");
    assert_eq!(run("claude hello").exits(0).stdout, " hello\n");
    assert_eq!(sandbox.tree(), before);
    sandbox.ctx("switch").exits(0).never_says("*");
}
