//! `ctx man`

use std::path::PathBuf;

use clap::CommandFactory;

use super::{App, Cli, Exit, Outcome};
use crate::model::Diagnostic;

#[derive(clap::Args)]
pub struct Args {
    /// Where the pages go, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(app: &App, Args { folder }: &Args) -> Outcome {
    let path = app.directory.join(folder);
    let written = std::fs::create_dir_all(&path).and_then(|()| clap_mangen::generate_to(Cli::command(), &path));
    written.map_err(|cause| Diagnostic::io("write to", folder.display(), &cause))?;
    Ok(Exit::Done)
}
