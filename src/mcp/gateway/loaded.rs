//! A namespace that is running.

use std::sync::Arc;

use crate::engine::Provider;
use crate::mcp::backend::{Backend, Role};
use crate::mcp::calls::Reply;
use crate::mcp::message::Message;
use crate::mcp::object::Object;
use crate::mcp::offer::{Definition, Offer};
use crate::mcp::protocol::revision_for;
use crate::mcp::toolbox::Runner;
use crate::mcp::{Host, Upstream, stateless};

/// Joins a namespace's name to a tool's.
pub const SEPARATOR: &str = "__";

pub struct Loaded {
    pub definition: Definition,
    /// Where its variables have come from.
    pub providers: Vec<Provider>,
    pub source: Source,
    /// As the source names them. Nothing until it has listed them.
    pub tools: Option<Vec<Object>>,
    /// Whether a thread is asking the source for its tools.
    pub is_listing: bool,
}

#[derive(Clone)]
pub enum Source {
    Server(Arc<Backend>),
    Toolbox(Arc<Runner>),
}

impl Loaded {
    pub fn start(definition: &Definition, host: Host, client: &Arc<Upstream>) -> Self {
        let providers = host.defined.iter().flat_map(|it| it.providers.clone()).collect();
        let source = match definition {
            Definition::Server(server) => {
                let role = Role::Namespace(client.clone());
                // The server gets a session in a revision that ctx knows, since ctx reads its tools.
                let hello = client.hello();
                let revision = if stateless::is_spoken_by(&hello) { stateless::REVISION } else { revision_for(&hello) };
                let hello = hello.with("protocolVersion", revision);
                Source::Server(Backend::start((**server).clone(), host, hello, role))
            }
            Definition::Toolbox(toolbox) => Source::Toolbox(Runner::new(toolbox.clone(), host)),
        };
        Self { definition: definition.clone(), providers, source, tools: None, is_listing: false }
    }

    pub fn lists(&self, name: &str) -> bool {
        self.tools.iter().flatten().any(|tool| tool.get::<String>("name").as_deref() == Some(name))
    }

    /// The tools that `offer` allows, under their names in the gateway.
    pub fn offered(&self, offer: &Offer) -> impl Iterator<Item = Object> {
        let namespace = offer.startable(self.definition.name()).ok();
        self.tools.iter().flatten().filter_map(move |tool| {
            let name = tool.get::<String>("name").filter(|name| namespace.is_some_and(|it| it.offers(name)))?;
            Some(tool.clone().with("name", [self.definition.name(), &name].join(SEPARATOR)))
        })
    }
}

impl Source {
    /// Waits for the tools.
    pub fn tools(&self) -> Result<Vec<Object>, String> {
        match self {
            Self::Server(backend) => backend.tools(),
            Self::Toolbox(runner) => Ok(runner.tools()),
        }
    }

    pub fn instructions(&self) -> Option<String> {
        self.backend()?.handshake().ok()?.get("instructions")
    }

    pub fn backend(&self) -> Option<&Backend> {
        match self {
            Self::Server(backend) => Some(backend),
            Self::Toolbox(_) => None,
        }
    }

    pub fn call(&self, request: Message, reply: Reply) {
        match self {
            Self::Server(backend) => backend.request(request, reply),
            Self::Toolbox(runner) => runner.call(request, reply),
        }
    }

    pub fn notify(&self, notification: &Message) {
        match self {
            Self::Server(backend) => backend.notify(notification.clone()),
            Self::Toolbox(runner) => runner.notify(notification),
        }
    }

    pub fn stop(&self) {
        match self {
            Self::Server(backend) => backend.stop(),
            Self::Toolbox(runner) => runner.stop(),
        }
    }

    pub fn join(&self) {
        match self {
            Self::Server(backend) => backend.join(),
            Self::Toolbox(runner) => runner.join(),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Server(own), Self::Server(other)) => Arc::ptr_eq(own, other),
            (Self::Toolbox(own), Self::Toolbox(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }
}
