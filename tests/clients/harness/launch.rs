//! How a client is started, and what comes of it.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::Sandbox;

/// What a client showed its model. The lists of names are sorted, and include the built-in ones.
#[derive(Debug, Default)]
pub struct Seen {
    /// Those that started. Claude calls a plugin's `plugin:p:s`; Codex writes punctuation as `_`.
    pub servers: Vec<String>,
    /// MCP tools, as `mcp__server__tool`.
    pub tools: Vec<String>,
    pub agents: Vec<String>,
    pub skills: Vec<String>,
    /// Claude's memory files in order, as [`Sandbox::path`] takes them. Codex names none: look in `text`.
    pub memory: Vec<String>,
    /// All the text of the first request.
    pub text: String,
    /// The size of the first request.
    pub request_bytes: usize,
    pub warnings: Vec<String>,
    /// What each scripted call returned.
    pub results: Vec<String>,
    pub requests: Vec<Value>,
}

pub struct Launch<'a, Client> {
    pub(super) sandbox: &'a Sandbox,
    pub(super) cwd: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) prompt: String,
    pub(super) calls: Vec<(String, Value)>,
    pub(super) allows_calls: bool,
    env: Vec<(String, String)>,
    /// What Claude's user answers to a server's question. Codex, without a terminal, answers by itself.
    pub(super) user_answer: Value,
    launcher: Option<String>,
    client: PhantomData<Client>,
}

pub trait Driver: Sized {
    const PROGRAM: &str;

    /// Runs one turn. A client that sends no request yields what it printed.
    fn turn(launch: &Launch<Self>) -> Result<Seen, String>;
}

impl<'a, Client: Driver> Launch<'a, Client> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        let (cwd, prompt) = (sandbox.project.clone(), "hi".to_owned());
        let (args, calls, env) = Default::default();
        let user_answer = serde_json::json!({ "action": "decline" });
        Self {
            sandbox,
            cwd,
            prompt,
            args,
            calls,
            env,
            user_answer,
            allows_calls: true,
            launcher: None,
            client: PhantomData,
        }
    }

    /// Starts in this folder, which is created if need be.
    pub fn cwd(mut self, path: &str) -> Self {
        self.cwd = self.sandbox.path(path);
        std::fs::create_dir_all(&self.cwd).unwrap();
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|&arg| arg.to_owned()));
        self
    }

    pub fn answering(self, user_answer: Value) -> Self {
        Self { user_answer, ..self }
    }

    pub fn prompt(self, prompt: &str) -> Self {
        Self { prompt: prompt.to_owned(), ..self }
    }

    /// Starts the client with these words, such as `ctx run codex --`, in place of its name.
    pub fn through(self, launcher: &str) -> Self {
        Self { launcher: Some(launcher.to_owned()), ..self }
    }

    /// Has the model call a tool, after those given before.
    pub fn call(mut self, tool: &str, arguments: Value) -> Self {
        self.calls.push((tool.to_owned(), arguments));
        self
    }

    /// Leaves it to Claude's settings and commands whether those calls are allowed.
    pub fn without_permissions(self) -> Self {
        Self { allows_calls: false, ..self }
    }

    #[track_caller]
    pub fn run(&self) -> Seen {
        match self.try_run() {
            Ok(seen) => seen,
            Err(output) => panic!("{} sent no request:\n{output}", Client::PROGRAM),
        }
    }

    pub fn try_run(&self) -> Result<Seen, String> {
        Client::turn(self)
    }

    /// The client with the sandbox's home, no network and a deadline.
    pub fn command(&self) -> Command {
        super::network::seal();
        let mut command = self.sandbox.command("timeout");
        command.args(["--kill-after=5", "120"]).args(self.launcher.as_deref().unwrap_or(Client::PROGRAM).split(' '));
        command.current_dir(&self.cwd).envs(self.env.iter().cloned());
        command
    }
}

impl Seen {
    pub(super) fn of(bodies: &[String]) -> Option<Self> {
        let requests = bodies.iter().map(|body| serde_json::from_str(body).unwrap()).collect();
        Some(Self { request_bytes: bodies.first()?.len(), requests, ..Self::default() })
    }

    /// The text of the last object in any request that has `id` at `key`.
    pub(super) fn result(&self, key: &str, id: &str) -> Vec<&str> {
        let mut objects = self.requests.iter().flat_map(objects);
        objects.rfind(|object| object[key] == id).map(texts).unwrap_or_default()
    }
}

/// Every object in `value`, in document order.
pub(super) fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => [value].into_iter().chain(fields.values().flat_map(objects)).collect(),
        Value::Array(members) => members.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

/// The text in a message or in a tool's result.
pub(super) fn texts(value: &Value) -> Vec<&str> {
    let of =
        |object| ["text", "content", "output"].into_iter().filter_map(move |key| Value::get(object, key)?.as_str());
    objects(value).into_iter().flat_map(of).collect()
}

/// The first group of each match.
pub(super) fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups[1].to_owned()).collect()
}

pub(super) fn sorted(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort();
    names
}
