//! A server that is a child process, with one message on each line.

use std::cell::OnceCell;
use std::io::{self, BufReader, Read, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};

use super::{Event, Link, Sink, deliver};
use crate::mcp::lines::{Line, oversized, read_line};
use crate::mcp::message::Message;
use crate::platform::process::{Family, write_without_waiting};

/// Claude Code kills its servers half a second after it asks them to end.
const GRACE: Duration = Duration::from_millis(300);
const STOPPED: &str = "stopped";

pub struct Process {
    family: Family,
    input: Input,
    /// Yields the exit status, and disconnects once both outputs have been read to their end.
    ended: Receiver<ExitStatus>,
}

impl Process {
    pub fn start(mut command: Command, sink: Sink) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, family) = Family::spawn(&mut command)?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (running, ended) = mpsc::channel();
        watch(&sink, &running, |sink, _| sink(Event::Closed(read_messages(stdout, sink))));
        watch(&sink, &running, |sink, _| read_log(stderr, sink));
        // Its own children may keep the outputs open after it has gone.
        watch(&sink, &running, move |sink, running| {
            let _ = child.wait().map(|status| running.send(status));
            sink(Event::Closed(STOPPED.to_owned()));
        });
        Ok(Self { family, input: Input::new(stdin, sink), ended })
    }
}

impl Link for Process {
    fn send(&mut self, message: Message) -> Option<Message> {
        self.input.write(message.to_line().into()).err().map(|_| message)
    }

    fn close(self: Box<Self>) -> Option<String> {
        drop(self.input);
        self.family.terminate();
        let deadline = Instant::now() + GRACE;
        let wait = || self.ended.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        std::iter::from_fn(wait).last().map(|status| status.to_string())
    }
}

fn watch(sink: &Sink, running: &Sender<ExitStatus>, job: impl FnOnce(&Sink, &Sender<ExitStatus>) + Send + 'static) {
    let (sink, running) = (sink.clone(), running.clone());
    thread::spawn(move || job(&sink, &running));
}

fn read_messages(output: impl Read, sink: &Sink) -> String {
    let mut output = BufReader::with_capacity(64 * 1024, output);
    loop {
        match read_line(&mut output) {
            Some(Line::Whole(line)) => deliver(line, &**sink),
            Some(Line::TooLong(_)) => return format!("sent {}", oversized()),
            None => return STOPPED.to_owned(),
        }
    }
}

fn read_log(mut output: impl Read, sink: &Sink) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = output.read(&mut buffer) {
        sink(Event::Log(buffer[..count].to_vec()));
    }
}

/// A process's input. What its pipe cannot take at once is left to a thread, so a server that hangs blocks nobody.
struct Input {
    pipe: Arc<ChildStdin>,
    sink: Sink,
    /// Leads to that thread, which most servers never need.
    backlog: OnceCell<Sender<Bytes>>,
    backlog_length: Arc<AtomicUsize>,
}

impl Input {
    fn new(pipe: ChildStdin, sink: Sink) -> Self {
        Self { pipe: Arc::new(pipe), sink, backlog: OnceCell::new(), backlog_length: Arc::default() }
    }

    fn write(&mut self, mut line: Bytes) -> io::Result<()> {
        if self.backlog_length.load(Ordering::Acquire) == 0 {
            line.advance(write_without_waiting(&self.pipe, &line)?);
        }
        if !line.is_empty() {
            self.backlog_length.fetch_add(1, Ordering::Relaxed);
            self.backlog.get_or_init(|| self.start_writer()).send(line).map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(())
    }

    fn start_writer(&self) -> Sender<Bytes> {
        let (backlog, lines) = mpsc::channel::<Bytes>();
        let (pipe, sink, length) = (self.pipe.clone(), self.sink.clone(), self.backlog_length.clone());
        thread::spawn(move || {
            for line in lines {
                if (&*pipe).write_all(&line).is_err() {
                    return sink(Event::Closed(STOPPED.to_owned()));
                }
                length.fetch_sub(1, Ordering::Release);
            }
        });
        backlog
    }
}
