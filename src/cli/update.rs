//! `ctx update`

use std::collections::BTreeMap;

use super::app::scope;
use super::converge::{Consent, Convergence, show};
use super::{App, Exit, Outcome, console};
use crate::engine::{self, Request, Snapshot, Startable};
use crate::model::{Code, Diagnostic, Diagnostics, Result};
use crate::presets::Fetch;
use crate::report::update;

#[derive(clap::Args)]
pub struct Args {
    /// Only this repository, by its URL or the last part of that
    preset: Option<String>,
    /// Change nothing, and exit 1 if a pin would move
    #[arg(long, conflicts_with_all = ["yes", "force"])]
    check: bool,
    #[command(flatten)]
    consent: Consent,
    /// Keep to the committed files
    #[arg(long)]
    shared: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    // Clones of one request share their checkouts, so what is applied is the commit that was shown.
    let request = app.request();
    if request.presets.fetch != Fetch::Allowed {
        let problem = Diagnostic::error(Code::Offline, "an update has to ask each remote where its ref is now");
        return Err(problem.with_help("leave out `--offline`").into());
    }
    if args.check {
        let moves = preview(&mut app.snapshot(scope(args.shared))?, &request, args)?;
        return Ok(if moves { Exit::Differences } else { Exit::Done });
    }
    let (session, mut snapshot) = app.begin(scope(args.shared))?;
    if !preview(&mut snapshot, &request, args)? {
        return Ok(Exit::Done);
    }
    Convergence::new((session, snapshot), request, args.consent).run(app)
}

/// Frees the pins of `snapshot`, shows where they go, and tells whether any moves.
fn preview(snapshot: &mut Snapshot, request: &Request, args: &Args) -> Result<bool, Diagnostics> {
    let pins = snapshot.pins();
    // Where a pin is missing or no longer resolves, nothing says what ran so far. Every command then counts as new.
    let commands: BTreeMap<_, _> = match snapshot.resolve(request) {
        Ok(old) if engine::moves(&old, &pins).is_empty() => {
            engine::startables(&old).iter().map(Startable::approval).collect()
        }
        _ => BTreeMap::new(),
    };
    engine::unpin(snapshot, args.preset.as_deref())?;
    let resolution = snapshot.resolve(request)?.require_profile()?;
    let moves = engine::moves(&resolution, &pins);
    if moves.is_empty() {
        console::print(if pins.is_empty() {
            "Nothing comes from git, so there are no pins.\n"
        } else {
            "The pins are up to date.\n"
        });
        return Ok(false);
    }
    let plan = resolution.plan()?;
    console::print(format!("{}\n{}\n", update::moves(&moves), update::commands(&resolution, &plan, &commands)));
    if args.check {
        show(&resolution, &plan);
    }
    Ok(true)
}
