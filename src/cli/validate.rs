//! `ctx validate`

use super::app::scope;
use super::{App, Exit, Outcome, console};
use crate::engine;

#[derive(clap::Args)]
pub struct Args {
    /// Keep to the committed files
    #[arg(long)]
    shared: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let mut problems = engine::validate(&app.snapshot(scope(args.shared))?, &app.request(), |_| {});
    problems.check()?;
    console::report(&problems);
    console::print("The profile is valid.\n");
    Ok(Exit::Done)
}
