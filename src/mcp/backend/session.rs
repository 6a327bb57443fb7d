//! What a client sets up after the handshake, and a restarted server must be told again.

use indexmap::IndexMap;

use crate::mcp::message::Message;
use crate::mcp::protocol::SET_LOG_LEVEL;

#[derive(Default)]
pub struct Session {
    log_level: Option<Message>,
    /// By the resource's URI.
    subscriptions: IndexMap<Option<String>, Message>,
}

impl Session {
    pub fn remember(&mut self, request: &Message) {
        match request.method.as_deref() {
            Some(SET_LOG_LEVEL) => self.log_level = Some(request.clone()),
            Some("resources/subscribe") => drop(self.subscriptions.insert(uri(request), request.clone())),
            Some("resources/unsubscribe") => drop(self.subscriptions.shift_remove(&uri(request))),
            _ => {}
        }
    }

    pub fn requests(&self) -> Vec<Message> {
        self.log_level.iter().chain(self.subscriptions.values()).cloned().collect()
    }
}

fn uri(request: &Message) -> Option<String> {
    request.params().get("uri")
}
