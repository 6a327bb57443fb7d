//! `ctx undo`

use super::app::session;
use super::{App, Exit, Outcome, console, signals};
use crate::engine::plan_undo;
use crate::report::undo as report;

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
    /// Also overwrite what has changed again since that apply
    #[arg(long)]
    force: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let project = app.project()?;
    let session = session(&project)?;
    if session.took_back {
        return Ok(Exit::Done);
    }
    let Some(undo) = plan_undo(&session, &project, args.force)? else {
        console::print("Nothing to undo.\n");
        return Ok(Exit::Done);
    };
    console::print(report::text(&project, &undo));
    if undo.has_conflicts() && !args.force {
        console::tell("Nothing was changed. Take those later changes back first, or overwrite them with `--force`.");
        return Ok(Exit::Differences);
    }
    if !args.yes && !console::confirm("Take it back?")? {
        console::tell("Nothing was changed.");
        return Ok(Exit::Differences);
    }
    signals::uninterrupted(|| session.undo(undo))?;
    console::print("Undone.\n");
    Ok(Exit::Done)
}
