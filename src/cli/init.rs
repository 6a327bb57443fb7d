//! `ctx init`

use super::{App, Exit, Outcome, console};
use crate::adopt::{self, Start};
use crate::apply::Batch;
use crate::files::PROFILE;
use crate::model::{Blob, Scope, Target, Write};
use crate::report::adoption;

#[derive(clap::Args)]
pub struct Args {
    /// Also give each client what the other has
    #[arg(long)]
    share: bool,
    /// Accepted for scripts: init only creates a file, so it never asks
    #[arg(short, long, hide = true)]
    yes: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let (session, snapshot) = app.begin(Scope::Shared)?;
    let Start { draft, resolution, notes, mut warnings } = adopt::init(&snapshot, &app.request(), args.share)?;
    let path = snapshot.project.tree().resolve(PROFILE)?;
    let write = Write::whole(Target::Project(PROFILE.into()), path, None, Some(Blob::new(draft.text)));
    session.commit(Batch { writes: vec![write], saved: None, summary: vec![format!("create {PROFILE}")] })?;
    warnings.extend(adopt::hints(&resolution));
    console::report(&warnings);
    console::print(adoption::started(&resolution, &notes, args.share));
    Ok(Exit::Done)
}
