//! Nested profiles, and `--all`.

use serde_json::{Value, json};

use crate::support::Sandbox;

const AGENT: &str = "---\nname: critic\ndescription: Finds faults\n---\nRead the diff.\n";

fn monorepo() -> Sandbox {
    let sandbox = Sandbox::with_profile(
        "version 1\nclients claude codex\nserver db { command db; }\nagents \"ai/critic.md\"\nmemory \"ai/style.md\"\n",
    );
    sandbox.write("ai/critic.md", AGENT).write("ai/style.md", "Use tabs.\n");
    sandbox.write("api/ctx.kdl", "version 1\nuse \"../ctx.kdl\"\nserver api { command api; }\n");
    sandbox.write("web/ctx.kdl", "version 1\nserver web { command web; }\n");
    sandbox
}

fn files(output: &Value) -> Vec<&str> {
    let mut files: Vec<_> =
        output["changes"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap()).collect();
    files.sort_unstable();
    files.dedup();
    files
}

#[test]
fn all_plans_what_it_then_applies_and_repeats_nothing() {
    let sandbox = monorepo();
    let (before, plan) = (sandbox.tree(), sandbox.ctx("plan --all --shared --json").exits(0).json());
    sandbox.ctx("check --all").exits(1).says("── web/ctx.kdl").says("Failed: 3 of 3 projects");
    sandbox.ctx("apply --all --shared --yes").exits(0);
    let written = sandbox.tree().into_keys().filter(|it| !before.contains_key(it) && !it.ends_with("ctx.lock"));
    assert_eq!(files(&plan), written.collect::<Vec<_>>());
    assert_eq!(sandbox.json("api/.mcp.json")["mcpServers"].as_object().unwrap().len(), 1);
    assert!(!sandbox.exists("api/.claude/agents") && !sandbox.exists("api/.claude/rules"));
    sandbox.ctx("check --all --strict").exits(0).says("Up to date: 3 projects");
}

#[test]
fn outer_outputs_are_parent_items() {
    let sandbox = monorepo();
    sandbox.ctx("apply --all --yes").exits(0);
    for folder in ["api", "web"] {
        let list = sandbox.ctx(&format!("-C {folder} list server --client claude --json")).exits(0).json();
        let mut items: Vec<_> =
            list["items"].as_array().unwrap().iter().map(|it| json!([it["name"], it["source"]])).collect();
        items.sort_by_key(|item| item[1].to_string());
        assert_eq!(items, [json!(["db", "parent"]), json!([folder, "project"])]);
    }
}

#[test]
fn one_apply_carries_an_outer_change_through() {
    let sandbox = monorepo();
    sandbox.write("api/ctx.kdl", "version 1\nuse \"../ctx.kdl\"\nmemory \"api.md\"\ndisable server \"d*\"\n");
    sandbox.write("api/api.md", "Version the API.\n").ctx("apply --all --yes").exits(0);
    sandbox.write("ai/style.md", "Use spaces.\n").write("ctx.kdl", sandbox.read("ctx.kdl").replace("db", "data"));
    sandbox.ctx("apply --all --yes").exits(0);
    sandbox.ctx("check --all --personal").exits(0);
    let config = sandbox.read("api/.codex/config.toml");
    assert!(config.matches("Use spaces.").count() == 1 && !config.contains("Use tabs."), "{config}");
}

#[test]
fn an_error_or_a_conflict_in_one_project_changes_none() {
    let sandbox = monorepo();
    let before = sandbox.write("web/.mcp.json", r#"{"mcpServers": {"web": {"command": "mine"}}}"#).tree();
    sandbox.ctx("apply --all --yes").exits(1).says("── web/ctx.kdl");
    assert_eq!(sandbox.tree(), before);

    let before = sandbox.write("web/ctx.kdl", "version 1\nservre web\n").tree();
    sandbox.ctx("apply --all --yes --force").exits(2).says("web/ctx.kdl:2");
    assert_eq!(sandbox.tree(), before);
    let check = sandbox.ctx("check --all --format json").exits(2).json();
    assert_eq!(check["diagnostics"][0]["file"], "web/ctx.kdl");
    assert!(files(&check).contains(&"api/.mcp.json"));
}

#[test]
fn all_passes_over_what_is_ignored_linked_or_another_repository() {
    let sandbox = Sandbox::with_profile("version 1\n");
    sandbox.write(".gitignore", "vendor/\n").write("a/.ignore", "fixtures\n").write(".tools/ctx.kdl", "version 1\n");
    for folder in ["vendor/x", "a/fixtures", "clone", "../outside", ".claude/skills/s"] {
        sandbox.write(&format!("{folder}/ctx.kdl"), "broken");
    }
    sandbox.git(&["init", "-q", "clone"]);
    #[cfg(unix)]
    sandbox.link("link", "../outside").link("b/ctx.kdl", "../vendor/x/ctx.kdl");
    sandbox.ctx("check --all").exits(0).says("2 projects");
    sandbox.ctx("-C a check --all").exits(2).says("no_profile");
}

#[test]
fn memory_of_one_name_on_three_levels_is_written_once_each() {
    for first in ["", "use \"../ctx.kdl\""] {
        let sandbox = Sandbox::new();
        for (folder, first) in [(".", ""), ("a", first), ("a/b", first)] {
            sandbox.write(&format!("{folder}/ctx.kdl"), format!("version 1\n{first}\nmemory \"style.md\"\n"));
            sandbox.write(&format!("{folder}/style.md"), format!("Style of ({folder}).\n"));
        }
        sandbox.ctx("apply --all --yes --trust-codex").exits(0);
        sandbox.ctx("check --all --personal").exits(0);
        let config = sandbox.read("a/b/.codex/config.toml");
        assert_eq!(["(.)", "(a)", "(a/b)"].map(|it| config.matches(it).count()), [1; 3], "{config}");
        assert_eq!(sandbox.tree().keys().filter(|it| it.contains(".claude/rules/")).count(), 3);

        let list = sandbox.ctx("-C a/b list memory --json").exits(0).json();
        let items = list["items"].as_array().unwrap();
        let mut names: Vec<_> = items.iter().map(|it| it["name"].as_str().unwrap()).collect();
        names.sort_unstable();
        assert_eq!(names, ["../../style.md", "../style.md", "style.md"].map(|name| [name; 2]).concat());
        assert!(items.iter().all(|item| item["enabled"] == true && item["pending"] == false), "{list:#}");
    }
}
