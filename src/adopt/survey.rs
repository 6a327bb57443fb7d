//! What the clients' own files hold, before any profile speaks of it.

use std::path::Path;

use crate::clients::{Search, adapter, claude, codex};
use crate::files::{Ignores, Project};
use crate::model::{Absence, Client, Diagnostic, Diagnostics, Found, Kind, Origin, Scope, Severity};

pub struct Survey<'a> {
    pub project: &'a Project,
    pub ignores: Ignores,
    /// The project's own items, or the user's for the global profile.
    pub items: Vec<Found>,
    pub warnings: Diagnostics,
}

impl<'a> Survey<'a> {
    /// Fails where a client's configuration cannot be read, since a profile made without it would be wrong.
    pub fn of(project: &'a Project, clients: &[Client]) -> Result<Self, Diagnostics> {
        let kinds = &[Kind::Server, Kind::Memory, Kind::Agent, Kind::Skill];
        let search = Search { project, scope: Scope::Shared, kinds, skip: &|_| false };
        let own = if project.global { Origin::User } else { Origin::Project };
        let (mut items, mut warnings) = (Vec::new(), Diagnostics::default());
        for &client in clients {
            let inventory = adapter(client).discover(&search);
            items.extend(inventory.items.into_iter().filter(|found| found.origin == own));
            warnings.extend(inventory.problems.into_iter().map(raise_if_fatal));
        }
        warnings.check()?;
        Ok(Self { warnings, ..Self::with(project, items) })
    }

    pub fn with(project: &'a Project, items: Vec<Found>) -> Self {
        Self { project, ignores: Ignores::of(project), items, warnings: Diagnostics::default() }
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
        let is_sign = |found: &&Found| found.client == Client::Codex || found.name != "AGENTS.md";
        let is_used = |&client: &Client| {
            self.items.iter().filter(is_sign).any(|found| found.client == client)
                || folder(client).is_dir()
                || self.project.root.join(adapter(client).servers_file()).exists()
        };
        let used: Vec<_> = Client::ALL.iter().copied().filter(is_used).collect();
        if used.is_empty() { Client::ALL.to_vec() } else { used }
    }

    /// The items of `kind` that `client` has, without those that it passes over for another.
    pub fn of_kind(&self, client: Client, kind: Kind) -> impl Iterator<Item = &Found> {
        let counts = move |found: &Found| match found.absence {
            None => true,
            Some(Absence::Skipped(_)) => kind != Kind::Memory,
            Some(_) => false,
        };
        self.items.iter().filter(move |found| found.client == client && found.kind == kind && counts(found))
    }

    /// Whether teammates lack the file at `path`.
    pub fn is_private(&self, path: &Path) -> bool {
        !self.project.global && (self.ignores.ignores(path) || self.ignores.excludes(path))
    }
}

fn raise_if_fatal(problem: Diagnostic) -> Diagnostic {
    const CONFIGS: [&str; 4] = [".mcp.json", ".claude.json", "/settings.json", "/config.toml"];
    let is_config = problem.file_name().is_some_and(|file| CONFIGS.iter().any(|name| file.ends_with(name)));
    let was_read = ["invalid_server", "settings_ignored"].contains(&problem.code);
    if is_config && !was_read { problem.with_severity(Severity::Error) } else { problem }
}
