//! Presets from git, their pins, and `ctx update`.

use std::fs;

use crate::support::upstream::Upstream;
use crate::support::{CTX, Sandbox};

const TEAM: [(&str, &str); 6] = [
    (
        "team/base.kdl",
        "version 1\ninput project\nuse \"./more.kdl\"\nserver errors { command errors \"{{project}}\"; }\n",
    ),
    ("team/more.kdl", "version 1\nmemory \"style.md\"\nagents \"*-agent.md\"\nsettings claude \"claude.json\"\n"),
    ("team/style.md", "Use tabs.\n"),
    ("team/critic-agent.md", "---\nname: critic\ndescription: Finds faults\n---\nRead the diff.\n"),
    ("team/claude.json", r#"{ "permissions": { "deny": ["WebFetch"] } }"#),
    ("skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Reads PDFs\n---\nBody\n"),
];

fn profile(url: &str) -> String {
    format!(
        "version 1\nuse {url:?} path=\"team/base.kdl\" {{\n    with project shop\n}}\nskills \"skills/pdf\" from={url:?}\n"
    )
}

fn applied(sandbox: &Sandbox) -> Upstream<'_> {
    let upstream = sandbox.upstream("presets", &TEAM);
    sandbox.write("ctx.kdl", profile(&upstream.url));
    sandbox.ctx("apply --yes").exits(0).says("Fetching file://");
    upstream
}

#[test]
fn a_preset_brings_its_servers_files_and_settings() {
    let sandbox = Sandbox::new();
    let upstream = applied(&sandbox);
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["errors"]["args"][0], "shop");
    assert_eq!(sandbox.json(".claude/settings.json")["permissions"]["deny"][0], "WebFetch");
    assert!(sandbox.read(".codex/config.toml").contains("Use tabs."));
    assert!(sandbox.read(".claude/agents/critic.md").contains("Read the diff."));
    assert_eq!(sandbox.read(".agents/skills/pdf/SKILL.md"), TEAM[5].1);
    assert!(sandbox.read("ctx.lock").contains(&upstream.head()));

    sandbox.write(".claude/skills/pdf/SKILL.md", "Mine\n").ctx("check").exits(1).says("is not in this repository");
}

#[test]
fn a_warm_cache_needs_neither_the_remote_nor_git() {
    let sandbox = Sandbox::new();
    applied(&sandbox).delete();
    sandbox.run(sandbox.command(CTX).arg("check").env("PATH", "")).exits(0);
}

#[test]
fn a_teammate_gets_the_same_bytes_whatever_their_git_does() {
    let sandbox = Sandbox::new();
    let upstream = applied(&sandbox);
    upstream.push(&[("team/style.md", "Use spaces.\n")]);
    fs::remove_dir_all(sandbox.path("~/.cache")).unwrap();
    sandbox.ctx("check --offline").exits(2).says("not_cached").says("ctx.kdl:2");

    sandbox.write("~/.gitconfig", "[core]\nautocrlf = true\n[safe]\nbareRepository = explicit\n");
    sandbox.write("~/.config/git/attributes", "* text eol=crlf ident\n").write("~/.config/git/ignore", "*.md\n");
    let before = sandbox.git(&["count-objects", "-v"]);
    let mut in_hook = sandbox.command(CTX);
    in_hook.arg("check").env("GIT_DIR", sandbox.path(".git")).env("GIT_OBJECT_DIRECTORY", sandbox.path(".git/objects"));
    sandbox.run(&mut in_hook).exits(0);
    assert_eq!(sandbox.git(&["count-objects", "-v"]), before);
}

#[cfg(unix)]
#[test]
fn fetching_runs_no_hook_and_keeps_the_executable_bit() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &TEAM);
    for script in [&upstream.path("skills/pdf/run.sh"), "~/hooks/reference-transaction"] {
        sandbox.write(script, "#!/bin/sh\ntouch \"$HOME/ran\"\n");
        ctx::platform::chmod(&sandbox.path(script), 0o755).unwrap();
    }
    let commit = upstream.push(&[]);
    sandbox.write("~/.gitconfig", "[core]\nhooksPath = ~/hooks\n");
    sandbox
        .write("ctx.kdl", format!("version 1\nskills \"skills/*\" from={:?} ref={:?}\n", upstream.url, &commit[..9]));
    sandbox.ctx("apply --yes").exits(0);
    assert!(!sandbox.exists("~/ran"));
    assert!(ctx::platform::is_executable(&sandbox.path(".claude/skills/pdf/run.sh").metadata().unwrap()));
}

#[test]
fn bad_input_names_the_line_and_the_cause_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &TEAM);
    let url = &upstream.url;
    upstream.push(&[("ctx.kdl", &format!("version 1\nuse {url:?}\n"))]);
    let cases = [
        (format!("use \"{url}-gone\""), "does not appear to be a git repository"),
        (format!("use {url:?} ref=mian"), "did you mean `main`?"),
        (format!("use {url:?} path=\"team/bass.kdl\""), "holds ctx.kdl, team/base.kdl, team/more.kdl"),
        (format!("use {url:?} path=\"team/base.kdl\""), "project"),
        (format!("use {url:?} path=\"../manifest.json\""), "outside"),
        (format!("use {url:?}"), "cycle"),
        (format!("skills \"skills/pfd\" from={url:?}"), "skills/pfd"),
    ];
    for (line, cause) in cases {
        let before = sandbox.write("ctx.kdl", format!("version 1\n\n{line}\n")).tree();
        sandbox.ctx("apply --yes").exits(2).says("ctx.kdl:3").says(cause);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_tampered_cache_stops_the_apply() {
    let sandbox = Sandbox::new();
    let commit = applied(&sandbox).head();
    let repository = fs::read_dir(sandbox.path("~/.cache/ctx/git")).unwrap().next().unwrap().unwrap().file_name();
    let cached = format!("~/.cache/ctx/git/{}/{commit}", repository.display());
    let before = sandbox.tamper_with("Use tabs.\n").tree();
    sandbox.ctx("apply --yes").exits(2).says("ctx.kdl:2").says("team/style.md").says(&format!("delete {cached}"));
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn credentials_in_a_url_reach_git_and_nothing_else() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &TEAM);
    let url = "https://someone:hunter2pass@127.0.0.1/presets.git";
    sandbox.git(&["config", "--global", &format!("url.{}.insteadOf", upstream.url), url]);
    sandbox.write("ctx.kdl", profile(url));
    sandbox.ctx("apply --yes").exits(0).never_says("hunter2pass");
    assert!(sandbox.read("ctx.lock").contains("pin https://127.0.0.1/presets.git "));
    let leaks = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("hunter2pass");
    assert!(sandbox.tree().iter().all(|(name, bytes)| name == "ctx.kdl" || !leaks(bytes)));
    upstream.delete();
    sandbox.ctx("update --yes").exits(2).never_says("hunter2pass");
}

#[test]
fn a_remote_that_wants_a_password_fails_at_once() {
    let server = std::sync::Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let sandbox = Sandbox::with_profile(&format!("version 1\nuse \"http://{}/presets.git\"\n", server.server_addr()));
    let listener = server.clone();
    std::thread::spawn(move || {
        let challenge: tiny_http::Header = "WWW-Authenticate: Basic".parse().unwrap();
        for request in listener.incoming_requests() {
            request.respond(tiny_http::Response::empty(401).with_header(challenge.clone())).unwrap();
        }
    });
    sandbox.ctx("check").exits(2).says("terminal prompts disabled");
    server.unblock();
}

#[cfg(unix)]
#[test]
fn a_git_daemon_serves_presets_but_they_cannot_name_a_local_repository() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &TEAM);
    upstream.push(&[("ctx.kdl", &profile(&upstream.url))]);
    let url = format!("{}/presets", sandbox.git_daemon());
    sandbox.write("ctx.kdl", profile(&url)).ctx("apply --yes").exits(0);
    assert!(sandbox.exists(".claude/skills/pdf/SKILL.md"));
    sandbox
        .write("ctx.kdl", format!("version 1\nuse {url:?}\n"))
        .ctx("plan")
        .exits(2)
        .says("a remote preset cannot read");
}

#[test]
fn only_update_moves_a_pin_and_it_shows_commands_first() {
    let sandbox = Sandbox::new();
    let upstream = applied(&sandbox);
    sandbox.ctx("update --check").exits(0).says("up to date");
    let hook = r#"{ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "./notify" }] }] } }"#;
    let base = TEAM[0].1.replace("command errors", "command errors-v2");
    let commit = upstream.push(&[("team/base.kdl", &base), ("team/claude.json", hook), ("team/style.md", "Spaces.\n")]);
    let before = sandbox.tree();
    sandbox.ctx("apply --yes").exits(0);
    let shown = sandbox.ctx("update --check").exits(1).says(&commit[..12]).stdout;
    sandbox.ctx("update").exits(2).says("--yes");
    assert_eq!(sandbox.tree(), before);
    let at = |text| shown.find(text).unwrap_or_else(|| panic!("{text} in {shown}"));
    assert!(at("errors-v2 shop").max(at("./notify")) < at("style.md"), "{shown}");

    sandbox.ctx("update --yes").exits(0);
    assert!(sandbox.read("ctx.lock").contains(&commit) && sandbox.read(".mcp.json").contains("errors-v2"));
    sandbox.ctx("check").exits(0);
}

#[test]
fn update_shows_the_commands_of_a_preset_that_has_no_pin_yet() {
    let sandbox = Sandbox::new();
    sandbox.write("ctx.kdl", profile(&sandbox.upstream("presets", &TEAM).url));
    sandbox.ctx("update --check").exits(1).says("New or changed commands\n  + server errors\n      errors shop\n");
}

#[test]
fn update_moves_only_the_named_preset() {
    let sandbox = Sandbox::new();
    let [one, two] =
        ["one", "two"].map(|name| sandbox.upstream(name, &[("ctx.kdl", &format!("version 1 // {name}\n"))]));
    sandbox.write("ctx.kdl", format!("version 1\nuse {:?}\nuse {:?}\n", one.url, two.url)).ctx("apply --yes").exits(0);
    let (moved, stays) = (one.push(&[]), two.push(&[]));
    sandbox.ctx("update oen --yes").exits(2).says("did you mean `one`?");
    sandbox.ctx("update one --yes").exits(0);
    let lock = sandbox.read("ctx.lock");
    assert!(lock.contains(&moved) && !lock.contains(&stays), "{lock}");
}

#[test]
fn a_personal_preset_is_pinned_outside_the_lock() {
    let sandbox = Sandbox::with_profile("version 1\n");
    let upstream = sandbox.upstream("mine", &[("ctx.kdl", "version 1\ndisable agent Plan\n")]);
    sandbox.write("ctx.local.kdl", format!("version 1\nuse {:?}\n", upstream.url)).ctx("apply --yes").exits(0);
    upstream.push(&[("ctx.kdl", "version 1\ndisable agent Explore\n")]);
    sandbox.ctx("apply --yes").exits(0);
    assert!(sandbox.read(".claude/settings.local.json").contains("Agent(Plan)"));
    sandbox.ctx("update --yes").exits(0);
    assert!(sandbox.read(".claude/settings.local.json").contains("Agent(Explore)"));
    assert!(!sandbox.exists("ctx.lock") || !sandbox.read("ctx.lock").contains("pin "));
}

#[test]
fn built_in_presets_are_listed_and_shown() {
    let sandbox = Sandbox::new();
    sandbox.ctx("presets").exits(0).says("builtin:lean").says("An allow-list");
    sandbox.ctx("presets safe").exits(0).says("deny read \"~/.ssh/**\"");
    sandbox.ctx("presets laen").exits(2).says("did you mean `builtin:lean`?");
}
