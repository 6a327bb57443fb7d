//! `ctx check`

use super::app::scope;
use super::converge::warnings;
use super::{App, Exit, Outcome, console};
use crate::plan::Goal;
use crate::report::plan;

#[derive(clap::Args)]
pub struct Args {
    /// Look at your personal files too
    #[arg(long)]
    personal: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let snapshot = app.snapshot(scope(!args.personal))?;
    let resolution = snapshot.resolve(&app.request())?.require_profile()?;
    let plan = resolution.plan(Goal::Converge, false)?;
    console::report(&warnings(&resolution, &plan));
    if !plan.is_empty() {
        console::print(plan::text(&resolution, &plan) + "The files differ from the profile: run `ctx apply`.\n");
    } else if resolution.over_budget().is_none() {
        console::print("Up to date.\n");
        return Ok(Exit::Done);
    }
    Ok(Exit::Differences)
}
