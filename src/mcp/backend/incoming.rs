//! What a server sends, handled on its transport's threads.

use std::sync::Arc;
use std::time::Instant;

use super::supervisor::Order;
use super::{Backend, Role};
use crate::mcp::lock;
use crate::mcp::message::{Code, Message};
use crate::mcp::object::Object;
use crate::mcp::protocol::{CALL_TOOL, INITIALIZE, PING, PROGRESS, TOOLS_CHANGED};
use crate::mcp::transport::Event;
use crate::model::limits::UNASKED_MESSAGES;

impl Backend {
    pub(super) fn receive(self: &Arc<Self>, run: usize, event: Event) {
        match event {
            Event::Message(answer) if answer.is_answer() => self.settle(run, answer),
            Event::Message(message) if self.admits_unasked(run) => self.pass_on(run, message),
            Event::Garbage(line) if self.admits_unasked(run) => lock(&self.state).run.symptoms.note_garbage(&line),
            Event::Message(_) | Event::Garbage(_) => {}
            Event::Log(output) => {
                lock(&self.state).run.symptoms.note_log(&output);
                (self.host.log)(&output);
            }
            Event::Undelivered(request) => lock(&self.state).waiting.push(request),
            Event::Failed(request, cause) if request.is(INITIALIZE) => self.order(Order::Refused(run, cause)),
            Event::Failed(request, cause) => {
                let call = lock(&self.state).calls.take(&request);
                call.into_iter().for_each(|call| call.fail(&self.blame(&cause)));
            }
            Event::Closed(cause) => self.order(Order::Closed(run, cause)),
        }
    }

    fn settle(&self, run: usize, answer: Message) {
        let mut state = lock(&self.state);
        let call = state.calls.take(&answer);
        state.run.has_worked |= call.as_ref().is_some_and(|call| call.method == CALL_TOOL);
        drop(state);
        match call {
            Some(call) => call.answer(answer),
            // Usually the answer to a cancelled call, but a flood of them is still a flood.
            None => drop(self.admits_unasked(run)),
        }
    }

    /// Ends a run that floods.
    fn admits_unasked(&self, run: usize) -> bool {
        let mut state = lock(&self.state);
        if state.run.number != run {
            return false;
        }
        let count = state.run.symptoms.count_unasked();
        if count == UNASKED_MESSAGES + 1 {
            let cause = format!("flooded its output with over {UNASKED_MESSAGES} lines in ten seconds, and was ended");
            self.order(Order::Closed(run, cause));
        }
        count <= UNASKED_MESSAGES
    }

    fn pass_on(self: &Arc<Self>, run: usize, message: Message) {
        if message.is_request() {
            return self.ask_client(run, message);
        }
        let mut state = lock(&self.state);
        state.tools_changed |= message.is(TOOLS_CHANGED);
        if message.is(PROGRESS) {
            state.run.last_progress = Some(Instant::now());
        }
        drop(state);
        let is_about_a_list = message.method.as_ref().is_some_and(|method| method.ends_with("/list_changed"));
        match &self.role {
            // The gateway's lists are its own.
            Role::Namespace(_) if is_about_a_list => {}
            Role::Namespace(client) | Role::Wrapped(client) => client.notify(&self.server.name, message),
            Role::Probe => {}
        }
    }

    fn ask_client(self: &Arc<Self>, run: usize, request: Message) {
        let backend = self.clone();
        let reply = move |answer| {
            let mut state = lock(&backend.state);
            if state.run.number == run {
                state.run.last_progress = Some(Instant::now());
                backend.send(&mut state, answer);
            }
        };
        match self.client() {
            Some(client) => client.ask(&self.server.name, request, Box::new(reply)),
            None if request.is(PING) => reply(Message::result(request.id, Object::default())),
            None => reply(Message::error(request.id, Code::METHOD_NOT_FOUND, "no client is connected")),
        }
    }
}
