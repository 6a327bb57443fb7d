//! A process's input. What its pipe cannot take at once is left to a thread, so a server that hangs blocks nobody.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::mem;
use std::process::ChildStdin;
use std::sync::{Arc, Condvar, Mutex, Once, PoisonError};
use std::thread;
use std::time::Instant;

use bytes::{Buf, Bytes};
use foldhash::HashMap;

use super::{Event, Fault, Sink, Stall};
use crate::mcp::message::Message;
use crate::mcp::{lock, protocol};
use crate::platform::process::write_without_waiting;

pub const STOPPED: &str = "stopped";
/// Written at a time, so that a server that reads slowly is told from one that does not read.
const PIECE_BYTES: usize = 64 * 1024;

pub struct Input {
    shared: Arc<Shared>,
    /// Most servers never need the thread.
    writer: Once,
}

struct Shared {
    pipe: ChildStdin,
    sink: Sink,
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

#[derive(Default)]
struct Backlog {
    /// Of a line that the pipe has taken in part.
    rest: Bytes,
    /// The oldest first. A request that is cancelled leaves it.
    queue: BTreeMap<u64, Message>,
    /// The places of the requests in the queue, by their numbers.
    places: HashMap<u64, u64>,
    /// Whether anything is unwritten.
    is_busy: bool,
    stall: Option<Stall>,
    is_closed: bool,
}

impl Input {
    pub fn new(pipe: ChildStdin, sink: Sink) -> Self {
        let (backlog, changed) = Default::default();
        Self { shared: Arc::new(Shared { pipe, sink, backlog, changed }), writer: Once::new() }
    }

    pub fn write(&self, message: Message) -> io::Result<()> {
        let mut backlog = lock(&self.shared.backlog);
        if backlog.is_busy {
            backlog.push(message);
            return Ok(());
        }
        let mut line = Bytes::from(message.to_line());
        line.advance(write_without_waiting(&self.shared.pipe, &line)?);
        if !line.is_empty() {
            (backlog.rest, backlog.is_busy) = (line, true);
            protocol::cancelled_number(&message).inspect(|_| backlog.note_cancellation());
            self.shared.changed.notify_one();
            let shared = self.shared.clone();
            self.writer.call_once(|| drop(thread::spawn(move || shared.write_backlog())));
        }
        Ok(())
    }

    pub fn stall(&self) -> Option<Stall> {
        lock(&self.shared.backlog).stall
    }

    /// Hands back the requests that were never written.
    pub fn close(self) {
        let closed = Backlog { is_closed: true, ..Backlog::default() };
        let unwritten = mem::replace(&mut *lock(&self.shared.backlog), closed).places;
        self.shared.changed.notify_one();
        unwritten
            .into_keys()
            .for_each(|number| (self.shared.sink)(Event::Failed(number, Fault::Unseen(STOPPED.into()))));
    }
}

impl Shared {
    fn write_backlog(&self) {
        while let Some(line) = self.next_line() {
            for piece in line.chunks(PIECE_BYTES) {
                if (&self.pipe).write_all(piece).is_err() {
                    return (self.sink)(Event::Closed(STOPPED.to_owned()));
                }
                lock(&self.backlog).stall = None;
            }
        }
    }

    fn next_line(&self) -> Option<Bytes> {
        let mut backlog = lock(&self.backlog);
        while !backlog.is_closed {
            if !backlog.rest.is_empty() {
                return Some(mem::take(&mut backlog.rest));
            }
            if let Some(message) = backlog.pop() {
                drop(backlog);
                return Some(message.to_line().into());
            }
            (backlog.is_busy, backlog.stall) = (false, None);
            backlog = self.changed.wait(backlog).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }
}

impl Backlog {
    fn push(&mut self, message: Message) {
        if let Some(number) = protocol::cancelled_number(&message) {
            self.note_cancellation();
            if let Some(place) = self.places.remove(&number) {
                return drop(self.queue.remove(&place));
            }
        }
        let place = self.queue.last_key_value().map_or(0, |(last, _)| last + 1);
        self.places.extend(message.number().filter(|_| message.is_request()).map(|number| (number, place)));
        self.queue.insert(place, message);
    }

    fn pop(&mut self) -> Option<Message> {
        let (_, message) = self.queue.pop_first()?;
        message.number().filter(|_| message.is_request()).and_then(|number| self.places.remove(&number));
        Some(message)
    }

    fn note_cancellation(&mut self) {
        self.stall.get_or_insert(Stall { since: Instant::now(), cancellations: 0 }).cancellations += 1;
    }
}
