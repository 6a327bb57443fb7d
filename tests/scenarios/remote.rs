//! Servers that are reached by URL, played by a local HTTP server.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::support::mcp_client::Session;
use crate::support::{CTX, Sandbox};
use crate::wrap::as_codex_starts;

/// A status, headers and a body.
type Answer = (u16, Vec<(&'static str, String)>, String);

/// Serves `answer` on a free port. Returns the origin, and a line for each request.
fn host(answer: impl Fn(&Request, &Value) -> Answer + Send + 'static) -> (String, Receiver<String>) {
    let server = Server::http("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", server.server_addr());
    let (log, requests) = mpsc::channel();
    thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let message = serde_json::from_reader(request.as_reader()).unwrap_or_default();
            let headers = ["authorization", "mcp-session-id", "mcp-protocol-version"].map(|it| header(&request, it));
            let _ = log.send(format!("{} {} {}", request.method(), request.url(), headers.join("|")));
            let (status, headers, body) = answer(&request, &message);
            let mut response = Response::from_data(body).with_status_code(status);
            headers.into_iter().for_each(|(name, value)| response.add_header(Header::from_bytes(name, value).unwrap()));
            let _ = request.respond(response);
        }
    });
    (origin, requests)
}

fn header(request: &Request, name: &'static str) -> String {
    request.headers().iter().find(|it| it.field.equiv(name)).map(|it| it.value.to_string()).unwrap_or_default()
}

/// What a plain server answers, in `session`. Every tool returns the session's name.
fn answer(message: &Value, session: &str) -> Answer {
    let result = json!({"protocolVersion": "2025-06-18", "content": [{"type": "text", "text": session}]});
    let body = format!("{:#}", json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
    let headers = vec![("content-type", "application/json".into()), ("mcp-session-id", session.into())];
    if message["id"].is_null() { (202, vec![], String::new()) } else { (200, headers, body) }
}

fn events(body: String) -> Answer {
    (200, vec![("content-type", "text/event-stream".into())], body)
}

pub fn wrap(flag: &str, url: &str) -> (Sandbox, Session) {
    let sandbox = Sandbox::without_git();
    let session = Session::open(sandbox.command(CTX).args(["wrap", "--name", "web", flag, url]));
    (sandbox, session)
}

fn refusal(flag: &str, url: &str) -> String {
    wrap(flag, url).1.greeting["error"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn codex_gets_variables_in_a_url_and_the_session_is_ended() {
    let (origin, requests) = host(|request, message| match request.url() {
        "/shop" => (307, vec![("location", "old/../shop/".into())], String::new()),
        _ => answer(message, "s1"),
    });
    let fields = format!(r#"url "{origin}/${{TEAM}}"; header Authorization "Key ${{TOKEN}}"; wrap"#);
    let sandbox = Sandbox::with_nodes(&format!("server web {{ {fields} }}\n"));
    sandbox.ctx("apply --yes").exits(0);
    let mut session = Session::open(&mut as_codex_starts(&sandbox, "web", &[("TEAM", "shop"), ("TOKEN", "t0")]));
    assert_eq!(session.text("any", json!({})), "s1");
    session.close();
    let requests: Vec<_> = requests.try_iter().collect();
    assert_eq!(requests[..2], ["POST /shop Key t0||", "POST /shop/ Key t0||"]);
    assert!(requests.contains(&"DELETE /shop/ Key t0|s1|2025-06-18".to_owned()), "{requests:?}");
}

#[test]
fn an_expired_session_is_opened_again_without_failing_the_call() {
    let current = Arc::new(Mutex::new("s1"));
    let known = current.clone();
    let (origin, _) = host(move |request, message| match (header(request, "mcp-session-id"), *known.lock().unwrap()) {
        (given, known) if given.is_empty() || given == known => answer(message, known),
        _ => (404, vec![], String::new()),
    });
    let (_sandbox, mut session) = wrap("--url", &origin);
    assert_eq!(session.text("any", json!({})), "s1");
    *current.lock().unwrap() = "s2";
    assert_eq!(session.text("any", json!({})), "s2");
}

#[test]
fn a_stream_that_breaks_off_is_resumed_and_other_faults_fail_one_call() {
    let (origin, _) = host(|request, message| match message["params"]["name"].as_str() {
        Some("resumed") => events(format!(": hello\r\nid: {}\r\nretry: 1\r\ndata:\r\n\r\n", message["id"])),
        Some("unread") => (200, vec![], r#"{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"what?"}}"#.into()),
        Some("misaddressed") => answer(&json!({"id": 999}), "s1"),
        Some("silent") => events(String::new()),
        Some("broken") => (500, vec![], "the disk is full".into()),
        _ => match header(request, "last-event-id").parse::<u64>() {
            Ok(id) => events(format!("data: {}\n\n", answer(&json!({"id": id}), "late").2.replace('\n', "\ndata: "))),
            Err(_) => answer(message, "s1"),
        },
    });
    let (_sandbox, mut session) = wrap("--url", &origin);
    session.fails("silent", json!({}), "without an answer");
    session.fails("misaddressed", json!({}), "without an answer");
    session.fails("unread", json!({}), "what?");
    session.fails("broken", json!({}), "HTTP 500 Internal Server Error the disk is full");
    assert_eq!(session.text("resumed", json!({})), "late");
}

#[test]
fn headers_never_go_to_another_origin() {
    let (other, requests) = host(|_, message| answer(message, "s1"));
    let (origin, _) = host(move |request, _| match request.url() {
        "/sse" => events(format!("event: endpoint\ndata: {other}/messages\n\n")),
        _ => (307, vec![("location", other.clone())], String::new()),
    });
    assert!(refusal("--url", &origin).contains("HTTP 307"));
    assert!(refusal("--sse", &format!("{origin}/sse")).contains("another origin"));
    assert_eq!(requests.try_iter().count(), 0);
}

#[test]
fn a_refusal_is_explained_and_not_repeated() {
    let (origin, requests) = host(|_, _| (401, vec![], String::new()));
    assert_eq!(refusal("--url", &origin), "server `web` needs a login (HTTP 401). Run `ctx login web`");
    assert_eq!(requests.try_iter().count(), 1);
    let sandbox = Sandbox::without_git();
    let mut keyed = sandbox.command(CTX);
    let mut keyed = Session::open(keyed.args(["wrap", "--name", "web", "--header", "X-Key: wrong", "--url", &origin]));
    keyed.fails("any", json!({}), "HTTP 401 Unauthorized (ctx sends the profile's headers");
    assert!(refusal("--url", "not a url").contains("is not an http or https URL"));
}
