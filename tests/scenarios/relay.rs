//! What holds for a server both behind `ctx wrap` and behind `ctx serve`.

use serde_json::{Value, json};

use crate::support::mcp_client::{Session, outcome};
use crate::support::mcp_server::{self, ODD_RESULT};
use crate::support::{CTX, Sandbox};

/// Runs `test` on the mock through each front end, with a function that names the mock's tools there.
pub fn through_both(mode: &str, test: impl Fn(&Sandbox, &mut Session, &dyn Fn(&str) -> String)) {
    let sandbox = Sandbox::with_nodes(&mcp_server::node("mock", mode, "on-demand"));
    sandbox.ctx("apply --yes --approve").exits(0);
    let capabilities = json!({"elicitation": {}, "invented": {"by": "the client"}});
    let mut wrap = sandbox.command(CTX);
    wrap.args(["wrap", "--name", "mock", "--"]).args(mcp_server::command(mode));
    test(&sandbox, &mut Session::open_with(&mut wrap, capabilities.clone()), &|tool| tool.to_owned());
    let mut gateway = Session::open_with(sandbox.command(CTX).arg("serve"), capabilities);
    gateway.load("mock");
    test(&sandbox, &mut gateway, &|tool| format!("mock__{tool}"));
}

pub fn heard(session: &mut Session, tool: &str, method: &str) -> Vec<Value> {
    let heard = session.json(tool);
    heard["messages"].as_array().unwrap().iter().filter(|it| it["method"] == method).cloned().collect()
}

#[test]
fn results_and_errors_keep_their_bytes() {
    through_both("plain", |_, session, tool| {
        let id = session.begin_call(&tool("odd"), json!({}));
        assert_eq!(session.line(), format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{ODD_RESULT}}}"#));
        let id = session.begin_call(&tool("fail"), json!({}));
        assert_eq!(session.answer(&id)["error"], json!({"code": 7, "message": "no", "data": {"why": "because"}}));
    });
}

#[test]
fn discovery_without_a_revision_is_refused_at_once_and_bad_lines_cost_nothing() {
    through_both("plain", |_, session, tool| {
        assert_eq!(session.request("server/discover", json!({}))["error"]["code"], -32601);
        session.write("{not json");
        assert_eq!(session.answer(&Value::Null)["error"]["code"], -32700);
        session.write(r#"{"id":"bare","method":"ping"}"#);
        assert_eq!(session.answer(&json!("bare"))["error"]["code"], -32600);
        assert_eq!(session.text(&tool("echo"), json!({"text": "still here"})), "still here");
    });
}

#[test]
fn two_requests_with_one_id_both_get_an_answer() {
    through_both("plain", |_, session, tool| {
        for name in ["hold", "release"] {
            session.send(json!({"id": 1, "method": "tools/call", "params": {"name": tool(name)}}));
        }
        assert_eq!([(); 2].map(|()| outcome(&session.answer(&json!(1))).unwrap()), ["released", "done"]);
    });
}

#[test]
fn calls_overlap_and_report_progress() {
    through_both("plain", |_, session, tool| {
        let held = session.begin_call(&tool("hold"), json!({}));
        assert_eq!(session.expect_method("notifications/progress")["params"]["progressToken"], tool("hold"));
        assert_eq!(session.text(&tool("release"), json!({})), "done");
        assert_eq!(outcome(&session.answer(&held)).unwrap(), "released");
    });
}

#[test]
fn a_cancellation_names_the_call_as_the_server_knows_it() {
    through_both("plain", |_, session, tool| {
        let held = session.begin_call(&tool("hold"), json!({}));
        session.expect_method("notifications/progress");
        session.send(json!({"method": "notifications/cancelled", "params": {"requestId": held, "reason": "bored"}}));
        let known_as = session.json(&tool("heard"))["held"][0].clone();
        let cancellations = heard(session, &tool("heard"), "notifications/cancelled");
        assert_eq!(cancellations[0]["params"], json!({"requestId": known_as, "reason": "bored"}));
        session.text(&tool("release"), json!({}));
        assert!(session.close().1.iter().all(|message| message["id"] != held));
    });
}

#[test]
fn the_servers_own_requests_reach_the_client() {
    through_both("plain", |_, session, tool| {
        let call = session.begin_call(&tool("ask"), json!({"message": "Colour?"}));
        let question = session.expect_method("elicitation/create");
        assert_eq!(question["params"], json!({"message": "Colour?"}));
        session.send(json!({"id": question["id"], "result": {"action": "accept"}}));
        let seen: Value = serde_json::from_str(&outcome(&session.answer(&call)).unwrap()).unwrap();
        assert_eq!(seen, json!({"jsonrpc": "2.0", "id": "question", "result": {"action": "accept"}}));
    });
}

#[test]
fn a_crash_fails_the_calls_in_flight_and_the_session_is_replayed() {
    through_both("plain", |_, session, tool| {
        session.request("logging/setLevel", json!({"level": "debug"}));
        let held = session.begin_call(&tool("ask"), json!({}));
        let question = session.expect_method("elicitation/create");
        let cause = session.fails(&tool("crash"), json!({}), "server `mock` stopped");
        assert!(cause.contains(": 9)") && cause.ends_with("out of cheese"), "{cause}");
        assert_eq!(outcome(&session.answer(&held)), Err(cause));
        assert_eq!(session.expect_method("notifications/cancelled")["params"]["requestId"], question["id"]);

        let replayed = session.json(&tool("heard"))["messages"].clone();
        assert_eq!(replayed[0]["params"]["capabilities"]["invented"]["by"], "the client");
        assert_eq!(replayed[1]["method"], "notifications/initialized");
        assert_eq!(replayed[2]["params"], json!({"level": "debug"}));
    });
}

#[test]
fn a_crash_loop_ends_until_a_restart() {
    through_both("plain", |sandbox, session, tool| {
        for _ in 0..4 {
            session.fails(&tool("crash"), json!({}), "ctx restarts it");
        }
        session.fails(&tool("crash"), json!({}), "gave up after 5 failures in a row; `ctx restart mock` tries again");
        session.fails(&tool("echo"), json!({}), "out of cheese");
        sandbox.ctx("restart mock").exits(0);
        assert_eq!(session.text(&tool("echo"), json!({"text": "back"})), "back");
        session.close();
    });
}

#[test]
fn restart_replaces_the_process_under_a_connected_client() {
    through_both("plain", |sandbox, session, tool| {
        let before = session.json(&tool("pid"));
        let held = session.begin_call(&tool("hold"), json!({}));
        session.expect_method("notifications/progress");
        sandbox.ctx("restart mock").exits(0).says("Restarted mock");
        assert_eq!(outcome(&session.answer(&held)).unwrap_err(), "server `mock` was restarted during this call");
        assert_ne!(session.json(&tool("pid")), before);

        sandbox.run(sandbox.command(CTX).current_dir(&sandbox.home).args(["restart", "mock"])).exits(2);
        session.process.kill().unwrap();
        session.process.wait().unwrap();
        sandbox.ctx("restart mock").exits(2).says("not_running");
    });
}

#[test]
fn floods_and_oversized_messages_fail_with_their_cause() {
    through_both("plain", |_, session, tool| {
        for (fault, cause) in [("endless", "limit of 32 MiB"), ("babble", "flooded"), ("flood", "flooded")] {
            session.fails(&tool(fault), json!({}), cause);
            assert_eq!(session.text(&tool("echo"), json!({"text": fault})), fault);
        }
        let text = "x".repeat(32 << 20);
        session.write(&format!(r#"{{"method":"tools/call","params":{{"text":"{text}"}},"jsonrpc":"2.0","id":"big"}}"#));
        assert!(outcome(&session.answer(&json!("big"))).unwrap_err().contains("limit of 32 MiB"));
        let text = &text[..1 << 20];
        assert_eq!(session.text(&tool("echo"), json!({"text": text})), text);
    });
}

#[cfg(unix)]
pub mod processes {
    use rustix::process::Signal;

    use super::*;
    use crate::support::mcp_client::{eventually, is_running, signal};

    #[test]
    fn no_process_is_left_behind_however_ctx_ends() {
        for ending in [None, Some(Signal::INT), Some(Signal::TERM), Some(Signal::KILL)] {
            through_both("stubborn", |_, session, tool| {
                let family = [session.json(&tool("pid")), session.json(&tool("spawn"))];
                assert!(family.iter().all(is_running));
                match ending {
                    Some(ending) => signal(&json!(session.process.id()), ending),
                    None => assert_eq!(session.close().0, Some(0)),
                }
                eventually("the server and its child end", || !family.iter().any(is_running));
            });
        }
    }

    #[test]
    fn a_killed_servers_children_end_too() {
        through_both("plain", |_, session, tool| {
            let (server, child) = (session.json(&tool("pid")), session.json(&tool("spawn")));
            signal(&server, Signal::KILL);
            eventually("the child ends", || !is_running(&child));
            assert_ne!(session.json(&tool("pid")), server);
        });
    }

    pub fn resident_kib(session: &Session) -> u64 {
        let mut ps = std::process::Command::new("ps");
        let output = ps.args(["-o", "rss=", "-p", &session.process.id().to_string()]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse().unwrap()
    }

    #[test]
    fn ten_thousand_calls_with_random_kills_each_get_one_answer_in_flat_memory() {
        const BATCH: usize = 100;
        through_both("plain", |_, session, tool| {
            let mut random = fastrand::Rng::with_seed(7);
            let (mut failed, mut warm_kib) = (0, 0);
            for batch in 0..10_000 / BATCH {
                let mut pid = None;
                eventually("the server is back", || {
                    pid = session.call(&tool("pid"), json!({})).ok();
                    pid.is_some()
                });
                let victim: Value = pid.unwrap().parse().unwrap();
                let kill_at = random.usize(..2 * BATCH);
                let mut calls = Vec::new();
                for index in 0..BATCH {
                    let text = format!("{batch}/{index}/{}", "x".repeat(1000));
                    calls.push((session.begin_call(&tool("echo"), json!({"text": text})), text));
                    if index == kill_at {
                        signal(&victim, Signal::KILL);
                    }
                }
                for (id, text) in calls {
                    match outcome(&session.answer(&id)) {
                        Ok(echo) => assert_eq!(echo, text),
                        Err(cause) => {
                            assert!(cause.contains("stopped (signal: 9"), "{cause}");
                            failed += 1;
                        }
                    }
                }
                if batch == 20 {
                    warm_kib = resident_kib(session);
                }
            }
            // Keeping the other 8,000 calls would take 8 MiB.
            let final_kib = resident_kib(session);
            assert!(final_kib < warm_kib + 3072, "grew from {warm_kib} to {final_kib} KiB");
            assert!((1..5000).contains(&failed), "{failed} calls failed");
            println!("{failed} calls were in flight at a kill; {warm_kib} KiB, then {final_kib} KiB");
            let second_answers: Vec<_> = session.close().1.into_iter().filter(|it| !it["id"].is_null()).collect();
            assert_eq!(second_answers, [] as [Value; 0]);
        });
    }
}
