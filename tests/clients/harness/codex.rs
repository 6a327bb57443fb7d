//! Codex keeps MCP tools and agents out of its first request, so the mock model starts by listing them.

use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use super::launch::{Driver, Launch, Seen, captures, objects, sorted, texts};
use super::web::Model;

pub type Codex<'a> = Launch<'a, CodexDriver>;

pub struct CodexDriver;

/// Codex's sandbox makes an empty `.git` in the temporary folder, and two at a time can leave it there.
static SANDBOXED: Mutex<()> = Mutex::new(());

const LIST_TOOLS: &str = r#"text(ALL_TOOLS.map(tool => tool.name).join(" "));
text(ALL_TOOLS.filter(tool => tool.name.endsWith("spawn_agent")).map(tool => tool.description).join());"#;

impl Driver for CodexDriver {
    const PROGRAM: &'static str = "codex";

    fn turn(launch: &Codex) -> Result<Seen, String> {
        let calls = launch.calls.iter().map(|(tool, arguments)| format!("text(await tools.{tool}({arguments}));"));
        let scripts: Vec<_> = [LIST_TOOLS.to_owned()].into_iter().chain(calls).collect();
        let model = Model::serve("/v1/responses", move |step| reply(step, scripts.get(step)));
        let provider = format!(r#"model_providers.mock={{name="mock",base_url="{}/v1"}}"#, model.web.url);
        // With no grace period, the first request waits until each server is up or has failed.
        let overrides =
            [r#"model_provider="mock""#, &provider, "mcp_optional_startup_grace_ms=0", "analytics.enabled=false"];
        let mut command = launch.command();
        command.env("RUST_LOG", "error,codex_mcp::rmcp_client=warn");
        command.args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
        command.args(overrides.iter().flat_map(|it| ["-c", it])).args(&launch.args).args(["--", &launch.prompt]);
        let runs_commands = launch.calls.iter().any(|(tool, _)| tool == "exec_command");
        let _alone = runs_commands.then(|| SANDBOXED.lock().unwrap_or_else(PoisonError::into_inner));
        let run = launch.sandbox.run(&mut command);

        let mut seen = Seen::of(&model.bodies()).filter(|_| run.code == Some(0)).ok_or_else(|| run.to_string())?;
        read_requests(&mut seen);
        seen.results = (1..=launch.calls.len()).map(|step| output(&seen, step).join("\n")).collect();
        let events: Value = run.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).collect();
        let errors = objects(&events).into_iter().filter(|event| event["type"] == "error");
        seen.warnings = errors.filter_map(|error| error["message"].as_str().map(str::to_owned)).collect();
        let logged = captures(r"(?m)^\S+ +(?:ERROR|WARN) .*?codex[\w:]*: (.+)", &run.stderr);
        seen.warnings.extend(logged.into_iter().filter(|line| !line.contains("during shutdown")));
        Ok(seen)
    }
}

impl Codex<'_> {
    /// Trusts the sandbox's project for this run alone.
    pub fn trusted(self) -> Self {
        let entry = format!(r#"projects={{{}={{trust_level="trusted"}}}}"#, json!(self.sandbox.project));
        self.args(&["-c", &entry])
    }
}

fn reply(step: usize, script: Option<&String>) -> Vec<Value> {
    let call = script.map(|script| {
        let input = format!("// @exec: {{\"max_output_tokens\": 1000000}}\n{script}");
        let item =
            json!({ "type": "custom_tool_call", "call_id": format!("call_{step}"), "name": "exec", "input": input });
        json!({ "type": "response.output_item.done", "item": item })
    });
    call.into_iter().chain([json!({ "type": "response.completed", "response": { "id": "mock" } })]).collect()
}

/// What a script printed, after the line that gives its status.
fn output(seen: &Seen, step: usize) -> Vec<&str> {
    let mut parts = seen.result("call_id", &format!("call_{step}"));
    parts.split_off(usize::from(parts.len() > 1))
}

fn read_requests(seen: &mut Seen) {
    let first = &seen.requests[0];
    let text = first["instructions"].as_str().into_iter().chain(texts(&first["input"])).collect::<Vec<_>>().join("\n");
    let listing = output(seen, 0).join("\n");
    let descriptions = objects(first).into_iter().filter_map(|object| object["description"].as_str());
    let described = descriptions.chain([listing.as_str()]).collect::<Vec<_>>().join("\n");
    let roles = described.split("Available roles:").nth(1).unwrap_or_default();
    seen.agents = sorted(captures(r"(?m)^(?: *// )?(.+): (?:\{|no description)$", roles));
    seen.tools = sorted(captures(r"\b(mcp__\w+)", listing.lines().next().unwrap_or_default()));
    seen.servers = sorted(captures(r"(?m)^mcp__(\w+?)__", &seen.tools.join("\n")));
    seen.servers.dedup();
    let skills = captures(r"(?ms)^### Available skills\n(.*?)^(?:###|</skills_instructions>)", &text).concat();
    seen.skills = sorted(captures(r"(?m)^- (.+?): ", &skills));
    seen.text = text;
}
