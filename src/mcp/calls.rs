//! Requests that await an answer. Whoever takes a call out of the table answers it, so each gets one answer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;

use super::message::{Id, Message};
use super::protocol;

pub type Reply = Box<dyn FnOnce(Message) + Send>;

pub struct Call<T> {
    /// The id under which ctx passes it on, since the ids of different askers collide.
    pub number: u64,
    /// Who asked, where several peers share the table.
    pub asker: String,
    /// The id that the asker chose.
    pub origin: Option<Id>,
    pub data: T,
}

type Key = (String, String, u64);

impl<T> Call<T> {
    fn key(&self) -> Option<Key> {
        Some((self.asker.clone(), self.origin.as_ref()?.get().to_owned(), self.number))
    }
}

pub struct Calls<T> {
    last: u64,
    open: BTreeMap<u64, Call<T>>,
    /// For cancellations, which name the asker's id. A script may use one id twice.
    by_origin: BTreeSet<Key>,
}

impl<T> Default for Calls<T> {
    fn default() -> Self {
        Self { last: 0, open: BTreeMap::new(), by_origin: BTreeSet::new() }
    }
}

impl<T> Calls<T> {
    /// A number that no other request has.
    pub fn reserve(&mut self) -> u64 {
        self.last += 1;
        self.last
    }

    pub fn open(&mut self, asker: &str, origin: Option<Id>, data: T) -> u64 {
        let number = self.reserve();
        self.put_back(Call { number, asker: asker.to_owned(), origin, data });
        number
    }

    pub fn put_back(&mut self, call: Call<T>) {
        self.by_origin.extend(call.key());
        self.open.insert(call.number, call);
    }

    pub fn len(&self) -> usize {
        self.open.len()
    }

    /// The oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Call<T>> {
        self.open.values()
    }

    pub fn get(&self, number: u64) -> Option<&Call<T>> {
        self.open.get(&number)
    }

    pub fn data(&mut self, number: u64) -> Option<&mut T> {
        self.open.get_mut(&number).map(|call| &mut call.data)
    }

    pub fn take(&mut self, number: u64) -> Option<Call<T>> {
        let call = self.open.remove(&number)?;
        call.key().inspect(|key| drop(self.by_origin.take(key)));
        Some(call)
    }

    pub fn take_all(&mut self, wanted: impl Fn(&Call<T>) -> bool) -> Vec<Call<T>> {
        let numbers: Vec<_> = self.iter().filter(|call| wanted(call)).map(|call| call.number).collect();
        numbers.into_iter().filter_map(|number| self.take(number)).collect()
    }

    /// The number of the call that `cancellation`, from `asker`, is about.
    pub fn find_cancelled(&self, asker: &str, cancellation: &Message) -> Option<u64> {
        let id = protocol::cancelled_id(cancellation)?;
        let key = |number| (asker.to_owned(), id.get().to_owned(), number);
        self.by_origin.range(key(0)..key(u64::MAX)).next_back().map(|&(_, _, number)| number)
    }
}

/// Waits for the answer that `ask` hands its reply. There is none to a request that is cancelled.
pub fn await_answer(ask: impl FnOnce(Reply)) -> Result<Message, String> {
    let (sender, answer) = mpsc::channel();
    ask(Box::new(move |message| drop(sender.send(message))));
    answer.recv().map_err(|_| "the request was cancelled".to_owned())
}
