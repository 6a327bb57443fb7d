//! `ctx doctor`

use std::thread;

use super::{App, Exit, Outcome, console};
use crate::files::Project;
use crate::mcp::doctor::{self, Doctor};
use crate::mcp::{Caller, Host};
use crate::model::{Diagnostics, Scope};
use crate::report::json;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let (doctor, problems) = examine(app).inspect_err(|errors| {
        if args.json {
            console::print(json::to_text(&Doctor::new(Vec::new(), Vec::new(), errors)));
        }
    })?;
    console::report(&problems);
    console::print(if args.json { json::to_text(&doctor) } else { doctor.text() });
    Ok(if doctor.has_failures() { Exit::Differences } else { Exit::Done })
}

fn examine(app: &App) -> Result<(Doctor, Diagnostics), Diagnostics> {
    let snapshot = app.snapshot(Scope::Personal)?;
    let resolution = snapshot.resolve(&app.request())?.require_profile()?;
    let host = Host::new(Project::find(&app.directory, app.machine.clone())?, Caller::User, |_| {});
    let (servers, clients) = thread::scope(|scope| {
        let clients = scope.spawn(|| doctor::clients(&resolution, &host));
        (doctor::servers(&resolution, &host, |_| true), clients.join().unwrap_or_default())
    });
    let mut problems = resolution.diagnostics.clone();
    problems.extend(doctor::ctx_off_path(&resolution, &host));
    Ok((Doctor::new(servers, clients, &problems), problems))
}
