//! Asking for leave to run the servers and hooks that no profile defines.

use super::console;
use crate::engine::Outsider;
use crate::files::Project;
use crate::measure::StartHook;
use crate::model::Result;
use crate::report::runs;
use crate::state::Shelf;

/// Records the user's yes, and says whether there was one. `command` is the one that asks.
pub fn ask(
    project: &Project,
    command: &str,
    servers: &[&Outsider],
    hooks: &[&StartHook],
    approve: bool,
) -> Result<bool> {
    if servers.is_empty() && hooks.is_empty() {
        return Ok(false);
    }
    if !approve && !console::is_attended() {
        console::tell(&format!("What is not approved does not run: `ctx {command} --approve` shows and approves it."));
        return Ok(false);
    }
    console::aside(runs::to_measure(project, servers, hooks));
    let is_approved = approve || console::confirm("Let ctx run them to measure them, now and from now on?")?;
    console::aside("\n");
    let mut digests =
        servers.iter().map(|it| &it.digest).chain(hooks.iter().map(|it| &it.digest)).filter(|_| is_approved);
    digests.try_for_each(|digest| Shelf::of_approvals(&project.machine).put(digest, &true)).map(|()| is_approved)
}
