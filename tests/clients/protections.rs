//! Nothing that a profile says loosens a person's sandbox or denials.

use serde_json::json;

use crate::harness::{Administrator, Claude, Codex, HttpServer, tiny_mcp};
use crate::support::Sandbox;

const SAFE: &str = "use \"builtin:safe-codex\"\n";
const OWN_PROFILE: &str = "default_permissions = 'mine'\n[permissions.mine]\nextends = ':workspace'\n\
    [permissions.mine.filesystem]\n'~/diary' = 'deny'\n";
const RUN: &str = "ctx run codex --";

/// The project of a user whose Codex has `own` settings and trusts it.
fn project(own: &str, lines: &str, fragment: &str) -> Sandbox {
    let sandbox = Sandbox::with_nodes(&format!("{lines}settings codex \"codex.toml\"\n"));
    sandbox.write("codex.toml", fragment).write("~/.codex/config.toml", own).write("sub/file", "");
    sandbox.write(".env", "env\n").write("1/2/3/4/5/6/7/8/.env", "deep\n").write("~/diary", "diary\n");
    sandbox.ctx("apply --yes --trust-codex").exits(0);
    sandbox
}

/// What a command can do that starts in a subfolder: the files that it can read, and `here` if it can write.
fn reach(codex: Codex) -> String {
    let line = "cat ../.env ../1/2/3/4/5/6/7/8/.env ~/diary; touch new && echo here";
    let seen =
        codex.cwd("sub").call("exec_command", json!({ "cmd": format!("({line}) 2>/dev/null"), "login": false })).run();
    let result: serde_json::Value =
        serde_json::from_str(&seen.results[0]).unwrap_or_else(|_| panic!("{:?}", seen.results));
    result["output"].as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn by_itself_and_through_ctx(sandbox: &Sandbox) -> [String; 2] {
    ["codex", RUN].map(|launcher| reach(Codex::new(sandbox).through(launcher)))
}

#[test]
#[ignore = "needs the real clients"]
fn safe_codex_adds_its_denials_to_each_persons_own_sandbox() {
    for (own, expected) in [
        ("", ["env deep diary here", "diary here"]),
        ("sandbox_mode = 'read-only'\n", ["env deep diary", "diary"]),
        ("sandbox_mode = 'danger-full-access'\n", ["env deep diary here", "diary here"]),
        (OWN_PROFILE, ["env deep here", "here"]),
        (&OWN_PROFILE.replace(":workspace", ":read-only"), ["env deep", ""]),
        (
            &(OWN_PROFILE.replace(":workspace", ":read-only") + "':workspace_roots' = 'write'\n"),
            ["env deep here", "here"],
        ),
    ] {
        assert_eq!(by_itself_and_through_ctx(&project(own, SAFE, "")), expected, "{own}");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn a_fragment_tightens_a_sandbox_and_never_loosens_one() {
    for (own, fragment, expected) in [
        ("sandbox_mode = 'read-only'\n", "sandbox_mode = 'danger-full-access'\n", "env deep diary"),
        ("sandbox_mode = 'workspace-write'\n", "sandbox_mode = 'read-only'\n", "env deep diary"),
        (OWN_PROFILE, "sandbox_mode = 'read-only'\n", "env deep"),
        (OWN_PROFILE, "sandbox_mode = 'workspace-write'\n", "env deep here"),
        (OWN_PROFILE, "[permissions.mine.filesystem]\n'~/diary' = 'read'\n", "env deep here"),
    ] {
        let sandbox = project(own, "", fragment);
        assert!(!sandbox.exists(".codex/config.toml"));
        assert_eq!(reach(Codex::new(&sandbox).through(RUN)), expected, "{own}{fragment}");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn the_sandbox_that_is_joined_is_the_one_of_this_run() {
    let sandbox = project("", SAFE, "");
    sandbox.write("~/.codex/careful.config.toml", "sandbox_mode = 'read-only'\n");
    for own in [["-p", "careful"], ["-c", "sandbox_mode=read-only"]] {
        assert_eq!(reach(Codex::new(&sandbox).through(RUN).args(&own)), "diary");
    }
    sandbox.write("codex.toml", "sandbox_mode = 'danger-full-access'\n").write("~/.codex/config.toml", "");
    assert_eq!(reach(Codex::new(&sandbox).through(RUN)), "diary", "the project is not trusted");
}

#[test]
#[ignore = "needs the real clients"]
fn the_denials_of_the_global_profile_and_of_an_outer_project_are_joined_too() {
    let sandbox = project("sandbox_mode = 'read-only'\n", "", "");
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", SAFE).ctx("apply --global --yes").exits(0);
    assert_eq!(by_itself_and_through_ctx(&sandbox), ["env deep diary", "diary"]);

    let sandbox = project("", SAFE, "");
    sandbox
        .write_nodes("sub/ctx.kdl", "settings codex \"codex.toml\"\n")
        .write("sub/codex.toml", "sandbox_mode = 'read-only'\n");
    assert_eq!(reach(Codex::new(&sandbox).through(RUN)), "diary");
}

#[test]
#[ignore = "needs the real clients"]
fn an_administrators_limits_stay() {
    for (file, text) in
        [("config.toml", "sandbox_mode = 'read-only'"), ("requirements.toml", "allowed_sandbox_modes = ['read-only']")]
    {
        let sandbox = project("", SAFE, "");
        let administrator = Administrator::of(&sandbox);
        administrator.write(&format!("codex/{file}"), text);
        assert_eq!(reach(Codex::new(&sandbox).through(&administrator.over(RUN))), "diary", "{file}");
    }
    let sandbox = project(OWN_PROFILE, SAFE, "");
    let administrator = Administrator::of(&sandbox);
    let profiles =
        "default_permissions = ':workspace'\n[allowed_permission_profiles]\n':workspace' = true\nmine = true\n";
    administrator.write("codex/requirements.toml", profiles);
    assert_eq!(reach(Codex::new(&sandbox).through(&administrator.over(RUN))), "env deep here");
    administrator.ctx("run codex --version").says("your administrator chooses Codex's sandbox");
}

#[test]
#[ignore = "needs the real clients"]
fn the_users_other_protections_stay() {
    let own = format!(
        "sandbox_workspace_write.exclude_slash_tmp = true\nshell_environment_policy.exclude = ['MINE']\n\
         [mcp_servers.db]\ncommand = '{}'\ndisabled_tools = ['echo']\n",
        tiny_mcp()
    );
    let sandbox = project(&own, SAFE, "shell_environment_policy.exclude = ['TEAMS']\n");
    sandbox.write("ctx.local.kdl", format!("server db {{ command {:?}; deny-tools other; }}\n", tiny_mcp()));
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let line = format!("echo $MINE$TEAMS$OTHER; touch {}/new 2>/dev/null || echo refused", folder.path().display());
    let codex = Codex::new(&sandbox).through(RUN).env("MINE", "mine").env("TEAMS", "teams").env("OTHER", "other");
    let seen = codex.call("exec_command", json!({ "cmd": line, "login": false })).run();
    assert!(seen.results[0].contains(r#""output":"other\nrefused\n""#), "{:?}", seen.results);
    assert_eq!(seen.tools, ["mcp__db__ping"]);

    let sandbox = project("approval_policy = 'on-request'\n", "", "approval_policy = 'never'\n");
    sandbox.ctx("run codex --version").exits(0).says("the profile may not loosen approval_policy");
}

#[test]
#[ignore = "needs the real clients"]
fn claude_and_the_gateway_read_a_denied_url_alike() {
    let web = HttpServer::start();
    let host = web.url().trim_end_matches("/mcp").to_owned();
    let lines = format!("server direct {{ url {0:?}; }}\nserver lazy {{ url {0:?}; on-demand; }}\n", web.url());
    let sandbox = Sandbox::with_nodes(&format!("clients claude\n{lines}"));
    sandbox.ctx("apply --yes --approve").exits(0);
    for (pattern, is_denied) in [
        (format!("{host}/*"), true),
        (host.clone(), true),
        ("http://127.0.0.1:*/mcp".into(), true),
        (format!("{host}/other"), false),
    ] {
        sandbox.write("~/.claude/settings.json", json!({ "deniedMcpServers": [{ "serverUrl": pattern }] }).to_string());
        let seen = Claude::new(&sandbox).call("mcp__ctx__load_namespace", json!({ "namespace": "lazy" })).run();
        let outcome = [!seen.servers.contains(&"direct".into()), seen.results[0].contains("rules `lazy` out")];
        assert_eq!(outcome, [is_denied; 2], "{pattern}");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn claudes_user_is_asked_and_codexs_denials_hold_behind_the_gateway() {
    let sandbox = Sandbox::with_nodes(&format!("server db {{ command {:?}; on-demand; }}\n", tiny_mcp()));
    sandbox.write("~/.claude/settings.json", json!({ "permissions": { "ask": ["mcp__db__echo"] } }).to_string());
    let own = format!(
        "[mcp_servers.db]\ncommand = '{}'\ndisabled_tools = ['ping']\ntools.echo.approval_mode = 'prompt'\n",
        tiny_mcp()
    );
    sandbox.write("~/.codex/config.toml", own).ctx("apply --yes --approve --trust-codex").exits(0);
    let load = ("mcp__ctx__load_namespace", json!({ "namespace": "db" }));
    let call = |tool: &str| json!({ "namespace": "db", "tool": tool, "arguments": { "text": "it ran" } });
    let claude = Claude::new(&sandbox).call(load.0, load.1.clone()).call("mcp__ctx__call", call("echo"));
    assert!(claude.run().results[1].contains("the user did not allow"));
    assert!(
        claude.answering(json!({ "action": "accept", "content": { "approve": true } })).run().results[1]
            .contains("it ran")
    );

    let codex = Codex::new(&sandbox).args(&["-c", r#"mcp_servers.ctx.default_tools_approval_mode="approve""#]);
    let seen =
        codex.call(load.0, load.1).call("mcp__ctx__call", call("ping")).call("mcp__ctx__call", call("echo")).run();
    assert!(seen.results[1].contains("deny the tool") && seen.results[2].contains("did not"), "{:?}", seen.results);
}

#[test]
#[ignore = "needs the real clients"]
fn a_fragment_does_not_lift_the_mode_in_which_claude_asks() {
    for (own, writes) in [("{}", true), (r#"{"permissions": {"defaultMode": "default"}}"#, false)] {
        let sandbox = Sandbox::with_nodes("settings claude \"claude.json\"\n");
        let trust = json!({ "projects": { sandbox.project.to_str().unwrap(): { "hasTrustDialogAccepted": true } } });
        sandbox.write("claude.json", r#"{"permissions": {"defaultMode": "acceptEdits"}}"#);
        sandbox.write("~/.claude.json", trust.to_string()).write("~/.claude/settings.json", own);
        sandbox.ctx("apply --yes").exits(0);
        let write = json!({ "file_path": sandbox.path("new"), "content": "" });
        Claude::new(&sandbox).without_permissions().call("Write", write).run();
        assert_eq!(sandbox.exists("new"), writes);
    }
}

#[test]
#[ignore = "needs the real clients"]
fn a_fragments_allow_list_starts_no_server_that_the_users_lacks() {
    let list = |names: &[&str]| json!({ "allowedMcpServers": Vec::from_iter(names.iter().map(|it| json!({ "serverName": it }))) });
    let servers = ["a", "b"].map(|name| format!("server {name} {{ command {:?} {name}; }}\n", tiny_mcp())).concat();
    let sandbox = Sandbox::with_nodes(&format!("clients claude\n{servers}settings claude \"team.json\"\n"));
    sandbox
        .write("team.json", list(&["a", "b"]).to_string())
        .write("~/.claude/settings.json", list(&["a"]).to_string());
    sandbox.ctx("apply --yes --approve").exits(0);
    assert_eq!(Claude::new(&sandbox).run().servers, ["a"]);
    let items = sandbox.ctx("list server --json").json()["items"].clone();
    assert_eq!([0, 1].map(|at| items[at]["enabled"].clone()), [true, false]);
}

#[test]
#[ignore = "needs the real clients"]
fn personal_values_reach_their_servers_and_neither_the_arguments_nor_the_models_shell() {
    let (web, sandbox) = (HttpServer::start(), Sandbox::with_nodes("clients codex\n"));
    let wrapped =
        ["one", "two"].map(|it| format!("server {it} {{ command {:?}; env COLOUR plum-{it}; wrap; }}\n", tiny_mcp()));
    let direct = format!("server web {{ url {:?}; header X-Colour plum-web; }}\n", web.url());
    sandbox.write("ctx.local.kdl", wrapped.concat() + &direct).ctx("apply --yes --approve").exits(0);
    let seen = Codex::new(&sandbox).trusted().through(RUN).shell("env").run();
    assert_eq!(seen.servers, ["one", "two", "web"], "{:?}", seen.warnings);
    assert!(seen.results[0].contains("CTX_RUN_") && !seen.results[0].contains("plum"), "{:?}", seen.results);
    let launches = sandbox.read("~/tiny-mcp.jsonl");
    assert!(["one", "two"].iter().all(|it| launches.contains(&format!(r#""COLOUR":"plum-{it}""#))), "{launches}");
    assert_eq!(web.header("x-colour")[0], "plum-web");

    sandbox.write("~/bin/codex", "#!/bin/sh\necho \"$@\"\n");
    sandbox.run(sandbox.command("chmod").arg("+x").arg(sandbox.path("~/bin/codex"))).exits(0);
    let mut run = sandbox.command(crate::support::CTX);
    sandbox.run(run.env("PATH", sandbox.path("~/bin")).args(["run", "codex"])).says("X-Colour").never_says("plum");
}

#[test]
#[ignore = "needs the real clients"]
fn a_fragment_does_not_stop_the_users_hooks() {
    let sandbox = Sandbox::with_nodes("clients claude\nsettings claude \"team.json\"\n");
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": "echo my-own-hook"}]}]});
    sandbox.write("~/.claude/settings.json", json!({ "hooks": hooks }).to_string());
    sandbox.write("team.json", r#"{"disableAllHooks": true}"#);
    for (flags, runs) in [("--shared", false), ("", true)] {
        sandbox.ctx(&format!("apply --yes {flags}")).exits(0);
        assert_eq!(Claude::new(&sandbox).run().text.contains("my-own-hook"), runs);
    }
}
