//! MCP servers that tell how a client reached them. Each has the tools `echo` and `ping`.

#[path = "../../support/tiny_mcp/answer.rs"]
mod answer;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::Value;
use tiny_http::{Method, Request};

use super::web::{Web, respond};
use crate::support::Sandbox;

/// The path of a stdio server that takes any arguments.
pub fn tiny_mcp() -> &'static str {
    static PROGRAM: LazyLock<String> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--offline", "--example=tiny-mcp", "--message-format=json"]);
        let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
        let program = messages.filter_map(|message| message["executable"].as_str().map(str::to_owned)).last();
        program.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    });
    &PROGRAM
}

#[derive(Debug, serde::Deserialize)]
pub struct Launched {
    pub args: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
}

/// Each start of [`tiny_mcp`] in `sandbox` since the last call.
pub fn launches(sandbox: &Sandbox) -> Vec<Launched> {
    let record = std::fs::read_to_string(sandbox.path("~/tiny-mcp.jsonl")).unwrap_or_default();
    sandbox.write("~/tiny-mcp.jsonl", "");
    record.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub struct HttpServer {
    web: Web,
    headers: Arc<Mutex<Vec<(String, String)>>>,
}

impl HttpServer {
    pub fn start() -> Self {
        let headers = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&headers);
        let mut stream = None;
        let web = Web::serve(move |request, body| {
            let pairs = request.headers().iter().map(|it| (it.field.to_string(), it.value.to_string()));
            kept.lock().unwrap().extend(pairs);
            handle(request, &body, &mut stream);
        });
        Self { web, headers }
    }

    /// The address for streamable HTTP.
    pub fn url(&self) -> String {
        format!("{}/mcp", self.web.url)
    }

    pub fn sse_url(&self) -> String {
        format!("{}/sse", self.web.url)
    }

    /// The different values that a header has had since the last call about it.
    pub fn header(&self, name: &str) -> Vec<String> {
        let mut headers = self.headers.lock().unwrap();
        let mut values: Vec<_> = headers.extract_if(.., |it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1).collect();
        values.sort();
        values.dedup();
        values
    }
}

fn handle(request: Request, body: &str, stream: &mut Option<Box<dyn Write + Send>>) {
    let response = serde_json::from_str(body).ok().and_then(|message| answer::answer(&message));
    let send = |stream: &mut Option<Box<dyn Write + Send>>, text: &str| {
        let _ = stream.as_mut().map(|it| it.write_all(text.as_bytes()).and_then(|()| it.flush()));
    };
    match (request.method(), request.url().split('?').next().unwrap(), response) {
        (Method::Post, "/mcp", Some(response)) => respond(request, 200, "application/json", &response.to_string()),
        (Method::Get, "/sse", _) => {
            *stream = Some(request.into_writer());
            send(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\nevent: endpoint\ndata: /messages\n\n",
            );
        }
        (Method::Post, "/mcp" | "/messages", response) => {
            respond(request, 202, "text/plain", "");
            if let Some(response) = response {
                send(stream, &format!("event: message\ndata: {response}\n\n"));
            }
        }
        (_, "/mcp", _) => respond(request, 405, "text/plain", ""),
        _ => respond(request, 404, "text/plain", ""),
    }
}
