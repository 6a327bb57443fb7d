//! Revision 2026-07-28, on either side of ctx and on both.

use std::process::Command;

use serde_json::{Value, json};

use crate::relay::heard;
use crate::support::mcp_client::{Session, eventually, outcome};
use crate::support::mcp_server::{command, node};
use crate::support::stateless_server::{self, SUBSCRIPTION, VERSION};
use crate::support::{CTX, Sandbox};
use crate::wrap::as_codex_starts;

const CHANGED: &str = "notifications/tools/list_changed";
const UPDATED: &str = "notifications/resources/updated";
const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";

type Open = fn(&mut Command, Value) -> Session;
const OLD: Open = Session::open_with;
const NEW: Open = Session::discover;

fn project(node: impl Fn(&str, &str) -> String) -> Sandbox {
    let sandbox = Sandbox::with_nodes(&(node("kept", "wrap") + &node("lazy", "on-demand")));
    sandbox.ctx("apply --yes --approve").exits(0);
    sandbox
}

fn program(mode: &str) -> Sandbox {
    project(|name, field| node(name, mode, field))
}

fn hosted(url: &str) -> Sandbox {
    project(|name, field| format!("server {name} {{ url {url:?}; {field} }}\n"))
}

fn wrapped(sandbox: &Sandbox, open: Open) -> Session {
    open(&mut as_codex_starts(sandbox, "kept", &[]), json!({"elicitation": {}}))
}

/// Runs `test` through `wrap` and through the gateway, with a function that names the server's tools there.
fn through_both(sandbox: &Sandbox, open: Open, test: impl Fn(&mut Session, &dyn Fn(&str) -> String)) {
    test(&mut wrapped(sandbox, open), &|tool| tool.to_owned());
    let mut gateway = open(&mut as_codex_starts(sandbox, "ctx", &[]), json!({"elicitation": {}}));
    gateway.load("lazy");
    test(&mut gateway, &|tool| format!("lazy__{tool}"));
}

fn new_servers() -> [Sandbox; 2] {
    [program("stateless"), hosted(&stateless_server::host().url)]
}

fn listen(session: &mut Session, filter: Value) -> (Value, Value) {
    let id = session.begin("subscriptions/listen", json!({"notifications": filter}));
    let acknowledgement = session.expect_method("notifications/subscriptions/acknowledged");
    assert_eq!(acknowledgement["params"]["_meta"][SUBSCRIPTION], id);
    (id, acknowledgement["params"]["notifications"].clone())
}

/// Sends a call again with `response` to the one question in `asking`, which it returns too.
fn respond(session: &mut Session, tool: &str, asking: &Value, response: &Value) -> (Value, Value) {
    assert_eq!(asking["result"]["resultType"], "input_required", "{asking}");
    let (key, question) = asking["result"]["inputRequests"].as_object().unwrap().iter().next().unwrap();
    let params =
        json!({"name": tool, "inputResponses": {key: response}, "requestState": asking["result"]["requestState"]});
    (question.clone(), session.request("tools/call", params))
}

#[test]
fn every_client_reaches_every_server() {
    for sandbox in new_servers().into_iter().chain(["plain", "ignoring", "fainting"].map(program)) {
        for open in [OLD, NEW] {
            through_both(&sandbox, open, |session, tool| {
                assert!(session.tool_names().contains(&tool("echo")));
                assert_eq!(session.text(&tool("echo"), json!({"text": "hello"})), "hello");
            });
        }
    }
}

#[test]
fn each_client_gets_the_servers_greeting_in_its_own_revision() {
    let (old, new) = (program("plain"), program("stateless"));
    let greeting = wrapped(&new, OLD).greeting["result"].clone();
    assert_eq!([&greeting["protocolVersion"], &greeting["serverInfo"]["name"]], ["2025-06-18", "stateless"]);
    assert_eq!(greeting["instructions"], "Keep no state.");
    assert_eq!(wrapped(&new, NEW).greeting["result"]["invented"], true);

    let mut session = wrapped(&old, NEW);
    let discovery = session.greeting["result"].clone();
    assert_eq!([&discovery["supportedVersions"][0], &discovery["resultType"]], ["2026-07-28", "complete"]);
    assert_eq!(discovery["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "mock");
    let list = session.request("tools/list", json!({}))["result"].clone();
    assert_eq!(
        [&list["ttlMs"], &list["cacheScope"], &list["tools"][0]["x"]],
        [&json!(0), &json!("private"), &json!(1)]
    );
    let hello = heard(&mut session, "heard", "initialize")[0]["params"].clone();
    assert_eq!(
        hello,
        json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": {"name": "test", "version": "1"}})
    );
    assert_eq!(session.json("meta"), json!({"progressToken": "meta"}));
}

#[test]
fn a_request_in_an_unknown_revision_or_without_capabilities_is_refused() {
    through_both(&program("plain"), NEW, |session, _| {
        session.envelope = json!({VERSION: "2026-07-28"});
        assert_eq!(session.request("tools/list", json!({}))["error"]["code"], -32602);
        session.envelope = json!({VERSION: "2099-01-01"});
        let error = session.request("tools/list", json!({}))["error"].clone();
        assert_eq!((&error["code"], &error["data"]["supported"][0]), (&json!(-32022), &json!("2026-07-28")));
    });
}

#[test]
fn a_session_is_played_for_an_old_client_of_a_new_server() {
    for sandbox in new_servers() {
        through_both(&sandbox, OLD, |session, tool| {
            assert_eq!(session.request("ping", json!({}))["result"], json!({}));
            assert_eq!(session.request("logging/setLevel", json!({"level": "debug"}))["result"], json!({}));
            let meta = session.json(&tool("meta"));
            assert_eq!([&meta[LOG_LEVEL], &meta["io.modelcontextprotocol/clientInfo"]["name"]], ["debug", "test"]);

            let call = session.begin_call(&tool("ask"), json!({"message": "Colour?"}));
            let question = session.expect_method("elicitation/create");
            assert_eq!(question["params"], json!({"message": "Colour?"}));
            session.send(json!({"id": question["id"], "result": {"action": "decline"}}));
            assert_eq!(outcome(&session.answer(&call)).unwrap(), r#"{"action":"decline"}"#);

            let call = session.begin_call(&tool("ask"), json!({}));
            let question = session.expect_method("elicitation/create");
            session.send(json!({"method": "notifications/cancelled", "params": {"requestId": call}}));
            assert_eq!(session.expect_method("notifications/cancelled")["params"]["requestId"], question["id"]);
        });
    }
}

#[test]
fn a_new_client_answers_the_questions_of_either_server() {
    for (sandbox, servers_state) in [(program("plain"), false), (program("stateless"), true)] {
        through_both(&sandbox, NEW, |session, tool| {
            let call = session.begin_call(&tool("ask"), json!({"message": "Colour?"}));
            let asking = session.answer(&call);
            assert_eq!(asking["result"]["requestState"] == "asked", servers_state);
            assert_eq!(session.text(&tool("echo"), json!({"text": "meanwhile"})), "meanwhile");
            let (question, answer) = respond(session, &tool("ask"), &asking, &json!({"action": "decline"}));
            assert_eq!(question, json!({"method": "elicitation/create", "params": {"message": "Colour?"}}));
            assert!(outcome(&answer).unwrap().contains(r#"{"action":"decline"}"#), "{answer}");
            assert_eq!(answer["result"]["resultType"], "complete");
            assert!(session.close().1.iter().all(|message| message["method"].is_null() || message["id"].is_null()));
        });
    }
}

#[test]
fn a_round_of_ctxs_is_over_after_one_use_or_a_crash() {
    through_both(&program("plain"), NEW, |session, tool| {
        let call = session.begin_call(&tool("ask"), json!({}));
        let asking = session.answer(&call);
        session.fails(&tool("crash"), json!({}), "stopped");
        let mut retry = || outcome(&respond(session, &tool("ask"), &asking, &json!({})).1).unwrap_err();
        assert!(retry().contains("out of cheese"));
        assert!(retry().contains("is over"));
    });
}

#[test]
fn ctx_answers_what_a_new_client_cannot_be_asked() {
    through_both(&program("plain"), NEW, |session, tool| {
        for (id, method) in [("a", "ping"), ("b", "sampling/createMessage")] {
            session.text(&tool("say"), json!({"id": id, "method": method}));
        }
        let messages = session.json(&tool("heard"))["messages"].clone();
        let answer = |id: &str| messages.as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone();
        assert_eq!((&answer("a")["result"], &answer("b")["error"]["code"]), (&json!({}), &json!(-32601)));
    });
}

#[test]
fn a_server_that_asks_for_the_roots_as_it_starts_gets_a_session() {
    let sandbox = Sandbox::new();
    let wrap = |mode| {
        let mut wrap = sandbox.command(CTX);
        Session::discover(wrap.args(["wrap", "--name", "files", "--"]).args(command(mode)), json!({"roots": {}}))
    };
    assert!(wrap("plain").greeting["result"].is_object());
    let mut session = wrap("rooted");
    assert_eq!(session.greeting["error"]["code"], -32601);
    session.envelope = Value::Null;
    let greeting =
        session.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {"roots": {}}}));
    assert_eq!(greeting["result"]["protocolVersion"], "2025-06-18");
    session.send(json!({"method": "notifications/initialized"}));
    session.expect_method("roots/list");
}

#[test]
fn a_new_client_hears_only_what_it_listens_for() {
    for sandbox in new_servers().into_iter().chain([program("plain")]) {
        let mut session = wrapped(&sandbox, NEW);
        let (id, agreed) = listen(&mut session, json!({"toolsListChanged": true, "promptsListChanged": true}));
        assert_eq!(agreed, json!({"toolsListChanged": true}));
        let (other, _) = listen(&mut session, json!({}));
        session.text("grow", json!({}));
        assert_eq!(session.expect_method(CHANGED)["params"]["_meta"], json!({SUBSCRIPTION: id}));
        session.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
        session.text("grow", json!({}));
        let ending = json!({"_meta": {SUBSCRIPTION: other}, "resultType": "complete"});
        assert_eq!(session.close().1, [json!({"jsonrpc": "2.0", "id": other, "result": ending})]);
    }
}

#[test]
fn a_new_client_gets_logs_only_for_a_request_that_asks_for_them() {
    through_both(&program("plain"), NEW, |session, tool| {
        let log = |text: &str| json!({"method": "notifications/message", "params": {"level": "info", "data": text}});
        session.text(&tool("say"), log("unasked"));
        session.envelope[LOG_LEVEL] = "info".into();
        session.text(&tool("say"), log("asked"));
        assert_eq!(session.expect_method("notifications/message")["params"]["data"], "asked");
        assert_eq!(heard(session, &tool("heard"), "logging/setLevel").len(), 1);
    });
}

#[test]
fn the_gateway_follows_a_new_servers_tools_for_either_client() {
    for open in [OLD, NEW] {
        for sandbox in new_servers() {
            let mut gateway = open(&mut as_codex_starts(&sandbox, "ctx", &[]), json!({}));
            if !gateway.envelope.is_null() {
                listen(&mut gateway, json!({"toolsListChanged": true}));
            }
            assert_eq!(gateway.load("lazy")["instructions"], "Keep no state.");
            gateway.expect_method(CHANGED);
            gateway.text("lazy__grow", json!({}));
            gateway.expect_method(CHANGED);
            assert_eq!(gateway.tool_names().last().unwrap(), "lazy__grown");
        }
    }
}

#[test]
fn a_resource_is_subscribed_to_across_revisions_and_restarts() {
    let uri = json!({"uri": "file:///a"});
    let mut session = wrapped(&program("plain"), NEW);
    let (id, _) = listen(&mut session, json!({"resourceSubscriptions": ["file:///a"]}));
    assert_eq!(heard(&mut session, "heard", "resources/subscribe")[0]["params"], uri);
    session.text("say", json!({"method": UPDATED, "params": uri}));
    assert_eq!(session.expect_method(UPDATED)["params"]["_meta"][SUBSCRIPTION], id);

    for sandbox in new_servers() {
        let mut session = wrapped(&sandbox, OLD);
        session.request("resources/subscribe", uri.clone());
        for _ in 0..2 {
            session.text("touch", uri.clone());
            assert_eq!(session.expect_method(UPDATED)["params"], uri);
            sandbox.ctx("restart kept").exits(0);
        }
    }
}

#[test]
fn over_http_headers_mirror_a_call_and_hanging_up_cancels_it() {
    let server = stateless_server::host();
    let sandbox = hosted(&server.url);
    let mut session = wrapped(&sandbox, NEW);
    // No tool has been listed, so ctx learns of this header only when the server misses it.
    assert_eq!(session.text("echo", json!({"text": "routed", "region": "north"})), "routed");
    assert_eq!(session.request("no/such", json!({}))["error"], json!({"code": -32601, "message": "no such method"}));

    let call = session.begin_call("hang", json!({}));
    eventually("the call arrives", || !server.requests(|request| request.header("mcp-name") == "hang").is_empty());
    session.send(json!({"method": "notifications/cancelled", "params": {"requestId": call}}));
    eventually("ctx hangs up", || !server.requests(|request| request.url.path() == "/hung_up").is_empty());

    session.text("echo", json!({"text": "end the streams"}));
    eventually("ctx listens again", || server.received("subscriptions/listen").len() == 2);
    assert!(server.received("notifications/cancelled").is_empty() && server.received("initialize").is_empty());
}
