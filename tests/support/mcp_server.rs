//! A stdio MCP server that misbehaves on request. The test binary starts itself as one, so tests need no other program.

use std::io::{BufRead, Write};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, io, thread};

use serde_json::{Value, json};

use super::Sandbox;
use super::mcp_client::Session;
use super::stateless_server::Stateless;

const ENTRY: &str = "support::mcp_server::the_mock_server_answers";
const MODE: &str = "mock-mode:";

/// Has number spellings, escapes and fields that a relay through typed values would change.
pub const ODD_RESULT: &str =
    r#"{"content":[{"type":"hologram","data":"\u00e9\ud83d"}],"n":[1.0e3,12345678901234567890123],"isError":true}"#;

/// The command line. `mode` is `plain`, `stateless`, `asking` (it lists `ask`), `rooted` (it asks for the roots as it
/// starts), how it takes `server/discover` (`ignoring`, `fainting`), or how its start goes wrong:
/// `exits`, `mute` or `stubborn`.
pub fn command(mode: &str) -> Vec<String> {
    let program = env::current_exe().unwrap().to_str().unwrap().to_owned();
    [&program, "--exact", ENTRY, "--nocapture", "--quiet", &format!("{MODE}{mode}")].map(str::to_owned).into()
}

/// A profile's `server` node for the mock, with more `fields`.
pub fn node(name: &str, mode: &str, fields: &str) -> String {
    let words: Vec<_> = command(mode).iter().map(|word| format!("{word:?}")).collect();
    format!("server {name} {{\n    command {}\n    {fields}\n}}\n", words.join(" "))
}

#[test]
fn the_mock_server_answers() {
    if let Some(mode) = env::args().find_map(|argument| argument.strip_prefix(MODE).map(str::to_owned)) {
        serve(&mode);
    }
    let (sandbox, words) = (Sandbox::without_git(), command("plain"));
    let mut session = Session::open(sandbox.command(&words[0]).args(&words[1..]));
    assert_eq!(session.text("echo", json!({"text": "hello"})), "hello");
}

fn serve(mode: &str) -> ! {
    println!();
    match mode {
        "exits" => {
            eprintln!(
                "cannot open the database with {}",
                env::var("PASSWORD").or(env::var("DESKTOP_SESSION")).unwrap_or_default()
            );
            std::process::exit(3);
        }
        "mute" => hang(),
        #[cfg(unix)]
        "stubborn" => drop(signal_hook::flag::register(signal_hook::consts::SIGTERM, std::sync::Arc::default())),
        _ => {}
    }
    let extra_tool = [("rooted", "heard"), ("asking", "ask")].into_iter().find(|it| it.0 == mode).map(|it| it.1);
    let (mut mock, mut stateless) = (Mock { extra_tool, ..Mock::default() }, Stateless::default());
    for line in io::stdin().lock().lines() {
        let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
        match (mode, message["method"].as_str()) {
            ("stateless", _) if message["params"]["name"] == "crash" => misbehave("crash"),
            ("stateless", _) => stateless.receive(&message).into_iter().for_each(send),
            ("ignoring", Some("server/discover")) => {}
            ("fainting", Some("server/discover")) => misbehave("crash"),
            ("rooted", Some("notifications/initialized")) => send(json!({"id": "roots", "method": "roots/list"})),
            _ => mock.receive(message),
        }
    }
    if mode == "stubborn" { hang() } else { std::process::exit(0) }
}

fn hang() -> ! {
    thread::sleep(Duration::from_secs(120));
    std::process::exit(1)
}

fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    println!("{message}");
}

pub fn text(text: impl ToString) -> Value {
    json!({"content": [{"type": "text", "text": text.to_string()}]})
}

#[derive(Default)]
struct Mock {
    /// Everything but tool calls.
    heard: Vec<Value>,
    /// The calls that wait for `release`.
    held: Vec<Value>,
    /// The call that waits for the client's answer.
    asking: Value,
    /// What it lists besides its three tools.
    extra_tool: Option<&'static str>,
}

impl Mock {
    fn receive(&mut self, message: Value) {
        let (id, params) = (&message["id"], &message["params"]);
        if message["method"] != "tools/call" {
            self.heard.push(message.clone());
        }
        let result = match message["method"].as_str() {
            None if id != "question" => None,
            None => return send(json!({"id": self.asking, "result": text(&message)})),
            Some(_) if id.is_null() => None,
            Some("initialize") => Some(json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {"listChanged": true}, "logging": {}, "resources": {"subscribe": true}},
                "serverInfo": {"name": "mock", "version": "1.2"},
                "instructions": "Be kind to the mock.",
            })),
            Some("tools/list") => Some(self.page(params["cursor"].is_string())),
            Some("tools/call") => self.call(id, params),
            Some("logging/setLevel" | "resources/subscribe") => Some(json!({})),
            Some(_) => return send(json!({"id": id, "error": {"code": -32601, "message": "no such method"}})),
        };
        result.into_iter().for_each(|result| send(json!({"id": id, "result": result})));
    }

    fn page(&self, is_second: bool) -> Value {
        let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
        let tool = |name| json!({"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": true}, "x": 1});
        match (is_second, self.extra_tool) {
            (false, _) => json!({"tools": [tool("echo"), tool("pid")], "nextCursor": "more"}),
            (true, None) => json!({"tools": [tool("crash")]}),
            (true, Some(extra)) => json!({"tools": [tool("crash"), tool(extra)]}),
        }
    }

    fn call(&mut self, id: &Value, params: &Value) -> Option<Value> {
        let arguments = &params["arguments"];
        match params["name"].as_str().unwrap() {
            "echo" => return Some(text(arguments["text"].as_str().unwrap_or_default())),
            "pid" => {
                let pid = std::process::id().to_string();
                arguments["file"].as_str().inspect(|file| std::fs::write(file, &pid).unwrap());
                return Some(text(pid));
            }
            "heard" => return Some(text(json!({"messages": self.heard, "held": self.held}))),
            "process" => return Some(text(describe_process())),
            "spawn" => return Some(text(spawn_child())),
            "release" => {
                self.held.drain(..).for_each(|id| send(json!({"id": id, "result": text("released")})));
                return Some(text("done"));
            }
            "grow" => {
                self.extra_tool = Some("grown");
                send(json!({"method": "notifications/tools/list_changed"}));
                return Some(text("done"));
            }
            "hold" => {
                let progress = json!({"progressToken": params["_meta"]["progressToken"], "progress": 1});
                send(json!({"method": "notifications/progress", "params": progress}));
                self.held.push(id.clone());
            }
            "ask" => {
                self.asking = id.clone();
                send(json!({"id": "question", "method": "elicitation/create", "params": arguments}));
            }
            "say" => {
                send(arguments.clone());
                return Some(text("said"));
            }
            "answer" => {
                let mut answer = arguments.clone();
                answer["id"] = id.clone();
                send(answer);
            }
            "meta" => return Some(text(&params["_meta"])),
            "odd" => println!(r#"{{"jsonrpc":"2.0","id":{id},"result":{ODD_RESULT}}}"#),
            "fail" => send(json!({"id": id, "error": {"code": 7, "message": "no", "data": {"why": "because"}}})),
            fault => misbehave(fault),
        }
        None
    }
}

fn misbehave(fault: &str) {
    let repeat = |bytes: &[u8]| while io::stdout().write_all(bytes).is_ok() {};
    match fault {
        "garbage" => io::stdout().write_all(b"\xff\xfe Traceback: oops\n{\"id\": 1}\n").unwrap(),
        "hang" => hang(),
        "endless" => repeat(&[b'x'; 1 << 16]),
        "babble" => repeat(b"babble\n"),
        "flood" => repeat(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\"}\n"),
        "crash" => {
            eprintln!("out of cheese");
            std::process::exit(9);
        }
        unknown => panic!("the mock has no tool {unknown}"),
    }
}

fn describe_process() -> Value {
    let variables: serde_json::Map<_, _> = env::vars().map(|(name, value)| (name, value.into())).collect();
    json!({"env": variables, "folder": env::current_dir().unwrap(), "last_argument": env::args().next_back()})
}

fn spawn_child() -> u32 {
    let words = command("stubborn");
    Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).spawn().unwrap().id()
}
