//! The requests that ctx has sent to one peer. Whoever takes a call out of the table answers it, so each gets one answer.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use serde_json::json;
use serde_json::value::to_raw_value;

use super::message::{CANCELLED, Id, Message, SERVER_FAILED};

pub type Reply = Box<dyn FnOnce(Message) + Send>;

pub struct Call {
    number: u64,
    /// Who asked, where several peers share the table.
    pub asker: String,
    /// The id that the asker chose.
    origin: Option<Id>,
    pub method: String,
    pub opened: Instant,
    reply: Reply,
}

impl Call {
    pub fn answer(self, mut answer: Message) {
        answer.id = self.origin;
        (self.reply)(answer);
    }

    pub fn fail(self, cause: &str) {
        self.answer(Message::error(None, SERVER_FAILED, cause));
    }

    /// Tells the peer that nobody waits for this call any more.
    pub fn cancellation(&self, reason: &str) -> Message {
        Message::call(CANCELLED, json!({"requestId": self.number, "reason": reason}))
    }
}

#[derive(Default)]
pub struct Calls {
    last: u64,
    open: BTreeMap<u64, Call>,
}

impl Calls {
    /// Gives `request` an id of this table's, since the ids of different askers collide.
    pub fn open(&mut self, request: &mut Message, asker: &str, reply: Reply) {
        self.last += 1;
        let number = self.last;
        let origin = std::mem::replace(&mut request.id, to_raw_value(&number).ok());
        let (asker, method) = (asker.to_owned(), request.method.clone().unwrap_or_default());
        self.open.insert(number, Call { number, asker, origin, method, opened: Instant::now(), reply });
    }

    pub fn is_open(&self, request: &Message) -> bool {
        number(request).is_some_and(|number| self.open.contains_key(&number))
    }

    pub fn has(&self, asker: &str) -> bool {
        self.open.values().any(|call| call.asker == asker)
    }

    pub fn take(&mut self, answer: &Message) -> Option<Call> {
        self.open.remove(&number(answer)?)
    }

    pub fn take_all(&mut self, wanted: impl Fn(&Call) -> bool) -> Vec<Call> {
        self.open.extract_if(.., |_, call| wanted(call)).map(|(_, call)| call).collect()
    }

    pub fn take_except(&mut self, requests: &[Message]) -> Vec<Call> {
        let kept: HashSet<_> = requests.iter().filter_map(number).collect();
        self.take_all(|call| !kept.contains(&call.number))
    }

    /// Drops the call that `asker` cancels, and words the cancellation for the peer.
    pub fn cancel(&mut self, asker: &str, cancellation: &Message) -> Option<Message> {
        let params = cancellation.params();
        let id = params.raw("requestId")?.get();
        let call = self.take_all(|call| call.asker == asker && call.origin.as_ref().is_some_and(|it| it.get() == id));
        Some(Message::call(CANCELLED, params.with("requestId", call.first()?.number)))
    }
}

fn number(message: &Message) -> Option<u64> {
    message.id.as_ref()?.get().trim_matches('"').parse().ok()
}
