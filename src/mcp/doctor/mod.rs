//! `ctx doctor`: the health of every server that the profile enables, and of the clients.

mod probe;
mod text;
mod variables;

use std::sync::Arc;
use std::thread;

use schemars::JsonSchema;
use serde::Serialize;

use super::Host;
use super::defined::Defined;
use super::offer::Definition;
use crate::context::Item;
use crate::engine::{self, Resolution, Startable};
use crate::model::{Client, Code, Diagnostic};
use crate::report::{diagnostics, json};
use probe::{Health, Status};

/// Servers that start side by side. More would slow each other past their timeouts.
const AT_ONCE: usize = 32;

/// What `ctx doctor --json` prints.
#[derive(Default, Serialize, JsonSchema)]
pub struct Doctor {
    pub version: u32,
    pub servers: Vec<ServerReport>,
    pub clients: Vec<ClientReport>,
    pub diagnostics: Vec<diagnostics::Json>,
}

#[derive(Serialize, JsonSchema)]
pub struct ServerReport {
    pub name: String,
    /// Set where the clients' definitions differ.
    pub client: Option<Client>,
    #[serde(flatten)]
    pub health: Health,
}

#[derive(Serialize, JsonSchema)]
pub struct ClientReport {
    pub client: Client,
    /// Null if it is not installed.
    pub version: Option<String>,
    /// Whether it reads this project's configuration.
    pub trusted: bool,
}

/// Starts the approved servers whose names are `wanted`.
pub fn servers(resolution: &Resolution, host: &Host, wanted: impl Fn(&str) -> bool) -> Vec<ServerReport> {
    let mut startables = engine::startables(resolution);
    startables.retain(|startable| !startable.is_hook() && wanted(startable.name));
    let jobs: Vec<_> = startables.iter().flat_map(|it| it.items.iter().map(move |&item| (it, item))).collect();
    let examine = |&(startable, item): &(&Startable, &Item)| {
        let project = &resolution.snapshot.project;
        let providers = resolution.snapshot.supplies().providers(item.templates());
        let defined =
            Defined { project: project.clone(), item: item.clone(), providers, is_approved: startable.approved };
        let health = probe::examine(&Definition::of(item)?, Arc::new(defined), host);
        Some(ServerReport {
            name: item.name.clone(),
            client: (startable.items.len() > 1).then_some(item.client),
            health,
        })
    };
    jobs.chunks(AT_ONCE).flat_map(|jobs| side_by_side(jobs, examine)).flatten().collect()
}

pub fn clients(resolution: &Resolution, host: &Host) -> Vec<ClientReport> {
    side_by_side(&resolution.program.clients, |&client| ClientReport {
        client,
        version: probe::client_version(client, host),
        trusted: !resolution.snapshot.inventory(client).is_distrustful,
    })
}

/// The clients start the wrapper and the gateway by name.
pub fn ctx_off_path(resolution: &Resolution, host: &Host) -> Option<Diagnostic> {
    let needs_ctx = |item: &Item| item.is_behind_gateway() || item.server().is_some_and(|it| it.server.wrap);
    let is_needed = resolution.context().items.iter().any(|item| item.wanted && needs_ctx(item));
    (is_needed && host.command("ctx", &Default::default()).is_err()).then(|| {
        Diagnostic::warning(Code::CtxNotOnPath, "the clients start some servers through `ctx`, which is not on PATH")
            .with_help("add its folder to PATH")
    })
}

/// A thread each, since the work is waiting.
fn side_by_side<T: Sync, R: Send>(jobs: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = jobs.iter().map(|job| scope.spawn(|| work(job))).collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()).collect()
    })
}

impl Doctor {
    pub fn new(servers: Vec<ServerReport>, clients: Vec<ClientReport>, problems: &[Diagnostic]) -> Self {
        Self { version: json::VERSION, servers, clients, diagnostics: json::diagnostics(problems) }
    }

    pub fn has_failures(&self) -> bool {
        self.servers.iter().any(|server| server.health.status == Status::Failed)
    }
}
