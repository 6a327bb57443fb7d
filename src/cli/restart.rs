//! `ctx restart`

use super::{App, Exit, Outcome, console};
use crate::files::Project;
use crate::mcp::restart::restart;
use crate::report::style::safe;

#[derive(clap::Args)]
pub struct Args {
    /// A server that runs through `wrap`, or that the gateway has loaded
    name: String,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    console::print(safe(restart(&Project::find(&app.directory, app.machine.clone())?, &args.name)?) + "\n");
    Ok(Exit::Done)
}
