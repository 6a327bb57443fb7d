//! `policy` blocks and `ctx check --policy`.

use serde_json::{Value, json};

use crate::support::upstream::described;
use crate::support::web_server::WebServer;
use crate::support::{Run, Sandbox};

const SERVERS: &str = r#"servers "https://mcp.example.com/**" "npx -y @playwright/mcp@*""#;
const OTHER: &str = r#"{"mcpServers": {"other": {"command": "other-mcp"}}}"#;

/// Holds the repository against a policy of these `lines`, which lies outside it.
fn check(sandbox: &Sandbox, lines: &str, flags: &str) -> Run {
    sandbox.write_nodes("../policy.kdl", format!("policy {{\n{lines}\n}}\n"));
    sandbox.ctx(&format!("check --policy ../policy.kdl {flags}"))
}

/// Each problem as `FILE:LINE CODE`, sorted. There has to be one.
#[track_caller]
fn breaches(sandbox: &Sandbox, lines: &str) -> Vec<String> {
    let report = check(sandbox, lines, "--json").exits(1).json();
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    let mut all: Vec<_> =
        errors.map(|it| format!("{}:{} {}", it["file"], it["line"], it["code"]).replace('"', "")).collect();
    all.sort();
    all
}

/// A server from its URL, or from a command line in which `␣` is a space within a word.
fn table(server: &str) -> Value {
    let words: Vec<_> = server.split(' ').map(|word| word.replace('␣', " ")).collect();
    if words[0].contains("://") || server.starts_with('$') {
        json!({ "type": "http", "url": server })
    } else {
        json!({ "command": words[0], "args": words[1..] })
    }
}

/// Under a policy of these `lines`, exactly the `refused` servers are breaches.
#[track_caller]
fn assert_verdicts(lines: &str, allowed: &[&str], refused: &[&str]) {
    let (sandbox, all) = (Sandbox::new(), [allowed, refused].concat());
    let entries: Vec<_> = all.iter().enumerate().map(|(at, server)| format!("\"s{at}\": {}", table(server))).collect();
    sandbox.write(".mcp.json", format!("{{\"mcpServers\": {{{}}}}}", entries.join(",\n")));
    let report = check(&sandbox, lines, "--json").exits(1).json();
    let lines = report["diagnostics"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap() as usize);
    assert_eq!(lines.map(|line| all[line - 1]).collect::<Vec<_>>(), refused);
}

fn applied(nodes: &str) -> Sandbox {
    let sandbox = Sandbox::with_nodes(nodes);
    sandbox.ctx("apply --shared --yes").exits(0);
    sandbox
}

#[test]
fn a_wildcard_never_crosses_a_host() {
    assert_verdicts(
        r#"servers "https://mcp.example.com/**" "https://*.corp.example/v1/*" "https://one.example*" "http://localhost:*/mcp""#,
        &[
            "https://mcp.example.com",
            "https://MCP.example.com:443/a/b?c=${KEY}",
            "https://a.b.corp.example/v1/x",
            "https://one.example/mcp",
            "http://localhost:3000/mcp",
        ],
        &[
            "http://mcp.example.com/a",
            "https://mcp.example.com.other.example/",
            "https://mcp.example.com@other.example/",
            "https://mcp.example.com:8443/",
            "https://other.example/mcp.example.com/",
            "https://other.example/.corp.example/v1/x",
            "https://other.example#.corp.example/v1/x",
            "https://other.example\\.corp.example/v1/x",
            "https://${HOST}.corp.example/v1/x",
            "https://a.corp.example/v1/x/y",
            "https://a.corp.example/v1/%2e%2e",
            "https://one.example.other.example/",
            "http://localhost:1@other.example/mcp",
            "${URL:-https://mcp.example.com/}",
        ],
    );
}

#[test]
fn a_command_matches_word_by_word_and_a_star_after_an_at_is_a_version() {
    assert_verdicts(
        r#"servers "npx -y @playwright/mcp@*" "npx @team/* **" "files *" "bridge https://*.example.com/**""#,
        &[
            "npx -y @playwright/mcp@1.2.3",
            "npx -y @playwright/mcp@latest",
            "npx @team/db",
            "npx @team/db@2.0.0 --read only",
            "files /srv/a␣b",
            "bridge https://a.example.com/mcp",
        ],
        &[
            "npx -y @playwright/mcp",
            "npx -y @playwright/mcp@1.2.3 --more",
            "npx -y @playwright/mcp@npm:other",
            "npx -y @playwright/mcp@github:a/b",
            "npx -y @playwright/mcp@a/b",
            "npx -y @playwright/mcp@x.tgz",
            "npx -y @playwright/mcp@..",
            "npx -y @playwright/mcp@${V}",
            "npx -y␣@playwright/mcp@1.2.3",
            "./npx -y @playwright/mcp@1.2.3",
            "npx @team/db@npm:other",
            "npx @team/../other",
            "files",
            "files a b",
            "bridge https://other.example/.example.com/",
        ],
    );
}

#[test]
fn pinned_asks_for_an_exact_version() {
    assert_verdicts(
        "pinned",
        &[
            "https://example.com/mcp",
            "node server.js",
            "npx -y a@1.2.3 b",
            "npx -p @s/a@1.2.3-rc.1 bin",
            "pnpm dlx a@1.0.0",
            "uvx a==1.2",
            "uvx a@2025.1.14 --flag",
            "uvx --python 3.12 --from a==1.0 bin",
            "docker run -i --rm -e TOKEN r.example:5000/a:v1.2.3 stdio",
            "docker run a@sha256:0123abcd",
            "cmd /c npx -y a@1.2.3",
            "go run ./cmd/server",
            "deno run -A npm:a@1.2.3",
            "uv run server.py",
        ],
        &[
            "npx -y a",
            "npx @s/a",
            "npx a@latest",
            "npx a@^1.2.3",
            "npx a@1",
            "npx a b@1.2.3",
            "npx --package=a bin@1.2.3",
            "npx --odd a b@1.2.3",
            "/usr/bin/npx a",
            "NPX.cmd a",
            "bunx a",
            "npm exec -- a",
            "yarn dlx a",
            "uvx a",
            "uvx a>=1",
            "uvx a==1.*",
            "uvx --with b a==1.0",
            "uv tool run a",
            "pipx run a",
            "docker run -i a",
            "docker run a:latest",
            "docker run r.example:5000/a",
            "podman run -v x:1.2.3 a",
            "docker container run a:22",
            "cmd /c npx a",
            "env A=1 npx a",
            "sh -c cd␣x␣&&␣npx␣a",
            "go run example.com/a@latest",
            "deno run npm:a",
        ],
    );
}

#[test]
fn it_covers_every_clients_files_in_any_folder_without_a_profile() {
    let files = [
        (".mcp.json", OTHER),
        (".github/mcp.json", OTHER),
        (".cursor/mcp.json", r#"{"mcpServers": {"other": {"command": "${workspaceFolder}/x"}}} // a comment"#),
        (
            ".gemini/settings.json",
            r#"{"mcpServers": {"other": {"url": "https://mcp.example.com", "httpUrl": "https://other.example"}}}"#,
        ),
        (".vscode/mcp.json", r#"{"servers": {"other": {"type": "http", "url": "https://other.example"}}}"#),
        (".codex/config.toml", "[mcp_servers.other]\ncommand = \"x\"\nenabled = false\n"),
        ("opencode.jsonc", r#"{"mcp": {"other": {"type": "local", "command": ["x"]}}}"#),
        (".opencode/opencode.json", r#"{"mcp": {"other": {"type": "remote", "url": "https://other.example"}}}"#),
        ("a/b/.MCP.json", r#"{"other": {"type": "ws", "url": "wss://other.example"}}"#),
        ("a/.codex/config.toml", "[mcp_servers.browser]\nargs = [\"other\"]\n"),
    ];
    let sandbox = Sandbox::new();
    check(&sandbox, SERVERS, "").exits(0).says("keeps to the policy");
    check(&sandbox, SERVERS, "--all").exits(0);
    for (path, text) in files {
        sandbox.write(path, text);
    }
    let mut wanted = files.map(|(path, _)| format!("{path}:1 policy_server"));
    wanted.sort();
    assert_eq!(breaches(&sandbox, SERVERS), wanted);
}

#[test]
fn what_is_generated_for_six_clients_passes_and_a_breach_is_told_once_at_its_source() {
    let sandbox = applied(
        "clients claude codex gemini opencode copilot cursor\n\
         server a { url \"https://mcp.example.com/a\"; }\n\
         server b { url \"https://mcp.example.com/${TEAM}\"; wrap; }\n\
         server c { command npx -y \"@playwright/mcp@1.2.3\"; env KEY x; wrap; }\n\
         server d { url \"https://mcp.example.com/d\"; on-demand; }\n\
         server e { url \"https://mcp.example.com/e\"; }\ndisable server e\n",
    );
    check(&sandbox, &format!("{SERVERS}\npinned"), "").exits(0);
    assert_eq!(breaches(&sandbox, r#"servers "https://mcp.example.com/**""#), ["ctx.kdl:5 policy_server"]);
}

#[test]
fn nothing_in_the_repository_waives_it() {
    let sandbox = applied("clients codex\nenable server other\npolicy { servers \"**\"; }\n");
    sandbox.write("vendor/.mcp.json", OTHER).commit();
    sandbox
        .write(".gitignore", "vendor\nnode_modules\n")
        .write(".ignore", "*\n")
        .write("node_modules/a/.mcp.json", OTHER);
    sandbox.write("ctx.local.kdl", "server mine { command mine; }\n");
    assert_eq!(breaches(&sandbox, SERVERS), ["vendor/.mcp.json:1 policy_server"]);
    sandbox.git(&["add", "ctx.local.kdl"]);
    assert_eq!(breaches(&sandbox, SERVERS), ["ctx.local.kdl:1 policy_server", "vendor/.mcp.json:1 policy_server"]);
    sandbox.write_nodes("app/ctx.kdl", "");
    sandbox.ctx("-C app check --policy ../../policy.kdl").exits(1).says("../vendor/.mcp.json");
}

#[cfg(unix)]
#[test]
fn links_are_followed_within_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("conf/mcp.json", OTHER).link(".cursor", "conf").link("loop", ".");
    assert_eq!(breaches(&sandbox, SERVERS), [".cursor/mcp.json:1 policy_server"]);
    sandbox.write("~/mcp.json", "{}").link(".mcp.json", sandbox.path("~/mcp.json"));
    check(&sandbox, SERVERS, "").exits(2).says("leads out of the repository");
}

#[test]
fn it_looks_through_a_wrapper_made_by_hand() {
    assert_verdicts(
        SERVERS,
        &[
            "ctx wrap --name a --url=https://mcp.example.com/a",
            "ctx wrap --name a -- npx -y @playwright/mcp@1.0.0",
            "ctx serve --client claude",
        ],
        &[
            "ctx wrap --name a -- other",
            "ctx wrap --name https://mcp.example.com --sse https://other.example",
            "ctx wrap --name a -- ctx wrap --name b -- other",
            "./ctx serve",
            "ctx serve -C ../elsewhere",
            "ctx run claude",
        ],
    );
}

#[test]
fn it_looks_through_the_gateway_toolboxes_blocks_and_nested_projects() {
    let sandbox = applied(
        "server a { command a; on-demand; }\n\
         toolbox t { tool lint { command lint; }; }\n\
         profile night { server b { command b; }; }\n\
         server c { url \"https://mcp.example.com/c\"\nfor gemini { command c; }; }\n",
    );
    sandbox.write_nodes("app/ctx.kdl", "server d { command d; on-demand; }\n");
    let lines = ["app/ctx.kdl:2", "ctx.kdl:2", "ctx.kdl:3", "ctx.kdl:4", "ctx.kdl:6"];
    assert_eq!(breaches(&sandbox, SERVERS), lines.map(|line| format!("{line} policy_server")));
}

#[test]
fn it_looks_at_an_agents_own_servers() {
    let agent = |servers: &str| format!("---\nname: a\ndescription: Helps\n{servers}\n---\nHelp.\n");
    let sandbox = Sandbox::with_nodes("profile night { agents \"ai/*.md\"; }\n");
    sandbox.write("ai/a.md", agent("mcpServers:\n  - other:\n      command: x"));
    sandbox.write(
        ".claude/agents/fine.md",
        agent("mcpServers:\n  - github\n  - a: {type: http, url: \"https://mcp.example.com\"}"),
    );
    sandbox.write(".claude/agents/sub/a.md", agent("mcpServers:\n  - github\n  - other:\n      command: x"));
    sandbox.write(".gemini/agents/a.md", agent("mcp_servers:\n  other:\n    http_url: https://other.example"));
    sandbox.write(".github/agents/a.agent.md", agent("mcp-servers:\n  other:\n    command: x"));
    sandbox.write(".codex/agents/a.toml", "name = \"a\"\n[mcp_servers.other]\ncommand = \"x\"\n");
    sandbox.write(".codex/config.toml", "[agents.b]\nconfig_file = \"../roles/b.toml\"\n");
    sandbox.write("roles/b.toml", "[mcp_servers.other]\ncommand = \"x\"\n");
    let lines = [
        ".claude/agents/sub/a.md:6",
        ".codex/agents/a.toml:2",
        ".gemini/agents/a.md:5",
        ".github/agents/a.agent.md:5",
        "ctx.kdl:2",
        "roles/b.toml:1",
    ];
    assert_eq!(breaches(&sandbox, SERVERS), lines.map(|line| format!("{line} policy_server")));
}

#[test]
fn a_presets_server_may_be_replaced_or_disabled() {
    let sandbox = Sandbox::with_nodes("use \"builtin:sentry\"\n");
    check(&sandbox, SERVERS, "--format github").exits(1).says("::error file=ctx.kdl,line=2,title=ctx policy_server::");
    for remedy in ["disable server sentry", "server sentry { url \"https://mcp.example.com\"; }"] {
        check(&applied(&format!("use \"builtin:sentry\"\n{remedy}\n")), SERVERS, "").exits(0);
    }
}

#[test]
fn sources_hold_for_use_and_from_and_a_refused_one_is_not_fetched() {
    let sandbox = Sandbox::new();
    let other = sandbox.upstream("other", &[("skills/a/SKILL.md", &described("a")), ("ctx.kdl", "")]);
    let team = sandbox.upstream("team-a", &[("ctx.kdl", ""), ("outer.kdl", &format!("use {:?}\n", other.url))]);
    let sources = format!("sources {:?}", team.url.replace("team-a", "team-*"));
    sandbox
        .write_nodes("ctx.kdl", format!("use {:?}\nuse \"builtin:lean\"\n", team.url))
        .ctx("apply --shared --yes")
        .exits(0);
    check(&sandbox, &sources, "").exits(0);
    other.delete();
    for (line, place) in [
        (format!("use {:?}", other.url), "ctx.kdl:2"),
        (format!("profile p {{ skills \"skills/*\" from={:?}; }}", other.url), "ctx.kdl:2"),
        (format!("use \"{}/../other\"", team.url), "ctx.kdl:2"),
        (format!("use {:?} path=\"outer.kdl\"", team.url), "git:team-a/outer.kdl:1"),
    ] {
        assert_eq!(breaches(sandbox.write_nodes("ctx.kdl", line), &sources), [format!("{place} policy_source")]);
    }
}

const BASE: &str = "use \"builtin:safe\"\ndisable server shell \"risky-*\"\ndisable plugin \"odd@market\"\n\
    server db { command db; deny-tools drop; }\nsettings claude \"settings.json\"\n";
const BASE_SETTINGS: &str = r#"{"model": "a", "sandbox": {"enabled": true}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}"#;

/// A project that uses a preset of these `nodes` on line 2, and the policy's line that requires it.
fn requiring(nodes: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream("base", &[("ctx.kdl", nodes), ("settings.json", BASE_SETTINGS)]).url;
    sandbox.write_nodes("ctx.kdl", format!("use {url:?}\n")).ctx("apply --shared --yes").exits(0);
    let line = format!("require {url:?}");
    check(&sandbox, &line, "").exits(0);
    (sandbox, line)
}

#[test]
fn a_required_preset_is_used_for_everybody_at_its_path_and_ref() {
    let sandbox = Sandbox::new();
    let base = sandbox.upstream("base", &[("ctx.kdl", ""), ("strict.kdl", "")]);
    let old = base.head();
    let new = base.push(&[("strict.kdl", "disable server shell\n")]);
    base.git(&["tag", "v2"]);
    let wanted = format!("{:?} path=\"strict.kdl\" ref=\"v2\"", base.url);
    let line = format!("require {wanted}");
    check(&sandbox, &line, "").exits(1).says("path=\"strict.kdl\" ref=\"v2\"");
    for nodes in [
        String::new(),
        format!("use {:?} ref=\"v2\"", base.url),
        format!("use {:?} path=\"strict.kdl\"", base.url),
        format!("profile p {{ use {wanted}; }}"),
    ] {
        sandbox.write_nodes("ctx.kdl", nodes).ctx("apply --shared --yes").exits(0);
        check(&sandbox, &line, "").exits(1).says("policy_require");
    }
    sandbox
        .write("team.kdl", format!("use {wanted}\n"))
        .write_nodes("ctx.kdl", "use \"team.kdl\"\n")
        .ctx("apply --shared --yes")
        .exits(0);
    check(&sandbox, &line, "").exits(0);
    assert_eq!(breaches(sandbox.write_nodes("app/ctx.kdl", ""), &line), ["app/ctx.kdl:1 policy_require"]);
    std::fs::remove_file(sandbox.path("app/ctx.kdl")).unwrap();

    sandbox.write("ctx.lock", sandbox.read("ctx.lock").replace(&new, &old)).ctx("apply --shared --yes").exits(0);
    check(&sandbox, &line, "").exits(1).says("another commit than `v2`");
}

#[test]
fn no_line_undoes_a_required_presets_denials_or_off_switches() {
    let (sandbox, line) = requiring(BASE);
    let profile = sandbox.read("ctx.kdl");
    for undoing in [
        "enable server shell",
        "enable server \"*\" client=codex",
        "enable server \"*-tool\"",
        "server risky-one { command x; }",
        "profile p { enable plugin \"odd@market\"; }",
        "server db { command db; }",
        "untracked \".claude/settings.json\"",
    ] {
        let mut found = breaches(sandbox.write("ctx.kdl", format!("{profile}{undoing}\n")), &line);
        found.dedup();
        assert_eq!(found, ["ctx.kdl:3 policy_require"], "{undoing}");
    }
    let harmless = "enable server \"safe-*\"\nserver db extend=#true { env A b; }\ndisable server db\n";
    sandbox.write("ctx.kdl", format!("{profile}{harmless}")).ctx("apply --shared --yes").exits(0);
    check(&sandbox, &line, "").exits(0);
}

#[test]
fn using_a_part_of_a_required_preset_first_does_not_get_around_it() {
    let (sandbox, line) = requiring("use \"builtin:strict\"\n");
    let profile = sandbox.read("ctx.kdl").replacen("use", "use \"builtin:strict\"\nenable server x\nuse", 1);
    assert_eq!(breaches(sandbox.write("ctx.kdl", profile), &line), ["ctx.kdl:3 policy_require"]);
}

#[test]
fn no_setting_undoes_a_required_presets_denials_hooks_or_off_switches() {
    let (sandbox, line) = requiring(BASE);
    let local = ".claude/settings.local.json";
    for settings in [
        r#"{"disableAllHooks": true}"#,
        r#"{"sandbox": {"enabled": false}}"#,
        r#"{"enabledPlugins": {"odd@market": true}}"#,
    ] {
        assert_eq!(breaches(sandbox.write(local, settings), &line), [format!("{local}:1 policy_require")]);
    }
    check(sandbox.write(local, r#"{"model": "b", "permissions": {"deny": ["WebFetch"]}}"#), &line, "").exits(0);

    let (profile, settings) = (sandbox.read("ctx.kdl"), sandbox.read(".claude/settings.json"));
    sandbox
        .write("own.json", r#"{"disableAllHooks": true}"#)
        .write("ctx.kdl", format!("{profile}settings claude \"own.json\"\n"));
    assert_eq!(breaches(&sandbox, &line), ["own.json:1 policy_require"]);
    sandbox.write("ctx.kdl", profile).write(".claude/settings.json", settings.replace("make lint", "true"));
    check(&sandbox, &line, "").exits(1).says("policy_require");
}

#[test]
fn a_required_presets_deny_and_hook_hold_in_every_clients_files() {
    let sandbox = Sandbox::new();
    let nodes = "deny shell sudo\nhook vet on=before-shell { script \"vet.sh\"; }\n";
    let url = sandbox.upstream("base", &[("ctx.kdl", nodes), ("vet.sh", "#!/bin/sh\nexit 2\n")]).url;
    let profile = format!(
        "clients claude codex gemini opencode copilot cursor\nallow shell ls sudo\ndeny shell sudo\nuse {url:?}\ndeny shell reboot\n"
    );
    sandbox.write_nodes("ctx.kdl", &profile).ctx("apply --shared --yes").exits(0);
    let line = format!("require {url:?}");
    check(&sandbox, &line, "").exits(0);

    let carries = |text: &String| ["sudo", "vet.sh", "exit 2"].iter().any(|it| text.contains(it));
    let files = sandbox.tree().into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap()));
    let outputs: Vec<_> = files.filter(|(path, text)| path.starts_with('.') && carries(text)).collect();
    assert!(outputs.len() >= 8, "{outputs:?}");
    for (path, text) in outputs {
        sandbox.write(&path, text.replace("sudo", "other").replace("vet.sh", "other.sh").replace("exit 2", ""));
        check(&sandbox, &line, "").exits(1).says("policy_require");
        sandbox.write(&path, text);
    }
    for undoing in [
        "disable hook \"*\"",
        "profile p { disable hook vet; }",
        "hook vet on=stop { command echo; }",
        "untracked \"**/*.rules\"",
    ] {
        sandbox.write_nodes("ctx.kdl", format!("{profile}{undoing}\n"));
        assert_eq!(breaches(&sandbox, &line), ["ctx.kdl:7 policy_require"], "{undoing}");
    }
    sandbox.write_nodes("ctx.kdl", &profile).write("app/.codex/config.toml", "[features]\nhooks = false\n");
    sandbox.write("app/.gemini/settings.json", r#"{"hooksConfig": {"disabled": ["vet"]}}"#);
    assert_eq!(
        breaches(&sandbox, &line),
        ["app/.codex/config.toml:2 policy_require", "app/.gemini/settings.json:1 policy_require"]
    );
}

#[test]
fn no_later_pattern_overrules_a_required_presets_denial() {
    let sandbox = Sandbox::new();
    let settings = r#"{"permission": {"bash": {"git push *": "deny"}}}"#;
    let url = sandbox.upstream("base", &[("ctx.kdl", "settings opencode \"s.json\"\n"), ("s.json", settings)]).url;
    sandbox.write_nodes("ctx.kdl", format!("clients opencode\nuse {url:?}\n")).ctx("apply --shared --yes").exits(0);
    let (line, file) = (format!("require {url:?}"), "app/opencode.json");
    for bash in [r#""allow""#, r#"{"git *": "allow"}"#, r#"{"git push *": "deny", "git push -f *": "ask"}"#] {
        sandbox.write(file, format!(r#"{{"permission": {{"bash": {bash}}}}}"#));
        assert_eq!(breaches(&sandbox, &line), [format!("{file}:1 policy_require")]);
    }
    sandbox.write(file, r#"{"permission": {"bash": {"git *": "allow", "git push *": "deny", "ls *": "allow"}}}"#);
    check(&sandbox, &line, "").exits(0);
}

#[test]
fn a_profile_that_poses_as_a_preset_still_has_to_be_applied() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream("base", &[("ctx.kdl", "disable server shell\n")]).url;
    sandbox.write_nodes("ctx.kdl", format!("input unused\nuse {url:?}\n"));
    check(&sandbox, &format!("require {url:?}"), "").exits(1).says("policy_require");
}

#[test]
fn a_policy_in_a_profile_or_preset_holds_for_plan_and_apply() {
    let sandbox = applied("server a { command a; }\n");
    let before = sandbox.read(".mcp.json");
    sandbox.write("team.kdl", format!("policy {{ {SERVERS}; }}\n"));
    sandbox.write_nodes(
        "ctx.kdl",
        "server a { command b; }\nuse \"team.kdl\"\npolicy { servers \"b\" \"https://*/**\"; }\n",
    );
    for command in ["plan", "apply --yes", "apply --yes --force --shared"] {
        sandbox.ctx(command).exits(2).says("policy_server").says("ctx.kdl:2");
    }
    sandbox.ctx("check").exits(1).says("breaks the policy");
    assert_eq!(sandbox.read(".mcp.json"), before);

    // What the apply itself replaces is no obstacle.
    sandbox
        .write_nodes("ctx.kdl", "use \"team.kdl\"\nserver a { url \"https://mcp.example.com\"; }\n")
        .ctx("apply --yes")
        .exits(0);
    sandbox.ctx("check").exits(0);
    sandbox.write("ctx.local.kdl", "server mine { command mine; }\n").ctx("apply --yes").exits(2).says("server `mine`");
    sandbox.ctx("check").exits(0);
    sandbox
        .write("ctx.local.kdl", "")
        .write(".cursor/mcp.json", OTHER)
        .ctx("apply --yes")
        .exits(2)
        .says(".cursor/mcp.json:1");
    sandbox.ctx("check").exits(1);
    sandbox.ctx("destroy --yes").exits(0);
}

#[test]
fn several_policies_only_narrow() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", OTHER).write("../wide.kdl", "policy { servers a; servers other-mcp; }\n");
    sandbox.ctx("check --policy ../wide.kdl").exits(0);
    check(&sandbox, SERVERS, "--policy ../wide.kdl").exits(1);
    check(&sandbox, "servers other-mcp\n}\npolicy {\nservers", "").exits(1).says("allows none");
}

#[test]
fn a_policy_that_cannot_be_read_is_an_error() {
    let sandbox = applied("");
    sandbox.ctx("check --policy missing.kdl").exits(2).says("does not exist");
    sandbox.ctx("check --policy .").exits(2);
    sandbox.ctx("check --policy=").exits(2);
    for text in [
        &b""[..],
        b"version 1\n",
        b"policy {}",
        b"policy",
        b"policy { pinned",
        b"policy { pined; }",
        b"policy { pinned #false; }",
        b"version 2\npolicy { pinned; }",
        b"policy { require \"base\"; }",
        b"use \"more.kdl\"\npolicy { pinned; }",
        b"\xff\xfe",
    ] {
        let report = sandbox.write("../policy.kdl", text).ctx("check --policy ../policy.kdl --json").exits(2).json();
        assert_eq!(report["ok"], false);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_an_error() {
    for (path, text) in [
        ("a/.cursor/mcp.json", "{"),
        ("a/ctx.kdl", "server"),
        (".claude/agents/a.md", "---\nname: a\nmcpServers:\n  - a: {command: \"x\n---\n"),
    ] {
        check(Sandbox::new().write(path, text), SERVERS, "").exits(2).says(path).never_says("keeps to");
    }
}

#[test]
fn a_policy_comes_from_a_url_or_a_repository() {
    let (sandbox, policy) = (Sandbox::new(), "policy { servers; }\n");
    sandbox.write(".mcp.json", OTHER);
    let web = WebServer::start(move |it| {
        it.respond(if it.request.url.path() == "/mcp/policy.kdl" { 200 } else { 404 }, &[], policy)
    });
    let check = |address: &str| sandbox.ctx(&format!("check --policy {address}"));
    check(&format!("{}/policy.kdl?token=hidden", web.url)).exits(1).says("policy_server").never_says("hidden");
    check(&format!("{}/gone.kdl", web.url)).exits(2).says("404");
    check(&format!("{}/policy.kdl --offline", web.url)).exits(2);

    let repository = sandbox.upstream("rules", &[("policy.kdl", policy), ("wide.kdl", "policy { pinned; }\n")]);
    check(&repository.url).exits(1).says("policy_server");
    check(&format!("{}#wide.kdl", repository.url)).exits(0);
    check(&format!("{}#gone.kdl", repository.url)).exits(2);
}

#[test]
fn annotations_name_files_from_the_repositorys_root_and_hide_credentials() {
    let sandbox = Sandbox::new();
    sandbox.write_nodes("app/ctx.kdl", "");
    sandbox.write(
        "app/.cursor/mcp.json",
        "{\"mcpServers\": {\n\"a\": {\"url\": \"https://other.example/?api_key=s3cr3tvalue\"}}}",
    );
    check(&sandbox, SERVERS, "--all").exits(1).never_says("s3cr3tvalue");
    let run = sandbox.ctx("-C app check --policy ../../policy.kdl --format github").exits(1);
    run.says("::error file=app/.cursor/mcp.json,line=2,title=ctx policy_server::").says("ctx check failed");
}

#[test]
fn importing_is_neither_advised_nor_a_way_out_where_a_policy_refuses() {
    let sandbox = applied("");
    sandbox.write(".mcp.json", OTHER).ctx("check --strict").exits(1).says("ctx import");
    check(&sandbox, SERVERS, "--strict")
        .exits(1)
        .says("unnamed_item")
        .never_says("ctx import")
        .never_says("enable server");
    sandbox.write_nodes("ctx.kdl", format!("policy {{ {SERVERS}; }}\n"));
    sandbox.ctx("check --strict").exits(1).never_says("ctx import");
    sandbox.ctx("import --yes").exits(2).says("policy_server");
}

#[test]
fn a_server_that_is_one_command_line_counts_too() {
    let sandbox = Sandbox::new();
    let settings = |line: &str| json!({ "mcp": { "serverCommand": line } }).to_string();
    sandbox.write(".gemini/settings.json", settings("npx -y other")).commit();
    assert_eq!(breaches(&sandbox, SERVERS), [".gemini/settings.json:1 policy_server"]);
    sandbox.write(".gemini/settings.json", settings("npx -y @playwright/mcp@1.0.0")).commit();
    check(&sandbox, SERVERS, "").exits(0);
}
