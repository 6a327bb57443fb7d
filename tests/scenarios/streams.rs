//! Streams and sessions over HTTP that break, expire or crowd.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};

use serde_json::{Value, json};

use crate::remote::wrap;
use crate::support::mcp_client::{eventually, outcome};
use crate::support::web_server::{Exchange, WebServer, answer};

const NOTE: &str = r#"{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"hello"}}"#;

#[test]
fn a_stream_that_breaks_off_inside_an_event_goes_on_after_the_one_before() {
    let (call, is_busy) = (Mutex::new(Value::Null), AtomicBool::new(true));
    let server = WebServer::start(move |exchange| match exchange.request.header("last-event-id") {
        "" if exchange.request.is("tools/call") => {
            *call.lock().unwrap() = exchange.request.message.clone();
            exchange.events(&format!("retry: 1\nid: 1\ndata: {NOTE}\n\nid: 2\ndata: {{\"jsonrpc\""));
        }
        "" => exchange.answer("s1"),
        _ if is_busy.swap(false, SeqCst) => exchange.respond(503, &[], ""),
        last => {
            exchange.events(&format!("id: 2\ndata: {}\n\n", answer(&call.lock().unwrap(), &format!("after {last}"))))
        }
    });
    let (_sandbox, mut session) = wrap("--url", &server.url);
    assert_eq!(session.text("any", json!({})), "after 1");
}

#[test]
fn any_line_end_and_a_byte_order_mark_are_read() {
    for (start, end) in [("", "\r"), ("", "\r\n"), ("\u{feff}", "\n"), ("\u{feff}", "\r")] {
        let event =
            move |message: &Value| format!("data: {:#}", answer(message, "read")).replace('\n', "\ndata: ") + "\n\n";
        let stream = Mutex::new(None::<Exchange>);
        let server = WebServer::start(move |exchange| match exchange.request.url.path() {
            "/sse" => {
                let mut stream = stream.lock().unwrap();
                exchange.events(&format!("{start}event: endpoint{end}data: /messages{end}{end}"));
                *stream = Some(exchange);
            }
            _ if exchange.request.message["id"].is_null() => exchange.answer("s1"),
            "/messages" => {
                exchange.respond(202, &[], "");
                stream.lock().unwrap().as_ref().unwrap().write(&event(&exchange.request.message).replace('\n', end));
            }
            _ => {
                exchange.events(&format!("{start}{}", event(&exchange.request.message).replace('\n', end)));
                exchange.await_end();
            }
        });
        for (flag, url) in [("--url", server.url.clone()), ("--sse", server.url.replace("/mcp", "/sse"))] {
            assert_eq!(wrap(flag, &url).1.text("any", json!({})), "read", "{flag} {start:?} {end:?}");
        }
    }
}

#[test]
fn a_session_that_expires_under_parallel_calls_fails_none() {
    for (status, body) in [(404, ""), (400, "Bad Request: No valid session ID provided")] {
        let (sessions, all_three) = (AtomicUsize::new(0), Barrier::new(3));
        let slow = Arc::new(Mutex::new(None::<Exchange>));
        let held = slow.clone();
        let server = WebServer::start(move |exchange| {
            let (request, is_held) = (&exchange.request, held.lock().unwrap().is_some());
            match request.header("mcp-session-id") {
                "" => exchange.answer(&format!("s{}", sessions.fetch_add(1, SeqCst) + 1)),
                "s1" if request.message["params"]["name"] == "slow" => *held.lock().unwrap() = Some(exchange),
                "s1" if is_held && request.method == "POST" => {
                    request.is("tools/call").then(|| all_three.wait());
                    exchange.respond(status, &[], body);
                }
                session => exchange.answer(session),
            }
        });
        let (_sandbox, mut session) = wrap("--url", &server.url);
        let first = session.begin_call("slow", json!({}));
        eventually("the first call arrives", || slow.lock().unwrap().is_some());
        for call in [(); 3].map(|()| session.begin_call("any", json!({}))) {
            assert_eq!(outcome(&session.answer(&call)).unwrap(), "s2");
        }
        slow.lock().unwrap().take().unwrap().answer("s1");
        assert_eq!(outcome(&session.answer(&first)).unwrap(), "s1");
        assert_eq!(server.received("initialize").len(), 2);
    }
}

#[test]
fn notifications_go_on_after_a_server_was_busy_or_has_lost_the_session() {
    let (streams, sessions) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let server = WebServer::start(move |exchange| match exchange.request.method.as_str() {
        "GET" => match streams.fetch_add(1, SeqCst) {
            0 => exchange.events("retry: 1\n\n"),
            1 => exchange.respond(503, &[], ""),
            3 => exchange.respond(404, &[], ""),
            _ => exchange
                .events(&format!("data: {}\n\n", NOTE.replace("hello", exchange.request.header("mcp-session-id")))),
        },
        _ => exchange.answer(&format!("s{}", sessions.fetch_add(exchange.request.is("initialize").into(), SeqCst) + 1)),
    });
    let (_sandbox, mut session) = wrap("--url", &server.url);
    for expected in ["s1", "s2"] {
        assert_eq!(session.expect_method("notifications/message")["params"]["data"], expected);
    }
}

#[test]
fn a_bad_request_that_mentions_a_session_is_sent_once() {
    let server = WebServer::start(|exchange| match exchange.request.is("tools/call") {
        true => exchange.respond(400, &[], "the argument session_id is not a valid session"),
        false => exchange.answer("s1"),
    });
    let (_sandbox, mut session) = wrap("--url", &server.url);
    session.fails("any", json!({}), "HTTP 400 Bad Request the argument session_id");
    assert_eq!([server.received("tools/call").len(), server.received("initialize").len()], [1, 1]);
}

#[test]
fn a_server_that_keeps_no_session_is_not_asked_for_ever() {
    let server = WebServer::start(|exchange| match exchange.request.is("initialize") {
        true => exchange.answer("s1"),
        false => exchange.respond(404, &[], "unknown session"),
    });
    let (_sandbox, mut session) = wrap("--url", &server.url);
    session.fails("any", json!({}), "HTTP 404");
    assert_eq!(server.received("tools/call").len(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_thousand_calls_in_flight_take_no_thread_each() {
    ctx::platform::process::allow_many_connections();
    let held = Arc::new(Mutex::new(Vec::new()));
    let holder = held.clone();
    let server = WebServer::start(move |exchange| match exchange.request.is("tools/call") {
        true => holder.lock().unwrap().push(exchange),
        false => exchange.answer("s1"),
    });
    let (_sandbox, mut session) = wrap("--url", &server.url.replace("127.0.0.1", "localhost"));
    let mut calls = Vec::new();
    // In batches that fit the listener's queue.
    for sent in (100..=1000).step_by(100) {
        calls.extend((calls.len()..sent).map(|n| session.begin_call("echo", json!({"text": n.to_string()}))));
        eventually("the calls arrive", || held.lock().unwrap().len() == sent);
    }
    let threads = std::fs::read_dir(format!("/proc/{}/task", session.process.id())).unwrap().count();
    assert!(threads <= 10, "{threads} threads");
    held.lock().unwrap().drain(..).for_each(|exchange| exchange.answer("s1"));
    for (n, call) in calls.iter().enumerate() {
        assert_eq!(outcome(&session.answer(call)).unwrap(), n.to_string());
    }
}
