//! `ctx plan`

use super::app::scope;
use super::converge::{show, warnings};
use super::{App, Exit, Outcome, console};
use crate::plan::Goal;
use crate::report::fields::Masker;
use crate::report::{json, plan::diffs};

#[derive(clap::Args)]
pub struct Args {
    /// Add a unified diff of each file
    #[arg(long)]
    diff: bool,
    /// Print JSON
    #[arg(long, conflicts_with = "diff")]
    json: bool,
    /// Keep to the committed files
    #[arg(long)]
    shared: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let outcome = plan(app, args);
    if let (Err(problems), true) = (&outcome, args.json) {
        console::print(json::to_text(&json::Plan::failed(problems)));
    }
    outcome
}

fn plan(app: &App, args: &Args) -> Outcome {
    let snapshot = app.snapshot(scope(args.shared))?;
    let resolution = snapshot.resolve(&app.request())?.require_profile()?;
    let plan = resolution.plan(Goal::Converge, false)?;
    if args.json {
        console::print(json::to_text(&json::Plan::of(&resolution, &plan, &warnings(&resolution, &plan))));
        return Ok(Exit::Done);
    }
    show(&resolution, &plan, Goal::Converge);
    if args.diff {
        // A conflict's diff is what `--force` would do.
        let plan = if plan.has_conflicts() { resolution.plan(Goal::Converge, true)? } else { plan };
        console::print(format!("\n{}", diffs(&snapshot.project, &Masker::of(resolution.context()), &plan.writes)));
    }
    Ok(Exit::Done)
}
