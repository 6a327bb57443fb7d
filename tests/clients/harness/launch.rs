//! How a client is started in a sandbox.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use ctx::clients::probe::{self, Call, Driver, Seen, Turn};
use ctx::clients::{claude, codex, copilot, gemini, opencode};
use serde_json::Value;

use crate::support::Sandbox;

pub type Claude<'a> = Launch<'a, claude::Probe>;
pub type Codex<'a> = Launch<'a, codex::Probe>;
pub type Gemini<'a> = Launch<'a, gemini::Probe>;
pub type OpenCode<'a> = Launch<'a, opencode::Probe>;
pub type Copilot<'a> = Launch<'a, copilot::Probe>;

/// Copilot unpacks 235 MB in each new home, unless the variable leads it here.
pub const COPILOT_CACHE: (&str, &str) = ("COPILOT_PKG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/copilot"));

/// Codex's sandbox makes an empty `.git` in the temporary folder, and two at a time can leave it there.
static SANDBOXED: Mutex<()> = Mutex::new(());

pub struct Launch<'a, Client = ()> {
    sandbox: &'a Sandbox,
    driver: &'static dyn Driver,
    turn: Turn,
    cwd: PathBuf,
    env: Vec<(String, String)>,
    launcher: Option<String>,
    client: PhantomData<Client>,
}

impl<'a> Launch<'a> {
    /// The client with this name, for a test that goes through several.
    pub fn of(client: &str, sandbox: &'a Sandbox) -> Self {
        Self::with(probe::driver(client).unwrap(), sandbox)
    }
}

impl<'a, Client: Driver + Default + 'static> Launch<'a, Client> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self::with(Box::leak(Box::<Client>::default()), sandbox)
    }
}

impl Claude<'_> {
    /// The data behind `/context`.
    pub fn context_usage(&self) -> Value {
        claude::Probe::context_usage(self.command(), &self.turn).unwrap()
    }
}

impl<'a, Client> Launch<'a, Client> {
    fn with(driver: &'static dyn Driver, sandbox: &'a Sandbox) -> Self {
        let (cwd, turn) = (sandbox.project.clone(), Turn::default());
        Self { sandbox, driver, turn, cwd, env: Vec::new(), launcher: None, client: PhantomData }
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
        self.turn.args.extend(args.iter().map(|&arg| arg.to_owned()));
        self
    }

    /// Trusts the sandbox's project for this run alone. Claude and OpenCode start without.
    pub fn trusted(mut self) -> Self {
        self.turn.trusted = Some(self.sandbox.project.clone());
        self
    }

    /// Names servers whose names a client would spell otherwise, or that hold a `_`.
    pub fn knowing(mut self, servers: &[&str]) -> Self {
        self.turn.servers.extend(servers.iter().map(|&name| name.to_owned()));
        self
    }

    /// What Claude's user answers to a server's question.
    pub fn answering(mut self, answer: Value) -> Self {
        self.turn.user_answer = answer;
        self
    }

    pub fn prompt(mut self, prompt: &str) -> Self {
        self.turn.prompt = prompt.to_owned();
        self
    }

    /// Has the client write its session log.
    pub fn logged(mut self) -> Self {
        self.turn.keeps_log = true;
        self
    }

    /// Starts the client with these words, such as `ctx run codex --`, in place of its name.
    pub fn through(self, launcher: &str) -> Self {
        Self { launcher: Some(launcher.to_owned()), ..self }
    }

    /// Leaves it to the client's settings whether the calls are allowed.
    pub fn without_permissions(mut self) -> Self {
        self.turn.allows_calls = false;
        self
    }

    /// Has the model do this, after what was given before.
    pub fn then(mut self, call: Call) -> Self {
        self.turn.calls.push(call);
        self
    }

    /// Any tool, by the name that this client's model sees.
    pub fn call(self, tool: &str, arguments: Value) -> Self {
        self.then(Call::Native(tool.into(), arguments))
    }

    pub fn shell(self, command: &str) -> Self {
        self.then(Call::Shell(command.into()))
    }

    pub fn read(self, path: &str) -> Self {
        self.then(Call::Read(path.into()))
    }

    pub fn write(self, path: &str, text: &str) -> Self {
        self.then(Call::Write { path: path.into(), text: text.into() })
    }

    pub fn edit(self, path: &str, old_line: &str, new_line: &str) -> Self {
        self.then(Call::Edit { path: path.into(), old: old_line.into(), new: new_line.into() })
    }

    pub fn tool(self, server: &str, tool: &str, arguments: Value) -> Self {
        self.then(Call::Tool { server: server.into(), tool: tool.into(), arguments })
    }

    pub fn agent(self, name: &str) -> Self {
        self.then(Call::Agent(name.into()))
    }

    pub fn skill(self, name: &str) -> Self {
        self.then(Call::Skill(name.into()))
    }

    #[track_caller]
    pub fn run(&self) -> Seen {
        match self.try_run() {
            Ok(seen) => seen,
            Err(failure) => panic!("{}: {failure}", self.driver.program()),
        }
    }

    /// Memory files come as [`Sandbox::path`] takes them.
    pub fn try_run(&self) -> Result<Seen, String> {
        let is_sandboxed = |call: &Call| match call {
            Call::Native(tool, _) => tool == "exec_command",
            other => !matches!(other, Call::Tool { .. } | Call::Agent(_)),
        };
        let is_sandboxed = self.driver.program() == "codex" && self.turn.calls.iter().any(is_sandboxed);
        let _alone = is_sandboxed.then(|| SANDBOXED.lock().unwrap_or_else(PoisonError::into_inner));
        let mut seen = probe::run(self.driver, self.command(), &self.turn).map_err(|failure| failure.to_string())?;
        let [project, home] = [&self.sandbox.project, &self.sandbox.home].map(|it| format!("{}/", it.display()));
        seen.memory = seen.memory.iter().map(|file| file.replacen(&project, "", 1).replacen(&home, "~/", 1)).collect();
        Ok(seen)
    }

    /// The client with the sandbox's home, no network and a deadline.
    pub fn command(&self) -> Command {
        super::network::seal();
        let mut command = self.sandbox.command("timeout");
        command.args(["--foreground", "--kill-after=5", "150"]);
        command.args(self.launcher.as_deref().unwrap_or(self.driver.program()).split(' '));
        command.current_dir(&self.cwd).env(COPILOT_CACHE.0, COPILOT_CACHE.1).envs(self.env.iter().cloned());
        command
    }
}
