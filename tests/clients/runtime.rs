//! The gateway and the wrapper, started by the real clients from the entries that `ctx apply` writes.

use serde_json::{Value, json};

use crate::harness::{Claude, Codex, HttpServer, Seen, Tmux, seal, tiny_mcp};
use crate::support::mcp_server::{command, node};
use crate::support::oauth_server::{Provider, log_in};
use crate::support::{CTX, Sandbox, stateless_server};

/// The toolbox lets the scripted model do from outside what a user or a fault would.
const OUTSIDE: &str = r##"
toolbox outside {
    tool kill {
        command sh -c "pid=$(cat pid); kill -KILL $pid; while kill -0 $pid; do sleep 0.05; done 2>/dev/null"
    }
    tool switch {
        command ctx switch quiet --yes
    }
}
profile quiet {
    disable server db
}
"##;

fn project() -> Sandbox {
    let db = node("db", "plain", r#"on-demand; description "Shop data"; env KEY "${TOKEN}""#);
    let wrapped = node("kept", "plain", r#"wrap; env KEY "key ${TOKEN} ${LEVEL:-info}""#);
    let sandbox = Sandbox::with_nodes(&format!("{db}{wrapped}{OUTSIDE}"));
    sandbox.ctx("apply --yes --approve").exits(0);
    sandbox
}

/// Without a terminal, Codex cancels a tool that is not read-only.
fn codex(sandbox: &Sandbox) -> Codex<'_> {
    let approve = r#"mcp_servers.ctx.default_tools_approval_mode="approve""#;
    Codex::new(sandbox).trusted().args(&["-c", approve]).env("TOKEN", "t0")
}

#[track_caller]
fn assert_results(seen: &Seen, expected: &[&str]) {
    assert_eq!(seen.results.len(), expected.len());
    for (result, expected) in seen.results.iter().zip(expected) {
        assert!(result.contains(expected), "expected {expected:?} in {result:?}\n{:?}", seen.warnings);
    }
}

#[test]
#[ignore = "needs the real clients"]
fn claude_loads_a_namespace_calls_its_tool_and_follows_a_switch() {
    let sandbox = project();
    let seen = Claude::new(&sandbox)
        .cwd("sub")
        .env("TOKEN", "t0")
        .call("mcp__ctx__load_namespace", json!({"namespace": "db"}))
        .call("mcp__ctx__db__echo", json!({"text": "through the gateway"}))
        .call("mcp__ctx__load_namespace", json!({"namespace": "outside"}))
        .call("mcp__ctx__outside__switch", json!({}))
        .call("mcp__ctx__call", json!({"namespace": "db", "tool": "echo"}))
        .run();
    assert_eq!(seen.servers, ["ctx", "kept"], "{:?}", seen.warnings);
    assert!(seen.text.contains("db (Shop data)") && !seen.tools.contains(&"mcp__ctx__db__echo".into()));
    assert!(seen.requests[1].to_string().contains("mcp__ctx__db__pid"), "the new tools came late");
    assert_results(
        &seen,
        &["db__echo", "through the gateway", "outside__switch", "quiet", "the profile disables `db`"],
    );
}

#[test]
#[ignore = "needs the real clients"]
fn codex_loads_a_namespace_calls_its_tool_and_follows_a_switch() {
    let sandbox = project();
    let seen = codex(&sandbox)
        .cwd("sub")
        .call("mcp__ctx__load_namespace", json!({"namespace": "db"}))
        .call("mcp__ctx__call", json!({"namespace": "db", "tool": "process"}))
        .call("mcp__ctx__load_namespace", json!({"namespace": "outside"}))
        .call("mcp__ctx__call", json!({"namespace": "outside", "tool": "switch"}))
        .call("mcp__ctx__call", json!({"namespace": "db", "tool": "echo"}))
        .run();
    assert_eq!(seen.servers, ["ctx", "kept"], "{:?}", seen.warnings);
    assert!(seen.requests[0].to_string().contains("db (Shop data)"));
    assert_results(&seen, &["db__echo", r#"\"KEY\":\"t0\""#, "outside__switch", "quiet", "the profile disables `db`"]);
}

#[test]
#[ignore = "needs the real clients"]
fn both_call_a_wrapped_server_again_after_it_was_killed() {
    let calls = [
        ("mcp__kept__pid", json!({"file": "pid"})),
        ("mcp__ctx__load_namespace", json!({"namespace": "outside"})),
        ("mcp__ctx__call", json!({"namespace": "outside", "tool": "kill"})),
        ("mcp__kept__echo", json!({"text": "alive again"})),
        ("mcp__kept__pid", json!({})),
    ];
    let sandbox = project();
    let check = |seen: Seen| {
        assert!(seen.results[3].contains("alive again"), "{:?}", seen.results);
        let killed = sandbox.read("pid");
        assert!(seen.results[0].contains(&killed) && !seen.results[4].contains(&killed), "{:?}", seen.results);
    };
    let claude = Claude::new(&sandbox).cwd("sub").env("TOKEN", "t0");
    check(calls.iter().fold(claude, |it, (tool, arguments)| it.call(tool, arguments.clone())).run());
    let codex = codex(&sandbox).cwd("sub");
    check(calls.iter().fold(codex, |it, (tool, arguments)| it.call(tool, arguments.clone())).run());
}

#[test]
#[ignore = "needs the real clients"]
fn both_reach_a_wrapped_sse_server_with_variables() {
    let web = HttpServer::start();
    let url = web.sse_url().replace("/sse", "/${PLACE:-sse}");
    let profile = format!(r#"server old {{ url "{url}" transport=sse; header X-Key "key ${{TOKEN}}"; wrap; }}"#);
    let sandbox = Sandbox::with_nodes(&profile);
    sandbox.ctx("apply --yes --approve").exits(0);
    let (tool, arguments) = ("mcp__old__echo", json!({"text": "hello"}));
    assert_results(&Claude::new(&sandbox).env("TOKEN", "t0").call(tool, arguments.clone()).run(), &["hello"]);
    assert_results(&Codex::new(&sandbox).trusted().env("TOKEN", "t1").call(tool, arguments).run(), &["hello"]);
    assert_eq!(web.header("x-key"), ["key t0", "key t1"]);
}

/// Has each client call `tool` of the servers `kept` and `lazy`, so through `wrap` and through the gateway.
fn call_through_both(sandbox: &Sandbox, tool: &str, arguments: Value, expected: [&str; 2]) {
    let calls = [
        (format!("mcp__kept__{tool}"), arguments.clone()),
        ("mcp__ctx__load_namespace".to_owned(), json!({"namespace": "lazy"})),
        ("mcp__ctx__call".to_owned(), json!({"namespace": "lazy", "tool": tool, "arguments": arguments})),
    ];
    let claude = Claude::new(sandbox).answering(json!({"action": "accept", "content": {"colour": "mauve"}}));
    let seen = calls.iter().fold(claude, |it, (tool, arguments)| it.call(tool, arguments.clone())).run();
    assert_results(&seen, &[expected[0], "lazy__", expected[0]]);
    let seen = calls.iter().fold(codex(sandbox), |it, (tool, arguments)| it.call(tool, arguments.clone())).run();
    assert_results(&seen, &[expected[1], "lazy__", expected[1]]);
}

fn kept_and_lazy(node: impl Fn(&str, &str) -> String) -> Sandbox {
    let sandbox = Sandbox::with_nodes(&(node("kept", "wrap") + &node("lazy", "on-demand")));
    sandbox.ctx("apply --yes --approve").exits(0);
    sandbox
}

fn at_url(url: &str) -> Sandbox {
    kept_and_lazy(|name, field| format!("server {name} {{ url {url:?}; {field} }}\n"))
}

#[test]
#[ignore = "needs the real clients"]
fn both_call_a_server_that_speaks_only_the_revision_without_sessions() {
    seal();
    for sandbox in [kept_and_lazy(|name, field| node(name, "stateless", field)), at_url(&stateless_server::host().url)]
    {
        call_through_both(&sandbox, "echo", json!({"text": "no session"}), ["no session"; 2]);
    }
}

/// Codex, without a terminal, declines by itself.
#[test]
#[ignore = "needs the real clients"]
fn both_answer_the_question_of_a_server_of_either_kind() {
    let form = json!({"type": "object", "properties": {"colour": {"type": "string"}}, "required": ["colour"]});
    for mode in ["stateless", "asking"] {
        let sandbox = kept_and_lazy(|name, field| node(name, mode, field));
        call_through_both(&sandbox, "ask", json!({"message": "Colour?", "requestedSchema": form}), ["mauve", "action"]);
    }
}

#[test]
#[ignore = "needs the real clients"]
fn both_call_a_server_that_needs_a_login() {
    seal();
    let provider = Provider::start();
    let sandbox = at_url(&provider.url());
    let seen = Claude::new(&sandbox).call("mcp__ctx__load_namespace", json!({"namespace": "lazy"})).run();
    assert_results(&seen, &["Run `ctx login lazy`"]);
    log_in(&sandbox, "kept --no-keyring").exits(0);
    provider.expire_access();
    call_through_both(&sandbox, "echo", json!({"text": "logged in"}), ["logged in"; 2]);
}

#[test]
#[ignore = "needs the real clients"]
fn a_server_that_asks_for_the_roots_as_it_starts_has_them_before_its_first_call() {
    let sandbox = kept_and_lazy(|name, field| node(name, "rooted", field));
    let seen = Claude::new(&sandbox)
        .call("mcp__kept__heard", json!({}))
        .call("mcp__ctx__load_namespace", json!({"namespace": "lazy"}))
        .call("mcp__ctx__lazy__heard", json!({}))
        .run();
    let root = format!("file://{}", sandbox.project.display());
    assert_results(&seen, &[&root, "lazy__heard", &root]);
}

#[test]
#[ignore = "needs the real clients"]
fn only_the_user_approves_a_command_that_the_model_adds() {
    let sandbox = project();
    sandbox.write("ctx.local.kdl", "integrate manage\n").ctx("apply --yes").exits(0);
    let (add, server) =
        ("mcp__ctx__add_server", json!({"name": "new", "command": command("plain"), "on_demand": true}));
    let (load, namespace) = ("mcp__ctx__load_namespace", json!({"namespace": "new"}));

    let unattended = codex(&sandbox).args(&["--dangerously-bypass-approvals-and-sandbox"]);
    let seen = unattended.call(add, server.clone()).call(load, namespace.clone()).run();
    assert_results(&seen, &["not approved", "no namespace `new`"]);
    let claude = Claude::new(&sandbox).env("TOKEN", "t0").call(add, server).call(load, namespace);
    assert_results(&claude.run(), &["not approved", "no namespace `new`"]);
    let accepting = claude.answering(json!({"action": "accept", "content": {"approve": true}}));
    assert_results(&accepting.run(), &["+server new", "new__echo"]);
}

#[test]
#[ignore = "needs tmux"]
fn in_a_terminal_the_gateway_says_what_it_waits_for() {
    let sandbox = Sandbox::new();
    Tmux::start(&sandbox, "ctx serve").shows("Waiting for MCP messages");
}

#[test]
#[ignore = "needs the real clients"]
fn both_start_servers_with_variables_that_they_never_see() {
    let uses = r#"env KEY "${TOKEN} ${FILED}""#;
    let tool = r#"tool check { command sh "-c" "echo $KEY | tr a-z A-Z"; }"#;
    let kept = format!("server kept {{ command {:?}; {uses}; wrap; }}\n", tiny_mcp());
    let sandbox = Sandbox::with_nodes(&format!("{kept}toolbox box {{ {uses}; {tool}; }}\n"));
    // Codex hands on the place of the global profile only if the entry names its variable.
    let config = sandbox.path("~/elsewhere").to_str().unwrap().to_owned();
    sandbox.write_nodes("~/elsewhere/ctx/ctx.kdl", "variable TOKEN { command cat vault; }\n");
    sandbox.write("~/elsewhere/ctx/vault", "from-vault\n").write("~/.env", "FILED=from-file\n");
    sandbox.write("ctx.local.kdl", "variables \"~/.env\"\n");
    sandbox.run(sandbox.command(CTX).args(["apply", "--yes", "--approve"]).env("XDG_CONFIG_HOME", &config)).exits(0);

    let calls = [
        ("mcp__kept__ping", json!({})),
        ("mcp__ctx__load_namespace", json!({"namespace": "box"})),
        ("mcp__ctx__call", json!({"namespace": "box", "tool": "check"})),
    ];
    let check = |seen: Seen| {
        assert_results(&seen, &["pong", "box__check", "FROM-VAULT FROM-FILE"]);
        assert!(seen.requests.iter().all(|it| !it.to_string().contains("from-vault")));
        assert!(sandbox.read("~/tiny-mcp.jsonl").contains(r#""KEY":"from-vault from-file""#));
        sandbox.write("~/tiny-mcp.jsonl", "");
    };
    let claude = Claude::new(&sandbox).cwd("sub").env("XDG_CONFIG_HOME", &config);
    check(calls.iter().fold(claude, |it, (tool, arguments)| it.call(tool, arguments.clone())).run());
    let codex = codex(&sandbox).env("TOKEN", "").cwd("sub").env("XDG_CONFIG_HOME", &config);
    check(calls.iter().fold(codex, |it, (tool, arguments)| it.call(tool, arguments.clone())).run());
}
