//! The requests that ctx has sent to one peer. Whoever takes a call out of the table answers it, so each gets one answer.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::Instant;

use foldhash::HashSet;
use serde_json::value::to_raw_value;

use super::message::{Id, Message};
use super::protocol::{self, CANCELLED};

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
        self.answer(Message::failure(None, cause));
    }

    /// Tells the peer that nobody waits for this call any more.
    pub fn cancellation(&self, reason: &str) -> Message {
        protocol::cancellation(self.number, reason)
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
        request.number().is_some_and(|number| self.open.contains_key(&number))
    }

    pub fn has(&self, asker: &str) -> bool {
        self.open.values().any(|call| call.asker == asker)
    }

    pub fn take(&mut self, answer: &Message) -> Option<Call> {
        self.open.remove(&answer.number()?)
    }

    pub fn take_all(&mut self, wanted: impl Fn(&Call) -> bool) -> Vec<Call> {
        self.open.extract_if(.., |_, call| wanted(call)).map(|(_, call)| call).collect()
    }

    pub fn take_except(&mut self, requests: &[Message]) -> Vec<Call> {
        let kept: HashSet<_> = requests.iter().filter_map(Message::number).collect();
        self.take_all(|call| !kept.contains(&call.number))
    }

    /// `notification` from `sender`, as the peer must get it. A cancellation drops its call, and needs the new id.
    pub fn translate(&mut self, sender: &str, notification: Message) -> Option<Message> {
        if !notification.is(CANCELLED) {
            return Some(notification);
        }
        let id = protocol::cancelled_id(&notification)?;
        let has_id = |call: &Call| call.origin.as_ref().is_some_and(|origin| origin.get() == id.get());
        let call = self.take_all(|call| call.asker == sender && has_id(call)).pop()?;
        Some(Message::call(CANCELLED, notification.params().with("requestId", call.number)))
    }
}

/// Waits for the answer that `ask` hands its reply. There is none to a request that is cancelled.
pub fn await_answer(ask: impl FnOnce(Reply)) -> Result<Message, String> {
    let (sender, answer) = mpsc::channel();
    ask(Box::new(move |message| drop(sender.send(message))));
    answer.recv().map_err(|_| "the request was cancelled".to_owned())
}
