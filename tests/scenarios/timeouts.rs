//! Calls that hang, and calls that are given up.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::gateway::serve;
use crate::relay::{heard, through_both};
use crate::support::mcp_client::{Session, eventually, outcome};
use crate::support::mcp_server::node;

fn cancel(session: &mut Session, call: &Value) {
    session.send(json!({"method": "notifications/cancelled", "params": {"requestId": call}}));
}

#[test]
fn only_its_own_progress_keeps_a_call_alive() {
    let (_sandbox, mut session) = serve(&node("db", "plain", "on-demand; timeout tool=3"));
    session.load("db");
    let alive = session.begin("tools/call", json!({"name": "db__hold", "_meta": {"progressToken": 7}}));
    let hung = session.begin("tools/call", json!({"name": "db__hold", "_meta": {"progressToken": 8}}));
    eventually("the hung call times out", || {
        session.text("db__say", json!({"method": "notifications/progress", "params": {"progressToken": 7}}));
        session.text("db__say", json!({"id": "beat", "method": "ping"}));
        let ping = session.expect_method("ping");
        session.send(json!({"id": ping["id"], "result": {}}));
        session.unread.iter().any(|message| message["id"] == hung)
    });
    assert!(outcome(&session.answer(&hung)).unwrap_err().contains("within 3 s"));
    session.text("db__release", json!({}));
    assert_eq!(outcome(&session.answer(&alive)).unwrap(), "released");
}

#[test]
fn the_time_that_the_user_takes_does_not_count() {
    let (_sandbox, mut session) = serve(&node("db", "plain", "on-demand; timeout tool=2"));
    session.load("db");
    let call = session.begin_call("db__ask", json!({}));
    let question = session.expect_method("elicitation/create");
    thread::sleep(Duration::from_millis(2500));
    session.send(json!({"id": question["id"], "result": {"action": "decline"}}));
    assert!(outcome(&session.answer(&call)).unwrap().contains("decline"));
}

#[cfg(unix)]
#[test]
fn calls_cancelled_at_a_server_that_no_longer_reads_are_freed_and_it_is_restarted() {
    use crate::relay::processes::resident_kib;
    through_both("plain", |_, session, tool| {
        let (before, text) = (session.json(&tool("pid")), "x".repeat(1 << 20));
        let hung = session.begin_call(&tool("hang"), json!({}));
        let empty_kib = resident_kib(session);
        for call in [(); 50].map(|()| session.begin_call(&tool("echo"), json!({"text": text}))) {
            cancel(session, &call);
        }
        assert_ne!(session.json(&tool("pid")), before);
        assert!(outcome(&session.answer(&hung)).unwrap_err().contains("stopped reading its input"));
        let kib = resident_kib(session);
        // Half of what the calls hold, since the allocator gives freed pages back only after a while.
        assert!(kib < empty_kib + 25 * 1024, "grew from {empty_kib} to {kib} KiB");
    });
}

#[test]
fn answers_to_many_cancelled_calls_are_no_flood() {
    through_both("plain", |_, session, tool| {
        let before = session.json(&tool("pid"));
        let calls: Vec<_> = (0..12_000).map(|_| session.begin_call(&tool("hold"), json!({}))).collect();
        session.text(&tool("echo"), json!({}));
        session.unread.clear();
        calls.iter().for_each(|call| cancel(session, call));
        assert_eq!(heard(session, &tool("heard"), "notifications/cancelled").len(), calls.len());
        session.text(&tool("release"), json!({}));
        assert_eq!(session.json(&tool("pid")), before);
    });
}
