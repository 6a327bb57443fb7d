//! `ctx hook`

use serde_json::json;

use super::{App, Exit, Outcome, caller, console, signals};
use crate::apply::Session;
use crate::engine::{self, Request, Snapshot};
use crate::files::Project;
use crate::model::{Diagnostics, Scope};
use crate::report::session;

const FOR_THE_MODEL: &str = "ctx manages which servers, memory, agents and skills you get here. \
                             The user has seen this notice too; run its commands only if they ask you to.";

pub fn run(app: &App) -> Outcome {
    // The global profile goes first, since a project sees its results.
    let global = Some(Project::global(app.machine.clone())).filter(Project::has_profile);
    let projects = global.into_iter().chain(caller::project(app));
    let lines = projects.flat_map(|it| notices(&it).unwrap_or_else(|problems| vec![session::failure(&it, &problems)]));
    let notice = lines.map(|line| format!("ctx: {line}")).collect::<Vec<_>>().join("\n");
    if !notice.is_empty() {
        let context =
            json!({ "hookEventName": "SessionStart", "additionalContext": format!("{notice} ({FOR_THE_MODEL})") });
        console::print(format!("{}\n", json!({ "systemMessage": notice, "hookSpecificOutput": context })));
    }
    Ok(Exit::Done)
}

fn notices(project: &Project) -> Result<Vec<String>, Diagnostics> {
    let (notices, is_behind) = inspect(project)?;
    // A catch-up that cannot be made now remains as drift.
    match is_behind.then(|| catch_up(project)).flatten() {
        Some(done) => Ok([vec![done], inspect(project)?.0].concat()),
        None => Ok(notices),
    }
}

/// What needs the user, and whether there is something to catch up on.
fn inspect(project: &Project) -> Result<(Vec<String>, bool), Diagnostics> {
    let snapshot = Snapshot::take(project.clone(), Scope::Personal)?;
    let resolution = snapshot.resolve(&Request::without_fetching())?;
    let plan = resolution.plan()?;
    Ok((session::notices(&resolution, &plan), !plan.is_empty() && !engine::catch_up(&resolution, &plan)?.is_empty()))
}

fn catch_up(project: &Project) -> Option<String> {
    let session = Session::begin_if_idle(project)?;
    let snapshot = Snapshot::take(project.clone(), Scope::Personal).ok()?;
    let resolution = snapshot.resolve(&Request::without_fetching()).ok()?;
    let plan = engine::catch_up(&resolution, &resolution.plan().ok()?).ok().filter(|it| !it.is_empty())?;
    let done = session::caught_up(&plan);
    signals::uninterrupted(|| engine::commit(&resolution, &session, plan)).ok().map(|()| done)
}
