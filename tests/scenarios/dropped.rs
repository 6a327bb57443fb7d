//! What a client would drop, refuse or double is said before anything is written, and `list` stays true.

use serde_json::Value;

use crate::support::{Sandbox, oddities};

const SKILL: &str = "---\nname: front\ndescription: d\n---\nGo.\n";

fn items(sandbox: &Sandbox, line: &str) -> Vec<Value> {
    sandbox.ctx(&format!("list {line} --json")).exits(0).json()["items"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_settled(sandbox: &Sandbox) {
    let profile = sandbox.read("ctx.kdl");
    for item in items(sandbox, "") {
        let is_unexplained = item["reason"].as_str().is_some_and(|it| it.contains("does otherwise"));
        assert!(item["pending"] == false && !is_unexplained, "{item}\n{profile}");
    }
}

#[test]
fn the_first_plan_warns_and_the_strict_check_fails() {
    for oddity in oddities::all("server") {
        let sandbox = Sandbox::with_nodes(&oddity.line);
        oddity.write(&sandbox);
        let count = |line: &str| {
            let found = sandbox.ctx(line).json()["diagnostics"].as_array().unwrap().clone();
            let warnings: Vec<_> =
                found.iter().filter(|it| it["severity"] != "note").map(|it| &it["message"]).collect();
            for expected in oddity.warnings {
                assert!(
                    warnings.iter().any(|it| it.as_str().unwrap().contains(expected)),
                    "{line}: {expected}: {found:#?}"
                );
            }
            warnings.len()
        };
        assert_eq!(count("plan --json"), oddity.warnings.len(), "{}", oddity.line);
        sandbox.ctx("apply --yes --trust-codex").exits(0);
        assert_eq!(count("plan --json"), oddity.warnings.len(), "applied: {}", oddity.line);
        count("check --strict --json");
        sandbox.ctx("check --strict").exits(i32::from(!oddity.warnings.is_empty()));
        sandbox.ctx("check").exits(0);
        assert_settled(&sandbox);
    }
}

#[test]
fn nothing_is_left_for_after_an_apply_that_is_done() {
    let mut all = oddities::all("server");
    all.retain(|oddity| oddity.files.iter().all(|(_, text)| text.len() < 100_000));
    let rules = ["skill outer", "skill inner", "skill twin", "skill one", "skill rival", "skill \"*\"", "agent copy"];
    let rules = [&rules[..], &["agent \"*\"", "server \"*\"", "memory \"**\"", "skill ship", "agent other"]].concat();
    for seed in 0..25 {
        let (mut rng, sandbox) = (fastrand::Rng::with_seed(seed), Sandbox::new());
        all.iter().for_each(|oddity| oddity.write(&sandbox));
        for _ in 0..2 {
            let definitions: String = all.iter().filter(|_| rng.u8(..3) == 0).map(|it| it.line.as_str()).collect();
            let mut some_rules = || {
                let mut rule = || {
                    format!(
                        "{} {}\n",
                        ["disable", "disable", "enable"][rng.usize(..3)],
                        rules[rng.usize(..rules.len())]
                    )
                };
                rule() + &rule()
            };
            sandbox.write_nodes("ctx.kdl", definitions + &some_rules()).write("ctx.local.kdl", some_rules());
            sandbox.ctx("apply --yes --trust-codex").exits(0);
            assert_settled(&sandbox);
        }
    }
}

#[test]
fn what_ctx_did_not_foresee_is_shown_as_the_client_has_it() {
    let sandbox = Sandbox::with_nodes("commands \"ai/**/*.md\"\n");
    sandbox.write("ai/db/SKILL.md", "One.").write("ai/db/other.md", "Hidden by its neighbour.");
    sandbox.ctx("list skill").says("on after apply");
    sandbox.ctx("apply --yes").exits(0).says("stands for its whole folder");
    sandbox.ctx("list skill").never_says("after apply");
    sandbox.ctx("why skill db:other").says("off, no effect").says("does otherwise");
}

#[test]
fn an_agent_that_codex_reads_in_place_waits_for_trust_and_not_for_an_apply() {
    let sandbox = Sandbox::with_nodes("agents \".codex/agents/*.toml\" client=codex\n");
    sandbox.write(".codex/agents/a.toml", "name = 'a'\ndescription = 'd'\ndeveloper_instructions = 'Go.'\n");
    sandbox.with_clients().ctx("apply --yes").exits(0).says("until you trust the project");
    assert_settled(&sandbox);
}

#[test]
fn a_key_that_would_stop_codex_is_an_error() {
    let (url, command) = ("url \"https://example.com/mcp\"", "command server");
    for (transport, extra) in [
        (format!("{url}; wrap"), "oauth_resource \"https://example.com\""),
        (format!("{url}; wrap"), "http_headers_helper helper"),
        (command.to_owned(), "oauth json=\"{}\""),
        (url.to_owned(), "cwd sub"),
        (url.to_owned(), "bearer_token word"),
        (command.to_owned(), "required yes"),
        (command.to_owned(), "default_tools_approval_mode ask"),
    ] {
        let sandbox = Sandbox::with_nodes(&format!("server a {{ {transport}; for codex {{ extra {extra}; }}; }}\n"));
        let key = extra.split(' ').next().unwrap();
        sandbox.ctx("apply --yes").exits(2).says(&format!("Codex would refuse to start, because of `{key}`"));
        assert_eq!(sandbox.tree().len(), 1);
    }
    let sandbox =
        Sandbox::with_nodes(&format!("server a {{ {url}; wrap; for claude {{ extra oauth json=\"{{}}\"; }}; }}\n"));
    sandbox.ctx("plan").says("Claude Code ignores `oauth` of server `a`");

    let sandbox = Sandbox::with_nodes("settings codex \"codex.toml\"\n");
    sandbox.write("codex.toml", "personality = 'grumpy'\n").ctx("apply --yes").exits(2).says("make it one of none");
    sandbox.write("codex.toml", "modle = 'm'\n").ctx("apply --yes").exits(0).says("Codex ignores `modle`");
    sandbox.ctx("check --strict").exits(1);
}

#[test]
fn a_rule_reaches_a_skill_by_either_name_in_both_clients() {
    let places = [
        ("skills \"ai/*\"\n", &["ai"][..]),
        ("", &[".claude/skills", ".agents/skills"]),
        ("", &["~/.claude/skills", "~/.agents/skills"]),
    ];
    for (line, folders) in places {
        for name in ["folder", "front"] {
            let sandbox = Sandbox::with_nodes(line);
            for folder in folders {
                sandbox.write(&format!("{folder}/folder/SKILL.md"), SKILL);
            }
            sandbox.ctx("apply --yes").exits(0);
            let states = || {
                items(&sandbox, "skill")
                    .into_iter()
                    .filter(|it| it["description"] == "d")
                    .map(|it| it["enabled"] == true)
            };
            assert_eq!(Vec::from_iter(states()), [true, true]);
            sandbox.write("ctx.local.kdl", format!("disable skill {name}\n")).ctx("apply --yes").exits(0);
            assert_eq!(Vec::from_iter(states()), [false, false], "{name} in {folders:?}");
            assert_eq!(
                sandbox.json(".claude/settings.local.json")["skillOverrides"],
                serde_json::json!({ "folder": "off" })
            );
            sandbox.ctx(&format!("why skill {name}")).says("in Claude Code: off").says("in Codex: off");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_file_with_two_names_is_listed_once() {
    for lines in [None, Some("memory \"CLAUDE.md\"\n"), Some("memory \"*.md\"\n")] {
        let sandbox = Sandbox::new();
        sandbox.write("AGENTS.md", "Use tabs.\n").link("CLAUDE.md", "AGENTS.md");
        match lines {
            Some(lines) => sandbox.write_nodes("ctx.kdl", lines).ctx("validate").exits(0),
            None => sandbox.ctx("init").exits(0),
        };
        sandbox.ctx("apply --yes").exits(0).says("No changes");
        let states = || items(&sandbox, "memory --client claude").into_iter().map(|it| it["enabled"] == true);
        assert_eq!((Vec::from_iter(states()), items(&sandbox, "memory").len()), (vec![true], 2));
        assert_settled(&sandbox);
        for name in ["CLAUDE.md", "AGENTS.md"] {
            sandbox
                .write("ctx.local.kdl", format!("disable memory {name:?} client=claude\n"))
                .ctx("apply --yes")
                .exits(0);
            assert_eq!(Vec::from_iter(states()), [false], "{lines:?} without {name}");
            assert_eq!(sandbox.json(".claude/settings.local.json")["claudeMdExcludes"].as_array().unwrap().len(), 2);
            assert_settled(&sandbox);
        }
    }
}

#[test]
fn variables_that_codex_has_as_tables_are_taken_in() {
    let config = "[mcp_servers.a]\ncommand = 'a'\nenv_vars = ['A', { name = 'B', source = 'local' }, { name = 'C' }]\n";
    let sandbox = Sandbox::new();
    sandbox.write(".codex/config.toml", config).ctx("init").exits(0);
    assert!(
        ["A", "B", "C"].iter().all(|name| sandbox.read("ctx.kdl").contains(&format!("env {name} \"${{{name}}}\"")))
    );
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.read(".codex/config.toml"), config);
    sandbox.ctx("check --strict").exits(0);
}

#[test]
fn checkouts_share_the_hook_that_codex_reads() {
    let mut sandbox = Sandbox::with_nodes("clients codex\nintegrate hook\n");
    sandbox.commit();
    sandbox.git(&["worktree", "add", "-q", "../fix"]);
    sandbox.ctx("apply --yes").exits(0);
    let main = std::mem::replace(&mut sandbox.project, sandbox.base.join("fix"));
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    let worktree = std::mem::replace(&mut sandbox.project, main);
    sandbox.ctx("destroy --yes").exits(0);
    assert!(sandbox.read(".codex/hooks.json").contains("ctx hook"));
    sandbox.project = worktree;
    sandbox.ctx("destroy --yes").exits(0);
    assert!(!sandbox.exists(".codex") && !sandbox.exists("../project/.codex/hooks.json"));
}

#[test]
fn a_hook_that_was_recorded_as_the_checkouts_own_stays_ctxs() {
    let sandbox = Sandbox::with_nodes("clients codex\nintegrate hook\n");
    sandbox.ctx("apply --yes").exits(0);
    let files = ignore::WalkBuilder::new(sandbox.path("~/.local/state")).standard_filters(false).build().flatten();
    let state = files.map(|it| it.into_path()).find(|it| it.ends_with("state.json")).unwrap();
    let text = std::fs::read_to_string(&state).unwrap();
    let first_release = text.replace(r#"{"repository":".codex"#, r#"{"project":".codex"#);
    assert_ne!(first_release, text);
    std::fs::write(state, first_release).unwrap();
    sandbox.ctx("check --personal").exits(0);
    sandbox.ctx("destroy --yes").exits(0);
    assert!(!sandbox.exists(".codex"));
}
