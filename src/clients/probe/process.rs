//! A running client, which ends at its deadline with all that it started.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Failure;
use crate::model::limits::FILE_BYTES;
use crate::platform::process::Family;

const POLL: Duration = Duration::from_millis(5);
/// How long the output may stay open after the client has ended, held by something that it started.
const LINGER: Duration = Duration::from_millis(200);

/// What a client printed.
#[derive(Debug, Default)]
pub struct Ended {
    /// The lines of stdout that are JSON objects.
    pub events: Vec<Value>,
    pub stdout: String,
    pub stderr: String,
    pub has_succeeded: bool,
}

impl Ended {
    pub fn events_of<'a>(&'a self, kind: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }

    pub fn stderr_lines(&self) -> impl Iterator<Item = &str> {
        self.stderr.lines().filter(|line| !line.trim().is_empty())
    }

    /// The best guess at why it sent no request.
    pub fn said(&self) -> String {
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
    lines: Receiver<Vec<u8>>,
    printed: Ended,
    stderr: File,
    started: Instant,
    patience: Duration,
}

impl Process {
    pub fn start(mut command: Command, patience: Duration) -> Result<Self, Failure> {
        let stderr = tempfile::tempfile()?;
        let (child, family) =
            Family::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone()?))?;
        let (sender, lines) = mpsc::channel();
        let (started, printed) = (Instant::now(), Ended::default());
        let mut process = Self { child, family: Some(family), lines, printed, stderr, started, patience };
        if let Some(pipe) = process.child.stdout.take() {
            let mut lines = BufReader::new(pipe.take(FILE_BYTES)).split(b'\n').map_while(Result::ok);
            thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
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
            match self.lines.recv_timeout(LINGER) {
                Ok(line) => {
                    self.printed.stdout.extend([&String::from_utf8_lossy(&line), "\n"]);
                    if let Some(event) = serde_json::from_slice(&line).ok().filter(Value::is_object) {
                        return Ok(Some(self.printed.events.push_mut(event)));
                    }
                }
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
        self.stderr.rewind().and_then(|()| (&self.stderr).take(FILE_BYTES).read_to_end(&mut stderr))?;
        let stderr = anstream::adapter::strip_str(&String::from_utf8_lossy(&stderr)).to_string();
        Ok(Ended { stderr, has_succeeded: self.child.wait()?.success(), ..std::mem::take(&mut self.printed) })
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
