//! Whether the user has approved a server. What is private, such as a login, goes to no other.
//!
//! `ctx wrap` gets its server from a client's file, which may have come with a clone. So an entry counts only if it
//! says the same as an approved definition in a profile.

use indexmap::IndexMap;

use super::Host;
use crate::engine::{self, Request, Snapshot};
use crate::files::{LOCAL_PROFILE, PROFILE, Project};
use crate::model::{Diagnostics, Server, variables};

/// A server of a profile, as one client gets it.
pub struct Defined {
    pub server: Server,
    pub is_approved: bool,
}

/// Reads the profiles, so it is asked only when there is something private to hand out.
pub fn is_approved(server: &Server, host: &Host) -> bool {
    let mut all = projects(&host.project).flat_map(|project| definitions(&project, &server.name).unwrap_or_default());
    all.any(|defined| defined.is_approved && says_the_same(server, &defined.server, host))
}

/// Those whose servers a client in `project` gets, the nearest first.
pub fn projects(project: &Project) -> impl Iterator<Item = Project> {
    let others = project.outer().chain([Project::global(project.machine.clone())]).filter(|_| !project.global);
    let has_profile = |project: &Project| [PROFILE, LOCAL_PROFILE].iter().any(|name| project.root.join(name).exists());
    [project.clone()].into_iter().chain(others).filter(has_profile)
}

/// The servers of `project` that the profile, or a client, calls `name`.
pub fn definitions(project: &Project, name: &str) -> Result<Vec<Defined>, Diagnostics> {
    let snapshot = Snapshot::of_servers(project.clone())?;
    let servers = snapshot.resolve(&Request::for_runtime())?;
    let approved = engine::approved(servers.context(), &snapshot.saved);
    let defined = servers.context().items.iter().filter_map(|item| {
        let server = &item.server().filter(|it| it.server.name == name || item.name == name)?.server;
        let is_approved = item.is_enabled_by_profile() && approved.contains(&item.name);
        Some(Defined { server: server.clone(), is_approved })
    });
    Ok(defined.collect())
}

/// An entry carries the literal values of its definition in variables.
fn says_the_same(entry: &Server, defined: &Server, host: &Host) -> bool {
    let is_carried = |given: &str, literal: &String| {
        variables::names(literal).next().is_none() && host.expand(given).as_ref() == Ok(literal)
    };
    let agree = |given: &IndexMap<String, String>, wanted: &IndexMap<String, String>| {
        let has =
            |(name, value)| given.get::<String>(name).is_some_and(|given| given == value || is_carried(given, value));
        given.len() == wanted.len() && wanted.iter().all(has)
    };
    entry.transport == defined.transport && agree(&entry.env, &defined.env) && agree(&entry.headers, &defined.headers)
}
