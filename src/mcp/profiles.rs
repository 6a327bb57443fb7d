//! The gateway's catalogue, as the user's profiles define it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::gateway::{AskUser, Catalogue, Definition, Namespace, Offer};
use super::{Host, manage};
use crate::context::{Defined, Item, Rule};
use crate::engine::{Request, Resolution, Snapshot};
use crate::files::{LOCAL_PROFILE, LOCK, PROFILE, Project};
use crate::model::{Client, Diagnostics, Kind, Scope, Severity};
use crate::presets::{self, Fetch};
use crate::profile::Integration;
use crate::report::diagnostics::render;
use crate::state::Folder;

/// The global profile, those of outer projects, and the project's. The nearest `ctx` entry hides the others, so it has
/// to serve them all.
pub struct Profiles {
    /// Whether the client has started the global profile's entry, which serves nothing of the project's.
    pub global: bool,
    /// By default, the first that the profile names.
    pub client: Option<Client>,
    pub host: Host,
}

impl Profiles {
    /// The profile that the client's entry comes from.
    pub(super) fn own(&self) -> Project {
        if self.global { Project::global(self.host.project.machine.clone()) } else { self.host.project.clone() }
    }

    pub(super) fn client(&self, resolution: &Resolution) -> Client {
        self.client.or(resolution.program.clients.first().copied()).unwrap_or(Client::Claude)
    }

    /// Lays what `project` says over `offer`.
    fn add(&self, project: &Project, offer: &mut Offer, files: &mut Vec<PathBuf>) -> Result<(), Diagnostics> {
        let profiles = [PROFILE, LOCAL_PROFILE].map(|name| project.root.join(name));
        files.extend(profiles.clone());
        if !profiles.iter().any(|profile| profile.exists()) {
            return Ok(());
        }
        files.extend([project.root.join(LOCK), Folder::of(project).path]);
        let snapshot = Snapshot::take(project.clone(), Scope::Personal)?;
        let resolution = snapshot.resolve(&request())?;
        files.extend(resolution.program.sources.iter().filter_map(|source| source.path.clone()));
        let client = self.client(&resolution);
        for namespace in &mut offer.namespaces {
            let matches = |rule: &&Rule| {
                rule.kind == Kind::Server && rule.is_for(client) && rule.pattern.matches(namespace.definition.name())
            };
            namespace.is_enabled &= resolution.context().rules.iter().rfind(matches).is_none_or(|rule| rule.enable);
        }
        if project.global || !self.global {
            let folder = if project.global { &self.host.working_folder } else { &project.root };
            add_namespaces(&resolution, client, folder, offer);
            if resolution.program.integrations.iter().any(|it| it.value == Integration::Manage) {
                offer.own_tools = manage::tools();
            }
        }
        Ok(())
    }
}

impl Catalogue for Profiles {
    fn read(&self) -> (Result<Offer, String>, Vec<PathBuf>) {
        let (mut offer, mut files) = (Offer::default(), Vec::new());
        let project = &self.host.project;
        let mut projects = vec![project.clone()];
        projects.extend(project.outer().chain([Project::global(project.machine.clone())]));
        let outcome = projects.iter().rev().try_for_each(|project| self.add(project, &mut offer, &mut files));
        files.sort();
        files.dedup();
        (outcome.map(|()| offer).map_err(explain), files)
    }

    fn run(&self, tool: &str, arguments: Value, ask_user: AskUser) -> Result<String, String> {
        manage::run(self, tool, arguments, ask_user).map_err(explain)
    }
}

fn add_namespaces(resolution: &Resolution, client: Client, folder: &Path, offer: &mut Offer) {
    let startables = resolution.startables();
    for item in resolution.context().items.iter().filter(|item| item.client == client) {
        let Some(definition) = definition(item) else { continue };
        offer.namespaces.retain(|namespace| namespace.definition.name() != definition.name());
        if item.is_behind_gateway() {
            let is_approved = startables.iter().any(|it| it.name == item.name && it.approved);
            let (is_enabled, working_folder) = (item.is_enabled_by_profile(), folder.to_owned());
            offer.namespaces.push(Namespace { definition, working_folder, is_enabled, is_approved });
        }
    }
}

pub(super) fn definition(item: &Item) -> Option<Definition> {
    match item.defined.as_ref()? {
        Defined::Server(defined) => Some(Definition::Server(Box::new(defined.server.clone()))),
        Defined::Toolbox(toolbox) => Some(Definition::Toolbox((**toolbox).clone())),
        Defined::Source(_) => None,
    }
}

/// A client is waiting, so nothing is fetched.
pub(super) fn request() -> Request {
    Request { presets: presets::Options { fetch: Fetch::Never, ..Default::default() }, ..Request::default() }
}

fn explain(problems: Diagnostics) -> String {
    const SHOWN: usize = 5;
    problems.iter().filter(|it| it.severity == Severity::Error).take(SHOWN).map(|it| render(it, false)).collect()
}
