//! What the clients' own files hold, before any profile speaks of it.

use std::path::Path;

use super::settings::Settings;
use crate::clients::{adapter, claude, codex};
use crate::engine::Snapshot;
use crate::files::{Privacy, Project};
use crate::model::{Absence, Client, Diagnostic, Diagnostics, Found, Kind, Origin, Scope, Severity};

const DISCARDED: &str = "settings_ignored";

pub struct Survey<'a> {
    pub project: &'a Project,
    privacy: Privacy<'a>,
    /// The project's own items, or the user's for the global profile.
    pub items: Vec<&'a Found>,
    settings: Vec<Settings>,
    pub warnings: Diagnostics,
}

impl<'a> Survey<'a> {
    /// Fails where a client's configuration cannot be read, since a profile made without it would be wrong.
    pub fn of(snapshot: &'a Snapshot, clients: &[Client]) -> Result<Self, Diagnostics> {
        let project = &snapshot.project;
        let own = if project.global { Origin::User } else { Origin::Project };
        let (mut items, mut warnings) = (Vec::new(), Diagnostics::default());
        for census in clients.iter().map(|&client| snapshot.census(client)) {
            items.extend(census.items.iter().map(|found| &**found).filter(|found| found.origin == own));
            warnings.extend(census.problems.iter().cloned().map(raise_if_fatal));
        }
        warnings.check()?;
        let mut settings: Vec<_> = Client::ALL.iter().map(|&client| Settings::of(project, client)).collect();
        if warnings.iter().any(|problem| problem.code == DISCARDED) {
            settings[Client::Claude as usize].discard();
        }
        Ok(Self { project, privacy: Privacy::of(project), items, settings, warnings })
    }

    pub fn settings(&self, client: Client) -> &Settings {
        &self.settings[client as usize]
    }

    /// The clients that have files here. Where none has, all do.
    pub fn clients(&self) -> Vec<Client> {
        let machine = &self.project.machine;
        let folder = |client| match client {
            _ if !self.project.global => self.project.root.join(format!(".{client}")),
            Client::Claude => claude::Home::of(machine).dir,
            Client::Codex => codex::Home::of(machine).dir,
        };
        // Claude Code reads `AGENTS.md` too, but that file alone is no sign of it.
        let is_sign = |found: &&&Found| found.client == Client::Codex || found.name != "AGENTS.md";
        let is_used = |&client: &Client| {
            self.items.iter().filter(is_sign).any(|found| found.client == client)
                || folder(client).is_dir()
                || self.project.root.join(adapter(client).servers_file()).exists()
        };
        let used: Vec<_> = Client::ALL.iter().copied().filter(is_used).collect();
        if used.is_empty() { Client::ALL.to_vec() } else { used }
    }

    /// The items of `kind` that `client` has, without those that it passes over for another.
    pub fn of_kind(&self, client: Client, kind: Kind) -> impl Iterator<Item = &'a Found> {
        let counts = move |found: &Found| match found.absence {
            None => true,
            Some(Absence::Skipped(_)) => kind != Kind::Memory,
            Some(_) => false,
        };
        self.items.iter().copied().filter(move |found| found.client == client && found.kind == kind && counts(found))
    }

    /// Whether teammates lack the file at `path`.
    pub fn is_private(&self, path: &Path) -> bool {
        !self.project.global && self.privacy.covers(path)
    }

    /// Whose profile may get what the file at `path` says.
    pub fn scope_of(&self, path: &Path) -> Scope {
        if self.is_private(path) { Scope::Personal } else { Scope::Shared }
    }
}

fn raise_if_fatal(problem: Diagnostic) -> Diagnostic {
    const CONFIGS: [&str; 4] = [".mcp.json", ".claude.json", "/settings.json", "/config.toml"];
    let is_config = problem.file_name().is_some_and(|file| CONFIGS.iter().any(|name| file.ends_with(name)));
    let was_read = ["invalid_server", DISCARDED].contains(&problem.code);
    if is_config && !was_read { problem.with_severity(Severity::Error) } else { problem }
}
