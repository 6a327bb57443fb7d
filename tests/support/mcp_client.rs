//! An MCP client that talks to a process over stdio and keeps every line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Session {
    pub process: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    /// What has arrived without being asked for yet.
    pub unread: Vec<Value>,
    pub greeting: Value,
    last_id: u64,
    /// What goes into the `_meta` of each request, for a client without a session.
    pub envelope: Value,
}

impl Session {
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (input, output) = (process.stdin.take(), BufReader::new(process.stdout.take().unwrap()));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { process, input, lines, unread: Vec::new(), greeting: Value::Null, last_id: 0, envelope: Value::Null }
    }

    pub fn open(command: &mut Command) -> Self {
        Self::open_with(command, json!({}))
    }

    pub fn open_with(command: &mut Command, capabilities: Value) -> Self {
        let mut session = Self::spawn(command);
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client});
        session.greeting = session.request("initialize", hello);
        session.send(json!({"method": "notifications/initialized"}));
        session
    }

    /// A client of revision 2026-07-28.
    pub fn discover(command: &mut Command, capabilities: Value) -> Self {
        let mut session = Self::spawn(command);
        session.envelope = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        });
        session.greeting = session.request("server/discover", json!({}));
        session
    }

    pub fn write(&mut self, line: &str) {
        self.input.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(&message.to_string());
    }

    /// Sends a request, and returns its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> Value {
        self.last_id += 1;
        for (key, value) in self.envelope.as_object().into_iter().flatten() {
            params["_meta"][key] = value.clone();
        }
        let id = json!(format!("r{}", self.last_id));
        self.send(json!({"id": id, "method": method, "params": params}));
        id
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> Value {
        self.begin("tools/call", json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}}))
    }

    #[track_caller]
    pub fn line(&mut self) -> String {
        self.lines.recv_timeout(PATIENCE).unwrap_or_else(|error| panic!("{error}, after {:.2000?}", self.unread.last()))
    }

    #[track_caller]
    pub fn expect(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&is_wanted) {
            return self.unread.remove(index);
        }
        loop {
            match serde_json::from_str(&self.line()) {
                Ok(message) if is_wanted(&message) => return message,
                other => self.unread.extend(other),
            }
        }
    }

    #[track_caller]
    pub fn expect_method(&mut self, method: &str) -> Value {
        self.expect(|message| message["method"] == method)
    }

    #[track_caller]
    pub fn answer(&mut self, id: &Value) -> Value {
        self.expect(|message| message["id"] == *id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.answer(&id)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let id = self.begin_call(tool, arguments);
        outcome(&self.answer(&id))
    }

    #[track_caller]
    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap()
    }

    /// The text of a call without arguments, as JSON.
    #[track_caller]
    pub fn json(&mut self, tool: &str) -> Value {
        serde_json::from_str(&self.text(tool, json!({}))).unwrap()
    }

    /// Asserts that the call fails with `cause` in its message, and returns the message.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, cause: &str) -> String {
        let message = self.call(tool, arguments).unwrap_err();
        assert!(message.contains(cause), "expected {cause:?} in:\n{message}");
        message
    }

    #[track_caller]
    pub fn load(&mut self, namespace: &str) -> Value {
        serde_json::from_str(&self.text("load_namespace", json!({"namespace": namespace}))).unwrap()
    }

    #[track_caller]
    pub fn tool_names(&mut self) -> Vec<String> {
        let list = self.request("tools/list", json!({}));
        list["result"]["tools"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Closes the input, and returns the exit status and the messages that nobody has asked for.
    pub fn close(&mut self) -> (Option<i32>, Vec<Value>) {
        self.input = None;
        self.unread.extend(self.lines.iter().flat_map(|line| serde_json::from_str(&line)));
        (self.process.wait().unwrap().code(), std::mem::take(&mut self.unread))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A tool call's text, as an error for either kind of failure.
pub fn outcome(answer: &Value) -> Result<String, String> {
    let text = answer["result"]["content"][0]["text"].as_str().or(answer["error"]["message"].as_str());
    let text = text.unwrap_or_else(|| panic!("no text in {answer}")).to_owned();
    if answer["result"]["isError"] == true || answer["error"].is_object() { Err(text) } else { Ok(text) }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never happened: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A zombie does not count: a container may have nobody to reap it.
#[cfg(unix)]
pub fn is_running(pid: &Value) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

#[cfg(unix)]
pub fn signal(pid: &Value, signal: rustix::process::Signal) {
    let pid = rustix::process::Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap();
    rustix::process::kill_process(pid, signal).unwrap();
}
