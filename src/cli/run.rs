//! `ctx run`

use std::ffi::OsString;
use std::process::Command;

use super::{App, Outcome, console};
use crate::clients::readers_of;
use crate::model::{Client, Code, Diagnostic, Scope};
use crate::{engine, platform};

#[derive(clap::Args)]
pub struct Args {
    /// The client to start
    client: Client,
    /// The client's own arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let snapshot = app.snapshot(Scope::Personal)?;
    let resolution = snapshot.resolve(&app.request())?;
    if resolution
        .plan()?
        .changes
        .iter()
        .any(|change| readers_of(&snapshot.project, &change.slot.target).has(args.client))
    {
        console::tell("The client's files differ from the profile: run `ctx apply`.");
    }
    let (invocation, notes) =
        engine::launch_args(&resolution, args.client, &app.directory, &args.args, &app.request())?;
    console::report(&notes);
    let name = args.client.to_string();
    let mut client = Command::new(snapshot.project.machine.program(&name, &app.directory).unwrap_or(name.into()));
    let cause = platform::become_process(
        client
            .envs(invocation.env)
            .args(invocation.args)
            .args(&args.args)
            .current_dir(invocation.folder.as_ref().unwrap_or(&app.directory)),
    );
    Err(Diagnostic::error(Code::NotInstalled, format!("cannot start `{}`: {cause}", args.client))
        .with_help(format!("install {}, and put it on your PATH", args.client.title()))
        .into())
}
