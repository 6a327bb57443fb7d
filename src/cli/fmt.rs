//! `ctx fmt`

use std::path::PathBuf;

use super::app::session;
use super::{App, Exit, Outcome, console, signals};
use crate::apply::Batch;
use crate::engine::plan_formatting;
use crate::report::{diff, masker::Masker, style::safe};

#[derive(clap::Args)]
pub struct Args {
    /// The files to tidy, in place of ctx.kdl and ctx.local.kdl
    files: Vec<PathBuf>,
    /// Change nothing, show the difference, and exit 1 if there is one
    #[arg(long)]
    check: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let project = app.project()?;
    let writes = plan_formatting(&project, &app.paths(&args.files))?;
    if writes.is_empty() {
        return Ok(Exit::Done);
    }
    if args.check {
        console::print(diff::unified(&Masker::without_plan(&project), &writes));
        console::tell("Run `ctx fmt` to tidy this.");
        return Ok(Exit::Differences);
    }
    let session = session(&project)?;
    let names: Vec<_> = writes.iter().map(|write| safe(project.name(&write.target))).collect();
    let summary = names.iter().map(|name| format!("format {name}")).collect();
    signals::uninterrupted(|| session.commit(Batch { writes, saved: None, summary }))?;
    console::print(names.iter().map(|name| format!("Formatted {name}.\n")).collect::<String>());
    Ok(Exit::Done)
}
