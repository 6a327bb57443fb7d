//! `ctx man`

use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Exit, Outcome};
use crate::model::Diagnostic;

#[derive(clap::Args)]
pub struct Args {
    /// Where the pages go, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Args { folder }: &Args) -> Outcome {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map_err(|cause| Diagnostic::io("write to", folder.display(), &cause))?;
    Ok(Exit::Done)
}
