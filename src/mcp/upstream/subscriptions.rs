//! `subscriptions/listen`: the changes that a client without a session wants to hear of.

use std::collections::BTreeSet;

use super::requests::State;
use super::{Upstream, write};
use crate::mcp::lock;
use crate::mcp::message::Message;
use crate::mcp::object::Object;
use crate::mcp::protocol::{self, LISTS};
use crate::mcp::stateless::{self, ACKNOWLEDGED, RESOURCES};

const RESOURCE_UPDATED: &str = "notifications/resources/updated";

pub struct Filter {
    lists: Vec<&'static str>,
    pub resources: BTreeSet<String>,
}

impl Filter {
    /// What `request` asks for, and the server that has sent `greeting` offers.
    pub fn agreed(request: &Message, greeting: &Object) -> Self {
        let wanted = request.params().object("notifications").unwrap_or_default();
        let lists =
            protocol::changing_lists(greeting).filter(|it| wanted.get(&stateless::list_filter(it)) == Some(true));
        let resources = wanted.get(RESOURCES).filter(|_| protocol::offers(greeting, "resources", "subscribe"));
        Self { lists: lists.collect(), resources: resources.unwrap_or_default() }
    }

    fn matches(&self, notification: &Message) -> bool {
        match notification.is(RESOURCE_UPDATED) {
            true => notification.params().get::<String>("uri").is_some_and(|uri| self.resources.contains(&uri)),
            false => self.lists.iter().any(|list| notification.is(&protocol::list_changed(list))),
        }
    }
}

impl Upstream {
    /// Opens the subscription that `request` asks for, as far as `greeting` offers it.
    pub(in crate::mcp) fn listen(&self, request: &Message, greeting: &Object) {
        let filter = Filter::agreed(request, greeting);
        let agreed = stateless::filter(filter.lists.iter().copied(), &filter.resources);
        // Taken first, so that no notification overtakes the acknowledgement.
        let mut output = lock(&self.output);
        let mut state = lock(&self.state);
        let Some(call) = request.number().and_then(|number| state.requests.get(number)) else { return };
        let (number, id) = (call.number, call.origin.clone());
        state.subscriptions.insert(number, filter);
        drop(state);
        write(&mut *output, &stateless::in_subscription(Message::call(ACKNOWLEDGED, agreed), id.as_ref()));
    }
}

impl State {
    /// `notification` once for each subscription that wants it, or as it is if it is not about a change.
    pub fn published(&self, notification: Message) -> Vec<Message> {
        if !notification.is(RESOURCE_UPDATED)
            && !LISTS.iter().any(|list| notification.is(&protocol::list_changed(list)))
        {
            return vec![notification];
        }
        let wanting = self.subscriptions.iter().filter(|(_, filter)| filter.matches(&notification));
        let calls = wanting.filter_map(|(&number, _)| self.requests.get(number));
        calls.map(|call| stateless::in_subscription(notification.clone(), call.origin.as_ref())).collect()
    }

    pub fn end_subscriptions(&mut self) {
        while let Some((number, _)) = self.subscriptions.pop_first() {
            let id = self.requests.get(number).and_then(|call| call.origin.as_ref());
            let result = Object::default().with("_meta", stateless::subscription_meta(Object::default(), id));
            self.answer(Message::result(None, result).with_number(number));
        }
    }
}
