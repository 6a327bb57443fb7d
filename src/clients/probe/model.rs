//! A model API on loopback that follows a script, and keeps what it is sent.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use serde_json::Value;
use tiny_http::{Header, Request, Response, Server};

use super::{Call, Driver, Turn};

/// Far more than any model takes.
const REQUEST_BYTES: u64 = 64 << 20;

/// One use of one of the client's own tools.
#[derive(Clone, Debug)]
pub struct Step {
    pub tool: String,
    pub arguments: Value,
    /// Whether its result is left out of that of its call.
    pub is_quiet: bool,
}

impl Step {
    pub fn new(tool: impl Into<String>, arguments: Value) -> Self {
        Self { tool: tool.into(), arguments, is_quiet: false }
    }

    pub fn quiet(self) -> Self {
        Self { is_quiet: true, ..self }
    }
}

pub enum Reply {
    Json(Value),
    /// Server-sent events. Each is named after its `type`, if it has one.
    Events(Vec<Value>),
}

#[derive(Default)]
pub struct Transcript {
    /// Those of the conversation.
    pub requests: Vec<Value>,
    pub side_requests: Vec<Value>,
    /// The size of the first.
    pub request_bytes: usize,
    /// Whether one was not a JSON object.
    pub is_garbled: bool,
    /// Each step with the number of its call, which the revealing one lacks.
    script: Vec<(Option<usize>, Step)>,
}

impl Transcript {
    /// What the model was told of a call or, without one, of the revealing step.
    pub fn result_of(&self, driver: &dyn Driver, call: Option<usize>) -> String {
        let steps = self.script.iter().enumerate().filter(|(_, (of, step))| *of == call && !step.is_quiet);
        let results = steps.filter_map(|(at, _)| driver.result(self.requests.get(at + 1)?, &step_id(at)));
        results.collect::<Vec<_>>().join("\n")
    }
}

fn step_id(at: usize) -> String {
    format!("mock_step_{at}_id")
}

pub struct Model {
    /// Such as `http://127.0.0.1:4000`.
    pub url: String,
    server: Arc<Server>,
    thread: Option<JoinHandle<Transcript>>,
}

impl Model {
    pub fn serve(driver: &'static dyn Driver, turn: &Turn, cwd: &Path) -> io::Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(io::Error::other)?);
        let (calls, cwd, incoming) = (turn.calls.clone(), cwd.to_owned(), Arc::clone(&server));
        let thread = thread::spawn(move || {
            let mut actor = Actor { driver, calls, cwd, transcript: Transcript::default() };
            for mut request in incoming.incoming_requests() {
                let reply = actor.answer(&mut request);
                respond(request, reply);
            }
            actor.transcript
        });
        Ok(Self { url: format!("http://{}", server.server_addr()), server, thread: Some(thread) })
    }

    pub fn finish(mut self) -> Transcript {
        self.server.unblock();
        self.thread.take().and_then(|thread| thread.join().ok()).unwrap_or_default()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

struct Actor {
    driver: &'static dyn Driver,
    calls: Vec<Call>,
    cwd: PathBuf,
    transcript: Transcript,
}

impl Actor {
    fn answer(&mut self, request: &mut Request) -> Option<Reply> {
        let path = request.url().split('?').next().unwrap_or_default();
        if !path.ends_with(self.driver.endpoint()) {
            return self.driver.reply_elsewhere(path);
        }
        let mut bytes = Vec::new();
        request.as_reader().take(REQUEST_BYTES).read_to_end(&mut bytes).ok().filter(|&count| count > 0)?;
        let Some(body) = serde_json::from_slice(&bytes).ok().filter(Value::is_object) else {
            self.transcript.is_garbled = true;
            return None;
        };
        let at = self.transcript.requests.len();
        if at == 0 {
            self.transcript.request_bytes = bytes.len();
            self.transcript.script = self.script(&body);
        }
        // Only the conversation itself brings the result of the step before.
        let Transcript { script, requests, side_requests, .. } = &mut self.transcript;
        let is_side = at > 0 && at <= script.len() && self.driver.result(&body, &step_id(at - 1)).is_none();
        let (id, step) = (step_id(at), script.get(at).filter(|_| !is_side));
        let reply = self.driver.reply(&body, step.map(|(_, step)| (id.as_str(), step)));
        if is_side { side_requests } else { requests }.push(body);
        Some(reply)
    }

    fn script(&self, first: &Value) -> Vec<(Option<usize>, Step)> {
        let steps = self.calls.iter().enumerate().flat_map(|(number, call)| {
            self.driver.steps(call, &self.cwd, first).into_iter().map(move |step| (Some(number), step))
        });
        self.driver.reveal(first).map(|step| (None, step)).into_iter().chain(steps).collect()
    }
}

fn respond(request: Request, reply: Option<Reply>) {
    let event = |data: &Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    let (status, kind, body) = match reply {
        Some(Reply::Json(value)) => (200, "application/json", value.to_string()),
        Some(Reply::Events(events)) => (200, "text/event-stream", events.iter().map(event).collect()),
        None => (404, "text/plain", String::new()),
    };
    let header = Header::from_bytes("content-type", kind).expect("the header is ASCII");
    // The client may have left already.
    let _ = request.respond(Response::from_string(body).with_status_code(status).with_header(header));
}
