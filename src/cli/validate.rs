//! `ctx validate`

use super::app::scope;
use super::{App, Exit, Outcome, console};
use crate::model::Diagnostics;

#[derive(clap::Args)]
pub struct Args {
    /// Keep to the committed files
    #[arg(long)]
    shared: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let (mut snapshot, request) = (app.snapshot(scope(args.shared))?, app.request());
    let resolution = snapshot.resolve(&request)?.require_profile()?;
    let (mut problems, blocks): (Diagnostics, _) = (resolution.diagnostics, resolution.program.blocks);
    // A block's faults would otherwise show only for whoever switches to it.
    for block in blocks {
        snapshot.saved.active_profile = Some(block.value);
        problems.extend(snapshot.resolve(&request).map_or_else(|errors| errors, |it| it.diagnostics));
    }
    problems.deduplicate();
    problems.check()?;
    console::report(&problems);
    console::print("The profile is valid.\n");
    Ok(Exit::Done)
}
