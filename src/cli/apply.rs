//! `ctx apply`

use super::app::scope;
use super::converge::{Consent, Convergence};
use super::{App, Outcome};
use crate::engine::Request;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    consent: Consent,
    /// Keep to the committed files
    #[arg(long)]
    shared: bool,
    /// Approve the commands of the profile's servers and toolboxes, which are shown
    #[arg(long, conflicts_with = "shared")]
    approve: bool,
    /// Mark the project as trusted in your Codex config, without which Codex ignores its files
    #[arg(long, conflicts_with = "shared")]
    trust_codex: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    let request = Request { trust_codex: args.trust_codex, ..app.request() };
    Convergence { approve: args.approve, ..Convergence::new(app.begin(scope(args.shared))?, request, args.consent) }
        .run()
}
