//! `ctx serve`: one server in the client, behind which others start when the model asks for them.

mod catalogue;
mod follow;
mod loaded;
mod tools;

use std::sync::{Arc, Condvar, Mutex};

use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::message::{
    CALL_TOOL, INITIALIZE, LIST_TOOLS, Message, Object, REVISIONS, SET_LOG_LEVEL, default_hello, identity,
};
use super::{Host, Service, Upstream, lock};
use catalogue::Watched;
pub use catalogue::{AskUser, Catalogue, Definition, Namespace, Offer};
use loaded::{Loaded, Source};

pub struct Gateway {
    catalogue: Box<dyn Catalogue>,
    host: Host,
    client: Arc<Upstream>,
    state: Mutex<State>,
    /// Signals that the client has fetched the tools.
    listed: Condvar,
}

#[derive(Default)]
struct State {
    watched: Watched,
    loaded: IndexMap<String, Loaded>,
    /// The parameters of the client's `initialize`, which each backend gets too.
    hello: Option<Object>,
    /// The client's request for a level of logging, for backends that start later.
    log_level: Option<Message>,
    /// The tools as they were when the client last fetched them or heard of a change.
    known_tools: Option<String>,
    /// Whether the client has heard of a change and has not fetched the tools since.
    is_list_due: bool,
    is_stopped: bool,
}

impl Gateway {
    pub fn start(catalogue: impl Catalogue + 'static, host: Host, client: Arc<Upstream>) -> Arc<Self> {
        let (state, listed) = Default::default();
        let gateway = Arc::new(Self { catalogue: Box::new(catalogue), host, client, state, listed });
        gateway.keep_following();
        gateway
    }

    fn initialize(&self, request: Message) {
        let wanted: Option<String> = request.params().get("protocolVersion");
        let revision = REVISIONS.into_iter().find(|it| Some(*it) == wanted.as_deref()).unwrap_or(REVISIONS[0]);
        let mut state = lock(&self.state);
        state.hello = Some(request.params().with("protocolVersion", revision));
        state.known_tools = Some(state.tools().get().to_owned());
        let result = json!({
            "protocolVersion": revision,
            "capabilities": {"tools": {"listChanged": true}, "logging": {}},
            "serverInfo": identity(),
            "instructions": tools::instructions(&state.watched.offer),
        });
        drop(state);
        self.client.send(Message::result(request.id, result));
    }

    fn list_tools(&self, request: Message) {
        let mut state = lock(&self.state);
        let tools = state.tools();
        (state.known_tools, state.is_list_due) = (Some(tools.get().to_owned()), false);
        // Still under the lock, so that no word of a change overtakes the list that it outdates.
        self.client.send(Message::result(request.id, tools));
        self.listed.notify_all();
    }

    fn set_log_level(&self, mut request: Message) {
        let id = request.id.take();
        lock(&self.state).log_level = Some(request.clone());
        for backend in self.sources().iter().filter_map(Source::backend) {
            backend.request(request.clone(), Box::new(drop));
        }
        self.client.send(Message::result(id, Object::default()));
    }

    /// Starts `namespace` in place of whatever runs under its name.
    fn launch(&self, state: &mut State, namespace: &Namespace) -> Source {
        let Namespace { definition, working_folder, .. } = namespace;
        let host = Host { working_folder: working_folder.clone(), ..self.host.clone() };
        let hello = state.hello.get_or_insert_with(default_hello);
        let loaded = Loaded::start(definition, host, hello, &self.client);
        let source = loaded.source.clone();
        if let (Some(backend), Some(request)) = (source.backend(), &state.log_level) {
            backend.request(request.clone(), Box::new(drop));
        }
        state.loaded.insert(definition.name().to_owned(), loaded).inspect(|old| old.source.stop());
        source
    }

    fn sources(&self) -> Vec<Source> {
        lock(&self.state).loaded.values().map(|loaded| loaded.source.clone()).collect()
    }
}

impl State {
    /// The result of `tools/list`.
    fn tools(&self) -> Box<RawValue> {
        let own = tools::built_in().into_iter().chain(self.watched.offer.own_tools.iter().cloned());
        let own = own.filter_map(|tool| serde_json::from_str(&tool.to_string()).ok());
        let tools: Vec<Object> = own.chain(self.loaded.values().flat_map(Loaded::offered)).collect();
        to_raw_value(&Object::default().with("tools", tools)).unwrap_or_default()
    }

    /// A field of the client's `initialize`.
    fn client(&self, field: &str) -> Value {
        self.hello.as_ref().and_then(|hello| hello.get(field)).unwrap_or_default()
    }
}

impl Service for Gateway {
    fn handle(self: &Arc<Self>, message: Message) {
        if !message.is_request() {
            return self.sources().iter().for_each(|source| source.notify(&message));
        }
        // Looking at the files first means that no call slips through after `ctx apply` has disabled its server.
        self.follow_files();
        match message.method.as_deref().unwrap_or_default() {
            CALL_TOOL => self.call_tool(message),
            LIST_TOOLS => self.list_tools(message),
            INITIALIZE => self.initialize(message),
            SET_LOG_LEVEL => self.set_log_level(message),
            "ping" => self.client.send(Message::result(message.id, Object::default())),
            _ => self.client.refuse(message),
        }
    }

    fn stop(&self) {
        lock(&self.state).is_stopped = true;
        let sources = self.sources();
        sources.iter().for_each(Source::stop);
        sources.iter().for_each(Source::join);
    }
}
