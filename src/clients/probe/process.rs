//! A running client, which ends at its deadline with all that it started.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Failure;
use crate::platform::process::Family;

const POLL: Duration = Duration::from_millis(5);
/// How long the output may stay open after the client has ended, held by something that it started.
const LINGER: Duration = Duration::from_millis(200);

/// What a client printed.
#[derive(Debug, Default)]
pub struct Ended {
    /// The lines of stdout that are JSON objects.
    pub events: Vec<Value>,
    pub stderr: String,
}

impl Ended {
    pub fn events_of<'a>(&'a self, kind: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }

    pub fn stderr_lines(&self) -> impl Iterator<Item = &str> {
        self.stderr.lines().filter(|line| !line.trim().is_empty())
    }

    /// The best guess at why it sent no request.
    pub(super) fn said(&self) -> String {
        let is_last_word =
            |event: &&Value| event["type"].as_str().is_some_and(|it| it.ends_with("error") || it == "result");
        let objects = self.events.iter().filter(is_last_word).flat_map(super::objects);
        let messages = objects.filter_map(|object| object["message"].as_str().or(object["result"].as_str()));
        self.stderr_lines().chain(messages).collect::<Vec<_>>().join("\n")
    }
}

pub struct Process {
    child: Child,
    family: Option<Family>,
    stdout: Receiver<Value>,
    events: Vec<Value>,
    stderr: File,
    started: Instant,
    patience: Duration,
}

impl Process {
    pub fn start(mut command: Command, patience: Duration) -> Result<Self, Failure> {
        let stderr = tempfile::tempfile()?;
        let (child, family) =
            Family::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone()?))?;
        let (sender, stdout) = mpsc::channel();
        let started = Instant::now();
        let mut process = Self { child, family: Some(family), stdout, events: Vec::new(), stderr, started, patience };
        if let Some(pipe) = process.child.stdout.take() {
            let lines = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
            let mut events = lines.filter_map(|line| serde_json::from_slice(&line).ok().filter(Value::is_object));
            thread::spawn(move || events.try_for_each(|event| sender.send(event)));
        }
        Ok(process)
    }

    /// A client that has ended misses it, which the next read shows.
    pub fn send(&mut self, message: &Value) {
        let _ = self.child.stdin.as_mut().map(|stdin| stdin.write_all(format!("{message}\n").as_bytes()));
    }

    /// Nothing once the client has ended.
    pub fn next_event(&mut self) -> Result<Option<&Value>, Failure> {
        loop {
            self.check_deadline()?;
            match self.stdout.recv_timeout(LINGER) {
                Ok(event) => return Ok(Some(self.events.push_mut(event))),
                Err(RecvTimeoutError::Timeout) if self.child.try_wait()?.is_none() => {}
                Err(_) => return Ok(None),
            }
        }
    }

    /// Closes the client's input, and waits for its end.
    pub fn finish(mut self) -> Result<Ended, Failure> {
        self.child.stdin = None;
        while self.next_event()?.is_some() {}
        while self.child.try_wait()?.is_none() {
            self.check_deadline()?;
            thread::sleep(POLL);
        }
        let mut stderr = Vec::new();
        self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut stderr))?;
        let stderr = anstream::adapter::strip_str(&String::from_utf8_lossy(&stderr)).to_string();
        Ok(Ended { events: std::mem::take(&mut self.events), stderr })
    }

    fn check_deadline(&self) -> Result<(), Failure> {
        if self.started.elapsed() > self.patience { Err(Failure::Hung(self.patience)) } else { Ok(()) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(family) = self.family.take() {
            family.terminate();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
