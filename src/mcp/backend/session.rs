//! What a client sets up after the handshake, and a restarted server must be told again.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::mcp::message::Message;
use crate::mcp::protocol::{SET_LOG_LEVEL, SUBSCRIBE, UNSUBSCRIBE};

#[derive(Default)]
pub struct Session {
    log_level: Option<Message>,
    /// By the resource's URI.
    subscriptions: IndexMap<Option<String>, Message>,
}

impl Session {
    pub fn remember(&mut self, request: &Message) {
        match request.method() {
            SET_LOG_LEVEL => self.log_level = Some(request.clone()),
            SUBSCRIBE => drop(self.subscriptions.insert(uri(request), request.clone())),
            UNSUBSCRIBE => drop(self.subscriptions.shift_remove(&uri(request))),
            _ => {}
        }
    }

    pub fn requests(&self) -> Vec<Message> {
        self.log_level.iter().chain(self.subscriptions.values()).cloned().collect()
    }

    pub fn log_level(&self) -> Option<String> {
        self.log_level.as_ref()?.params().get("level")
    }

    pub fn resources(&self) -> BTreeSet<String> {
        self.subscriptions.keys().flatten().cloned().collect()
    }
}

fn uri(request: &Message) -> Option<String> {
    request.params().get("uri")
}
