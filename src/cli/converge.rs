//! Plan, confirm, write: the ending of every command that changes something.

use super::{Exit, Outcome, console, signals};
use crate::apply::Session;
use crate::engine::{Request, Resolution, SavedPlan, Snapshot};
use crate::model::Diagnostics;
use crate::plan::{Goal, Plan};
use crate::report::{notes, plan as report};

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Consent {
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub yes: bool,
    /// Let the profile win over edits by hand
    #[arg(long)]
    pub force: bool,
}

pub struct Convergence {
    pub session: Session,
    pub snapshot: Snapshot,
    pub request: Request,
    pub goal: Goal,
    pub consent: Consent,
    /// Approve the servers and toolboxes that await it, unasked.
    pub approve: bool,
    /// Go on only if the plan is this one.
    pub reviewed: Option<SavedPlan>,
}

impl Convergence {
    pub fn new((session, snapshot): (Session, Snapshot), request: Request, consent: Consent) -> Self {
        Self { session, snapshot, request, goal: Goal::Converge, consent, approve: false, reviewed: None }
    }

    pub fn run(mut self) -> Outcome {
        self.ask_for_approval()?;
        let (resolution, mut plan) = self.snapshot.plan(&self.request, self.goal, self.consent.force)?;
        if let Some(reviewed) = &self.reviewed {
            reviewed.require_same(&resolution, &resolution.plan(self.goal, false)?)?;
        }

        show(&resolution, &plan, self.goal);
        if plan.has_conflicts() {
            if self.consent.yes || !console::is_attended() || !console::confirm("Overwrite what was edited by hand?")? {
                console::aside(if self.goal == Goal::Converge { CONFLICT_ADVICE } else { DESTROY_ADVICE });
                return Ok(Exit::Differences);
            }
            plan = resolution.plan(self.goal, true)?;
        } else if !plan.is_empty() && !self.consent.yes && !console::confirm("Apply this plan?")? {
            console::tell("Nothing was changed.");
            return Ok(Exit::Differences);
        }
        let done = format!("Applied: {}.\n{}", report::totals(&plan, ""), notes::reload(&plan));
        let has_changes = !plan.changes.is_empty();
        signals::uninterrupted(|| resolution.commit(&self.session, plan))?;
        console::print(if has_changes { &done } else { "" });
        Ok(Exit::Done)
    }

    /// Approval changes what is wanted, so it comes before the plan.
    fn ask_for_approval(&mut self) -> Result<(), Diagnostics> {
        let may_ask = !self.consent.yes && console::is_attended();
        if self.goal != Goal::Converge || !(self.approve || may_ask) {
            return Ok(());
        }
        let resolution = self.snapshot.resolve(&self.request)?;
        let pending = resolution.unapproved();
        if pending.is_empty() {
            return Ok(());
        }
        console::aside(notes::commands(&pending));
        let approved = self.approve || console::confirm("Let ctx and Claude Code start them without asking again?")?;
        console::aside("\n");
        let approvals: Vec<_> =
            pending.into_iter().filter(|_| approved).map(|it| (it.name.to_owned(), it.digest)).collect();
        self.snapshot.saved.approvals.extend(approvals);
        Ok(())
    }
}

pub const CONFLICT_ADVICE: &str = "Nothing was changed. Pick a side: `ctx import` takes the edits into the profile, \
                               and `--force` overwrites them.\n";

const DESTROY_ADVICE: &str =
    "Nothing was changed. `--force` removes what was edited too, and `--keep` leaves every file as it is.\n";

/// Prints a plan with everything that goes with it.
pub fn show(resolution: &Resolution, plan: &Plan, goal: Goal) {
    console::report(&resolution.warnings(plan));
    console::print(report::with_notes(resolution, plan, goal));
}
