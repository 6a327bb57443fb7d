//! Claude Code, driven over its JSON stream, since plain `-p` would not wait for slow servers.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::launch::{Driver, Launch, Seen, captures, sorted, texts};
use super::web::Model;
use crate::support::Sandbox;

pub type Claude<'a> = Launch<'a, ClaudeDriver>;

pub struct ClaudeDriver;

impl Driver for ClaudeDriver {
    const PROGRAM: &'static str = "claude";

    fn turn(launch: &Claude) -> Result<Seen, String> {
        let calls = launch.calls.clone();
        let model = Model::serve("/v1/messages", move |step| reply(step, calls.get(step)));
        let mut session = Session::start(launch, &model);
        let servers = session.servers();
        let said =
            session.ask(&json!({ "type": "user", "message": { "role": "user", "content": launch.prompt } }), "result");
        let printed = session.finish();
        let mut seen = Seen::of(&model.bodies()).ok_or_else(|| format!("{printed}{}", said["result"]))?;
        read_request(&mut seen, launch.sandbox);
        let (connected, failed): (Vec<_>, Vec<_>) = servers.iter().partition(|it| it["status"] == "connected");
        seen.servers = sorted(connected.iter().map(|server| server["name"].as_str().unwrap().to_owned()));
        let failed = failed.iter().filter(|server| server["status"] != "disabled").map(|server| server.to_string());
        seen.warnings = printed.lines().map(str::to_owned).chain(failed).collect();
        seen.results = (0..launch.calls.len())
            .map(|step| seen.result("tool_use_id", &format!("toolu_{step}")).join("\n"))
            .collect();
        Ok(seen)
    }
}

impl Claude<'_> {
    /// The data behind `/context`.
    pub fn context_usage(&self) -> Value {
        let model = Model::serve("/v1/messages", |step| reply(step, None));
        let mut session = Session::start(self, &model);
        session.servers();
        let usage = session.control("get_context_usage");
        session.finish();
        usage
    }
}

struct Session {
    child: Child,
    stdout: BufReader<ChildStdout>,
    stderr: std::fs::File,
    user_answer: Value,
}

impl Session {
    fn start(launch: &Claude, model: &Model) -> Self {
        let stderr = tempfile::tempfile().unwrap();
        let mut command = launch.command();
        command.env("ANTHROPIC_BASE_URL", &model.web.url).env("ANTHROPIC_API_KEY", "dummy");
        command.args([
            "-p",
            "--verbose",
            "--no-session-persistence",
            "--input-format=stream-json",
            "--output-format=stream-json",
        ]);
        let allowed = launch.calls.iter().filter(|_| launch.allows_calls);
        command.args(allowed.map(|(tool, _)| format!("--allowedTools={tool}"))).args(&launch.args);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        Self {
            stdout: BufReader::new(child.stdout.take().unwrap()),
            child,
            stderr,
            user_answer: launch.user_answer.clone(),
        }
    }

    /// The next message of type `reply`, or null once Claude has ended.
    fn ask(&mut self, message: &Value, reply: &str) -> Value {
        let _ = writeln!(self.child.stdin.as_ref().unwrap(), "{message}");
        let lines = (&mut self.stdout).lines().map_while(Result::ok);
        for said in lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok()) {
            if said["type"] == reply {
                return said;
            }
            if said["request"]["subtype"] == "elicitation" {
                let response =
                    json!({ "subtype": "success", "request_id": said["request_id"], "response": self.user_answer });
                let _ = writeln!(
                    self.child.stdin.as_ref().unwrap(),
                    "{}",
                    json!({ "type": "control_response", "response": response })
                );
            }
        }
        Value::Null
    }

    fn control(&mut self, subtype: &str) -> Value {
        let id = fastrand::u64(..).to_string();
        let request = json!({ "type": "control_request", "request_id": id, "request": { "subtype": subtype } });
        self.ask(&request, "control_response")["response"]["response"].clone()
    }

    /// Waits until each server has connected or failed.
    fn servers(&mut self) -> Vec<Value> {
        loop {
            let servers = self.control("mcp_status")["mcpServers"].as_array().cloned().unwrap_or_default();
            if servers.iter().all(|server| server["status"] != "pending") {
                return servers;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Returns what Claude printed on stderr.
    fn finish(mut self) -> String {
        self.child.wait().unwrap();
        let mut printed = String::new();
        self.stderr.rewind().and_then(|()| self.stderr.read_to_string(&mut printed)).unwrap();
        printed
    }
}

fn reply(step: usize, call: Option<&(String, Value)>) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some((tool, arguments)) => (
            json!({ "type": "tool_use", "id": format!("toolu_{step}"), "name": tool, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": arguments.to_string() }),
            "tool_use",
        ),
        None => (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": "ok" }), "end_turn"),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let id = format!("msg_{step}");
    let message =
        json!({ "id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn read_request(seen: &mut Seen, sandbox: &Sandbox) {
    let request = &seen.requests[0];
    let text = [texts(&request["system"]), texts(&request["messages"])].concat().join("\n\n");
    let inline = request["tools"].as_array().into_iter().flatten().filter_map(|tool| tool["name"].as_str());
    let inline = inline.filter(|name| name.starts_with("mcp__")).map(str::to_owned);
    seen.tools = sorted(inline.chain(captures(r"(?m)^(mcp__[\w-]+)$", &text)));
    seen.tools.dedup();

    // An agent's description may hold blank lines; a skill's entry reads `- name (alias): description`.
    let entry = r"- ([^\n]+?): .*?\(Tools: [^\n]*\)(?:\n|\z)";
    let agents = captures(&format!(r"(?s)agent types for the Agent tool:\n((?:{entry})+)"), &text).concat();
    seen.agents = sorted(captures(&format!("(?s){entry}"), &agents));
    let skills = captures(r"(?s)for use with the Skill tool:\n\n(.*?)(?:\n\n|\z)", &text).join("\n");
    seen.skills = sorted(captures(r"(?m)^- (.+?)(?: \(.*?\))?(?:: |:?$)", &skills));

    let files = captures(r"(?m)^Contents of (/.+?)(?: \([^()\n]*\))?:$", &text);
    let (project, home) = (format!("{}/", sandbox.project.display()), format!("{}/", sandbox.home.display()));
    seen.memory = files.iter().map(|file| file.replacen(&project, "", 1).replacen(&home, "~/", 1)).collect();
    seen.text = text;
}
