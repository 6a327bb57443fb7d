//! The client's end: its messages in, and everything for it out.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::calls::{Calls, Reply};
use super::lines::{Line, oversized, read_line, skip_line};
use super::lock;
use super::message::{CANCELLED, INITIALIZED, INVALID_REQUEST, Message, NO_SUCH_METHOD, PARSE_ERROR};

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
    output: Mutex<Box<dyn Write + Send>>,
    /// What servers have asked the client.
    calls: Mutex<Calls>,
    /// The ids of the client's open requests.
    unanswered: Mutex<HashSet<String>>,
    all_answered: Condvar,
}

impl Upstream {
    pub fn new(output: impl Write + Send + 'static) -> Arc<Self> {
        let (calls, unanswered, all_answered) = Default::default();
        Arc::new(Self { output: Mutex::new(Box::new(output)), calls, unanswered, all_answered })
    }

    /// Serves the client until it closes `input`.
    pub fn serve(&self, mut input: impl BufRead, service: &Arc<impl Service>) {
        while let Some(line) = read_line(&mut input) {
            match line {
                Line::Whole(line) if line.trim_ascii().is_empty() => {}
                Line::Whole(line) => match Message::parse(&line) {
                    Some(messages) => messages.into_iter().for_each(|message| self.receive(message, service)),
                    None => self.send(Message::error(None, PARSE_ERROR, "this line is not a JSON-RPC message")),
                },
                Line::TooLong(start) => {
                    let refusal = format!("ctx refuses {}", oversized());
                    self.send(Message::error(skip_line(&start, &mut input), INVALID_REQUEST, &refusal));
                }
            }
        }
        drop(self.all_answered.wait_timeout_while(lock(&self.unanswered), DRAIN, |open| !open.is_empty()));
        service.stop();
    }

    fn receive(&self, message: Message, service: &Arc<impl Service>) {
        if message.is_answer() {
            let call = lock(&self.calls).take(&message);
            return call.map_or((), |call| call.answer(message));
        }
        // Clients wait for seconds unless this is refused, and then fall back to `initialize`.
        if message.is("server/discover") {
            return self.refuse(message);
        }
        if let Some(id) = &message.id {
            lock(&self.unanswered).insert(id.get().to_owned());
        } else if message.is(CANCELLED) {
            message.params().raw("requestId").map(|id| lock(&self.unanswered).remove(id.get()));
        }
        // A backend ends its own handshakes.
        if !message.is(INITIALIZED) {
            service.handle(message);
        }
    }

    pub(super) fn send(&self, message: Message) {
        let id = message.id.as_ref().filter(|_| message.is_answer());
        let line = message.to_line();
        let mut output = lock(&self.output);
        // A client that has gone also closes the input, which ends the session.
        let _ = output.write_all(&line).and_then(|()| output.flush());
        drop(output);
        let mut unanswered = lock(&self.unanswered);
        if id.is_some_and(|id| unanswered.remove(id.get())) && unanswered.is_empty() {
            self.all_answered.notify_one();
        }
    }

    pub(super) fn refuse(&self, request: Message) {
        let refusal = format!("unknown method {}", request.method.unwrap_or_default());
        self.send(Message::error(request.id, NO_SUCH_METHOD, &refusal));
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
        let notification = match notification.is(CANCELLED) {
            true => lock(&self.calls).cancel(sender, &notification),
            false => Some(notification),
        };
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
