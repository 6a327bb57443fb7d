//! The commands that edit a profile and then apply it.

use serde_json::json;

use crate::copies::described;
use crate::support::Sandbox;

const TIDY: &str = "// Ours.\nversion 1\n\nserver a { // the first\n    command a\n}\n";

fn with_agents(profile: &str) -> Sandbox {
    let sandbox = Sandbox::with_profile(profile);
    for plugin in ["kit", "ops"] {
        let root = format!("~/.claude/skills/{plugin}");
        sandbox.write(&format!("{root}/.claude-plugin/plugin.json"), json!({ "name": plugin }).to_string());
        sandbox.write(&format!("{root}/agents/a.md"), described("critic"));
        sandbox.write(&format!("{root}/agents/b.md"), described(&format!("{plugin}ter")));
    }
    sandbox
}

#[test]
fn switching_back_restores_the_text_however_it_is_saved() {
    let windows = format!("\u{feff}{}", TIDY.replace('\n', "\r\n"));
    for profile in [TIDY, TIDY.trim_end(), &windows, "version 1\ndisable agent Plan // slow\n"] {
        let sandbox = with_agents(profile);
        sandbox.ctx("disable agent kitter Explore --yes").exits(0).says("+disable agent \"kit:kitter\"");
        assert!(sandbox.read(".claude/settings.json").contains("Agent(kit:kitter)"));
        sandbox.ctx("disable agent kitter --yes").exits(0).says("No changes");
        sandbox.ctx("enable agent Explore kitter --yes").exits(0);
        assert_eq!(sandbox.read("ctx.kdl"), profile);
        sandbox.ctx("add server b --env TOKEN --yes -- npx -y b").exits(0);
        assert_eq!(
            sandbox.json(".mcp.json")["mcpServers"]["b"],
            json!({ "command": "npx", "args": ["-y", "b"], "env": { "TOKEN": "${TOKEN}" } })
        );
        sandbox.ctx("remove server b --yes").exits(0);
        assert_eq!(sandbox.read("ctx.kdl"), profile);
    }
}

#[test]
fn a_name_that_is_ambiguous_or_mistyped_changes_nothing() {
    let sandbox = with_agents(TIDY);
    sandbox.ctx("disable agent critic --yes").exits(2).says("kit:critic").says("ops:critic");
    sandbox.ctx("disable agent Exlpore --yes").exits(2).says("did you mean `Explore`");
    assert_eq!(sandbox.read("ctx.kdl"), TIDY);
}

#[test]
fn enabling_against_a_glob_adds_an_exception() {
    let sandbox = with_agents("version 1\ndisable agent \"kit:*\"\n");
    sandbox.ctx("enable agent kit:critic --yes").exits(0);
    assert_eq!(sandbox.read("ctx.kdl"), "version 1\ndisable agent \"kit:*\"\nenable agent \"kit:critic\"\n");
}

#[test]
fn a_local_file_is_created_and_kept_out_of_git() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/CLAUDE.md", "Old.\n").write("~/.claude/CLAUDE.md", "Mine.\n");
    sandbox
        .ctx(&format!(
            "-C docs disable memory CLAUDE.md {} --local --yes",
            sandbox.path("~/.claude/CLAUDE.md").display()
        ))
        .exits(0);
    let expected = "version 1\n\ndisable memory \"docs/CLAUDE.md\"\ndisable memory \"~/.claude/CLAUDE.md\"\n";
    assert_eq!(sandbox.read("ctx.local.kdl"), expected);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? docs/\n");
}

#[test]
fn a_failed_plan_leaves_the_profile_alone() {
    let sandbox = Sandbox::with_profile(TIDY);
    sandbox.ctx("add server old https://old.example/sse --transport sse --yes").exits(2).says("inexpressible");
    sandbox
        .ctx("add server b --env API_KEY=hunter2hunter2 --yes -- b")
        .exits(2)
        .says("literal credential")
        .never_says("hunter2");
    sandbox.ctx("add server a --yes -- other").exits(2).says("already");
    sandbox.ctx("disable server a").exits(2).says("--yes");
    assert_eq!(sandbox.tree().into_values().collect::<Vec<_>>(), [TIDY.as_bytes()]);
}

#[test]
fn prune_drops_only_personal_rules_that_match_nothing() {
    let sandbox = with_agents("version 1\ndisable agent \"gone:a\"\n");
    let local = "// Mine.\ndisable agent \"gone:b\" \"kit:critic\" \"gone:c\"\ndisable memory \"old.md\" // why\ndisable plugin \"x@y\"\n";
    sandbox.write("ctx.local.kdl", local).ctx("prune --yes").exits(0);
    assert_eq!(sandbox.read("ctx.local.kdl"), "// Mine.\ndisable agent \"kit:critic\"\n// why\n");
    assert!(sandbox.read("ctx.kdl").contains("gone:a"));
    sandbox.ctx("prune").exits(0).says("No personal rule is stale");
}

#[test]
fn the_global_profile_is_created_too() {
    let sandbox = Sandbox::new();
    sandbox.ctx("disable agent Explore --global --yes").exits(0);
    assert_eq!(sandbox.read("~/.config/ctx/ctx.kdl"), "version 1\n\ndisable agent Explore\n");
    assert_eq!(sandbox.json("~/.claude/settings.json"), json!({ "permissions": { "deny": ["Agent(Explore)"] } }));
    assert!(sandbox.tree().is_empty());
}

#[test]
fn a_memory_file_in_a_subfolder_is_taken_as_typed() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.write("a/CLAUDE.md", "Below.\n").write("CLAUDE.md", "Above.\n");
    sandbox.ctx("-C a disable memory CLAUDE.md --yes").exits(0).never_says("waits");
    assert!(sandbox.read(".claude/settings.local.json").contains("/a/CLAUDE.md"));
    sandbox.ctx("disable server elsewhere --yes").exits(0).says("the rule waits for one");
}

#[test]
fn a_block_that_does_not_resolve_can_be_listed_and_left() {
    let sandbox = Sandbox::with_nodes("profile a { memory \"a.md\"; }\nprofile b { disable agent Plan; }\n");
    sandbox.write("a.md", "Be brief.\n").ctx("switch a --yes").exits(0);
    std::fs::remove_file(sandbox.path("a.md")).unwrap();
    assert_eq!(sandbox.ctx("switch").exits(0).stdout, "* a\n  b\n");
    sandbox.ctx("switch b --yes").exits(0);
}
