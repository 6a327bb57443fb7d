//! `ctx statusline`

use std::path::PathBuf;

use super::{App, Exit, Outcome, caller, console};
use crate::engine::{self, Request, Snapshot};
use crate::files::Project;
use crate::model::{Diagnostics, Digest, Scope};
use crate::report::session;
use crate::state::remembered;

pub fn run(app: &App) -> Outcome {
    if let Some(project) = caller::project(app) {
        let mut inputs = engine::fixed_inputs(&project);
        // These paths also tell one home or `CLAUDE_CONFIG_DIR` from another.
        let memo =
            app.machine.cache_dir().join("statusline").join(Digest::of(format!("{inputs:?}").as_bytes()).to_string());
        let work = || {
            let line = line(project, &mut inputs).unwrap_or_else(|problems| {
                inputs.extend(problems.iter().filter_map(|problem| problem.span()?.source.path.clone()));
                session::BROKEN.to_owned()
            });
            (line, inputs)
        };
        console::print(remembered(&memo, work) + "\n");
    }
    Ok(Exit::Done)
}

fn line(project: Project, inputs: &mut Vec<PathBuf>) -> Result<String, Diagnostics> {
    let snapshot = Snapshot::take(project, Scope::Personal)?;
    let resolution = snapshot.resolve(&Request::without_fetching())?;
    inputs.extend(engine::inputs(&resolution));
    Ok(session::status_line(&resolution, &resolution.plan()?))
}
