//! `ctx wrap`: one server behind a connection that outlives it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::backend::{Backend, Role};
use super::message::Message;
use super::protocol::{INITIALIZE, default_hello};
use super::{Host, Service, Upstream};
use crate::engine::Snapshot;
use crate::files::Project;
use crate::model::{Kind, Scope, Server, Subject, Verb};

/// The root of the project whose committed files name the server. A client in a nested project starts the outer
/// projects' servers too.
pub fn working_folder(project: &Project, name: &str) -> PathBuf {
    let subject = Subject::item(Verb::Define, Kind::Server, name);
    let defines = |project: &Project| {
        let snapshot = Snapshot::take(project.clone(), Scope::Shared);
        snapshot.is_ok_and(|snapshot| snapshot.lock.records.values().any(|record| record.subject == subject))
    };
    project.outer().find(defines).filter(|_| !defines(project)).map_or_else(|| project.root.clone(), |outer| outer.root)
}

pub struct Wrapper {
    server: Server,
    host: Host,
    client: Arc<Upstream>,
    /// Starts with the client's first message, which holds the handshake to replay.
    backend: OnceLock<Arc<Backend>>,
    failure: OnceLock<Option<String>>,
}

impl Wrapper {
    pub fn new(server: Server, host: Host, client: Arc<Upstream>) -> Arc<Self> {
        Arc::new(Self { server, host, client, backend: OnceLock::new(), failure: OnceLock::new() })
    }

    /// Why ctx had given up on the server when the session ended.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get()?.as_deref()
    }
}

impl Service for Wrapper {
    fn handle(self: &Arc<Self>, message: Message) {
        let backend = self.backend.get_or_init(|| {
            let hello = if message.is(INITIALIZE) { message.params() } else { default_hello() };
            Backend::start(self.server.clone(), self.host.clone(), hello, Role::Wrapped(self.client.clone()))
        });
        if message.is(INITIALIZE) {
            let client = self.client.clone();
            backend.greeting(Box::new(move |mut greeting| {
                greeting.id = message.id;
                client.send(greeting);
            }));
        } else if message.is_request() {
            backend.request(message, self.client.reply());
        } else {
            backend.notify(message);
        }
    }

    fn stop(&self) {
        if let Some(backend) = self.backend.get() {
            self.failure.get_or_init(|| backend.failure());
            backend.stop();
            backend.join();
        }
    }
}
