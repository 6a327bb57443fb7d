//! `ctx validate`

use std::path::PathBuf;

use super::app::scope;
use super::{App, Exit, Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// Presets to validate on their own, in place of the profile
    presets: Vec<PathBuf>,
    /// Keep to the committed files
    #[arg(long)]
    shared: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let mut snapshot = app.snapshot(scope(args.shared))?;
    let presets = snapshot.own_presets(&app.paths(&args.presets))?;
    let mut problems = match presets.is_empty() {
        true => snapshot.validate(&app.request(), |_| {}),
        false => snapshot.validate_presets(&presets, &app.request()),
    };
    problems.check()?;
    console::report(&problems);
    console::print(crate::report::check::valid(&presets));
    Ok(Exit::Done)
}
