//! The flags with which `ctx run` starts a client.

use std::ffi::OsString;
use std::path::Path;

use crate::clients::{Held, Invocation, Launch, adapter};
use crate::engine::{Request, Resolution, Snapshot};
use crate::files::Project;
use crate::model::{Client, Diagnostics, Scope};

/// For a start in `folder` with the user's own `args`. The second part is what the user should know of them.
pub fn launch_args(
    resolution: &Resolution,
    client: Client,
    folder: &Path,
    args: &[OsString],
    request: &Request,
) -> Result<(Invocation, Diagnostics), Diagnostics> {
    let project = &resolution.snapshot.project;
    // A client reads the files of the global profile and of outer projects here, so what they hold back counts too.
    let mut wider: Vec<_> = project.outer().chain([Project::global(project.machine.clone())]).collect();
    wider.retain(|it| it.has_profile() && !project.global);
    let mut held = Vec::new();
    for other in wider.into_iter().rev() {
        let root = if other.global { project.checkout() } else { &other.root }.to_owned();
        let snapshot = Snapshot::take(other, Scope::Personal)?;
        held.extend(held_by(&snapshot.resolve(request)?, client, &root));
    }
    held.extend(held_by(resolution, client, if project.global { folder } else { &project.root }));
    let overrides = resolution.personal_entries.overrides.get(&client).cloned().unwrap_or_default();
    Ok(adapter(client).launch_args(Launch { project, folder, args, overrides, held }))
}

fn held_by(resolution: &Resolution, client: Client, root: &Path) -> Option<Held> {
    Some(Held { root: root.to_owned(), settings: resolution.personal_entries.held.get(&client)?.clone() })
}
