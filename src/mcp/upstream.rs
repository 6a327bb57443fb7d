//! The client's end: its messages in, and everything for it out.

use std::io::{BufRead, BufWriter, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;

use super::calls::{Calls, Reply};
use super::lines::{Line, oversized, read_line, skip_line};
use super::lock;
use super::message::{Code, Id, Message};
use super::object::Object;
use super::protocol::{self, INITIALIZED};

/// How long calls may still run once the client has closed its end, as a shell pipeline does at once.
const DRAIN: Duration = Duration::from_secs(2);

/// What answers the client: the gateway or the wrapper.
pub trait Service: Send + Sync {
    /// Takes a request or notification, and never waits for a server.
    fn handle(self: &Arc<Self>, message: Message);

    /// Ends every server.
    fn stop(&self);
}

pub struct Upstream {
    output: Mutex<BufWriter<Box<dyn Write + Send>>>,
    /// What servers have asked the client.
    calls: Mutex<Calls>,
    /// The client's open requests, counted by their ids, which a script may use twice.
    unanswered: Mutex<HashMap<String, usize>>,
    all_answered: Condvar,
}

impl Upstream {
    pub fn new(output: impl Write + Send + 'static) -> Arc<Self> {
        let (calls, unanswered, all_answered) = Default::default();
        Arc::new(Self { output: Mutex::new(BufWriter::new(Box::new(output))), calls, unanswered, all_answered })
    }

    /// Serves the client until it closes `input`.
    pub fn serve(&self, mut input: impl BufRead, service: &Arc<impl Service>) {
        while let Some(line) = read_line(&mut input) {
            match line {
                Line::Whole(line) if line.trim_ascii().is_empty() => {}
                Line::Whole(line) => self.receive_line(&line.into(), service),
                Line::TooLong(start) => {
                    let refusal = format!("ctx refuses {}", oversized());
                    self.write(&Message::error(skip_line(&start, &mut input), Code::INVALID_REQUEST, &refusal));
                }
            }
        }
        drop(self.all_answered.wait_timeout_while(lock(&self.unanswered), DRAIN, |open| !open.is_empty()));
        service.stop();
    }

    fn receive_line(&self, line: &Bytes, service: &Arc<impl Service>) {
        if let Some(messages) = Message::parse(line) {
            return messages.into_iter().for_each(|message| self.receive(message, service));
        }
        // What looks like a request gets its id back, or its sender would wait for ever.
        let id: Option<Id> = Object::parse(line).filter(|it| it.has("method")).and_then(|it| it.get("id"));
        let code = if id.is_some() { Code::INVALID_REQUEST } else { Code::PARSE_ERROR };
        self.write(&Message::error(id, code, "this line is not a JSON-RPC 2.0 message"));
    }

    fn receive(&self, message: Message, service: &Arc<impl Service>) {
        if message.is_answer() {
            let call = lock(&self.calls).take(&message);
            return call.map_or((), |call| call.answer(message));
        }
        if let Some(id) = &message.id {
            *lock(&self.unanswered).entry(id.get().to_owned()).or_default() += 1;
        } else if let Some(id) = protocol::cancelled_id(&message) {
            self.close_request(&id);
        }
        match message.method.as_deref() {
            // Clients wait for seconds unless this is refused, and then fall back to `initialize`.
            Some("server/discover") => self.refuse(message),
            // A backend ends its own handshakes.
            Some(INITIALIZED) => {}
            _ => service.handle(message),
        }
    }

    /// Drops the answer to a request that the client has cancelled.
    pub(super) fn send(&self, message: Message) {
        let Some(id) = message.id.as_ref().filter(|_| message.is_answer()) else { return self.write(&message) };
        if lock(&self.unanswered).contains_key(id.get()) {
            self.write(&message);
            self.close_request(id);
        }
    }

    fn write(&self, message: &Message) {
        let mut output = lock(&self.output);
        // A client that has gone also closes the input, which ends the session.
        let _ = message.write_line(&mut *output).and_then(|()| output.flush());
    }

    fn close_request(&self, id: &Id) {
        let mut unanswered = lock(&self.unanswered);
        if let Some((id, count @ 2..)) = unanswered.remove_entry(id.get()) {
            unanswered.insert(id, count - 1);
        }
        if unanswered.is_empty() {
            self.all_answered.notify_one();
        }
    }

    pub(super) fn refuse(&self, request: Message) {
        let refusal = format!("unknown method {}", request.method.unwrap_or_default());
        self.send(Message::error(request.id, Code::METHOD_NOT_FOUND, &refusal));
    }

    /// Sends an answer on to the client.
    pub(super) fn reply(self: &Arc<Self>) -> Reply {
        let upstream = self.clone();
        Box::new(move |answer| upstream.send(answer))
    }

    pub(super) fn ask(&self, asker: &str, mut request: Message, reply: Reply) {
        lock(&self.calls).open(&mut request, asker, reply);
        self.send(request);
    }

    pub(super) fn notify(&self, sender: &str, notification: Message) {
        let notification = lock(&self.calls).translate(sender, notification);
        notification.into_iter().for_each(|notification| self.send(notification));
    }

    pub(super) fn is_asked_by(&self, asker: &str) -> bool {
        lock(&self.calls).has(asker)
    }

    /// Takes back the questions of a server that has gone, so that the client can close their dialogs.
    pub(super) fn withdraw(&self, asker: &str) {
        let calls = lock(&self.calls).take_all(|call| call.asker == asker);
        calls.iter().for_each(|call| self.send(call.cancellation("the server has stopped")));
    }
}
