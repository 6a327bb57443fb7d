//! `ctx doctor`: the health of every server that the profile enables, and of the clients.

use std::fmt::Write as _;
use std::thread;

use schemars::JsonSchema;
use serde::Serialize;

use super::gateway::Definition;
use super::probe::{self, Health, Status};
use super::{Host, profiles};
use crate::context::Item;
use crate::engine::Resolution;
use crate::model::{Client, Diagnostic};
use crate::report::style::{BOLD, GREEN, RED, YELLOW, count, padded, paint, safe, width};
use crate::report::{diagnostics, json};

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
    let mut jobs: Vec<(&Item, bool, Definition, bool)> = Vec::new();
    for startable in resolution.startables().into_iter().filter(|it| wanted(it.name)) {
        let (differs, approved) = (startable.items.len() > 1, startable.approved);
        jobs.extend(
            startable.items.into_iter().filter_map(|it| Some((it, differs, profiles::definition(it)?, approved))),
        );
    }
    let reports = jobs.chunks(AT_ONCE).flat_map(|jobs| {
        side_by_side(jobs, |(item, differs, definition, approved)| ServerReport {
            name: item.name.clone(),
            client: differs.then_some(item.client),
            health: probe::examine(definition, *approved, host),
        })
    });
    reports.collect()
}

pub fn clients(resolution: &Resolution, host: &Host) -> Vec<ClientReport> {
    let distrustful = resolution.distrustful();
    side_by_side(&resolution.program.clients, |&client| ClientReport {
        client,
        version: probe::client_version(client, host),
        trusted: !distrustful.contains(&client),
    })
}

/// The clients start the wrapper and the gateway by name.
pub fn ctx_off_path(resolution: &Resolution, host: &Host) -> Option<Diagnostic> {
    let needs_ctx = |item: &Item| item.is_behind_gateway() || item.server().is_some_and(|it| it.server.wrap);
    let is_needed = resolution.context().items.iter().any(|item| item.wanted && needs_ctx(item));
    (is_needed && host.command("ctx", &Default::default()).is_err()).then(|| {
        Diagnostic::warning("ctx_not_on_path", "the clients start some servers through `ctx`, which is not on PATH")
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

    pub fn text(&self) -> String {
        let label = |server: &ServerReport| match server.client {
            Some(client) => safe(format_args!("{} (for {client})", server.name)),
            None => safe(&server.name),
        };
        let rows: Vec<_> = self.servers.iter().map(|server| (label(server), verdict(&server.health))).collect();
        let clients: Vec<_> = self.clients.iter().map(|it| (it.client.title().to_owned(), client_line(it))).collect();
        let none = if rows.is_empty() { "  The profile enables none.\n" } else { "" };
        format!("{}{none}\n{}", section("Servers", &rows), section("Clients", &clients))
    }
}

fn section(title: &str, rows: &[(String, String)]) -> String {
    let columns = rows.iter().map(|(label, _)| width(label)).max().unwrap_or_default();
    let mut out = paint(BOLD, title) + "\n";
    for (label, text) in rows {
        let _ = writeln!(out, "  {}  {}", padded(label, columns), text.replace('\n', "\n      "));
    }
    out
}

fn verdict(health: &Health) -> String {
    match health.status {
        Status::Ok => {
            let facts = [
                health.tools.map(|tools| count(tools, "tool")),
                health.milliseconds.map(|milliseconds| format!("{milliseconds} ms")),
                health.identity.as_ref().map(safe),
                health.protocol.as_ref().map(|revision| safe(format_args!("protocol {revision}"))),
            ];
            format!("{}  {}", paint(GREEN, "ok"), facts.into_iter().flatten().collect::<Vec<_>>().join(", "))
        }
        Status::Failed => {
            let lines: Vec<_> = health.problem.iter().flat_map(|problem| problem.lines()).map(safe).collect();
            format!("{}  {}", paint(RED, "failed"), lines.join("\n"))
        }
        Status::Unapproved => paint(YELLOW, "not approved") + "  so not started; see `ctx apply --approve`",
        Status::NeedsSignIn => paint(YELLOW, "needs sign-in") + "  which the client does; ctx cannot check further",
    }
}

fn client_line(report: &ClientReport) -> String {
    let version = report.version.as_ref().map_or_else(|| paint(YELLOW, "not found"), safe);
    match report.trusted {
        true => version,
        false => format!("{version}, {}: run `ctx apply --trust-codex`", paint(YELLOW, "does not trust this project")),
    }
}
