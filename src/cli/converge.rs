//! Plan, confirm, write: the ending of every command that changes something.

use super::{App, Exit, Outcome, console, signals};
use crate::apply::Session;
use crate::engine::{Request, Resolution, SavedPlan, Snapshot};
use crate::files::Project;
use crate::model::{Diagnostics, Result};
use crate::plan::{Goal, Plan};
use crate::report::masker::Masker;
use crate::report::{plan as report, runs};

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Consent {
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub yes: bool,
    /// Let the profile win over edits by hand
    #[arg(long)]
    pub force: bool,
}

impl Consent {
    pub fn may_ask(self) -> bool {
        !self.yes && console::is_attended()
    }
}

pub struct Convergence {
    pub session: Session,
    pub snapshot: Snapshot,
    pub request: Request,
    pub goal: Goal,
    pub consent: Consent,
    /// Approve the servers and toolboxes that await it, unasked.
    pub approve: bool,
    /// Show what runs and what it costs, wherever it comes from.
    pub adds: bool,
    /// Show a unified diff of each file too.
    pub diff: bool,
    /// Go on only if the plan is this one.
    pub reviewed: Option<SavedPlan>,
}

impl Convergence {
    pub fn new((session, snapshot): (Session, Snapshot), request: Request, consent: Consent) -> Self {
        Self {
            session,
            snapshot,
            request,
            goal: Goal::Converge,
            consent,
            approve: false,
            adds: false,
            diff: false,
            reviewed: None,
        }
    }

    pub fn run(mut self, _app: &App) -> Outcome {
        let (mut resolution, mut plan) = self.snapshot.plan(&self.request, self.goal, false)?;
        let approvals = self.ask_for_approval(&resolution)?;
        // An approval changes what is wanted.
        if !approvals.is_empty() {
            drop((resolution, plan));
            self.snapshot.saved.approvals.extend(approvals);
            (resolution, plan) = self.snapshot.plan(&self.request, self.goal, false)?;
        }
        self.carry_out(&resolution, plan)
    }

    fn carry_out(&self, resolution: &Resolution, mut plan: Plan) -> Outcome {
        if let Some(reviewed) = &self.reviewed {
            reviewed.require_same(resolution, &plan)?;
        }
        if self.consent.force && plan.has_conflicts() {
            plan = resolution.plan(self.goal, true)?;
        }
        show_with(resolution, &plan, self.goal, self.adds);
        if self.diff {
            show_diffs(resolution, &plan)?;
        }
        if plan.has_conflicts() {
            let Some(forced) = self.ask_to_overwrite(resolution)? else {
                console::aside(conflict_advice(&self.snapshot.project, self.goal));
                return Ok(Exit::Differences);
            };
            plan = forced;
        } else if !plan.is_empty() && !self.consent.yes && !console::confirm("Apply this plan?")? {
            console::tell("Nothing was changed.");
            return Ok(Exit::Differences);
        }
        let done = report::done(&plan);
        signals::uninterrupted(|| resolution.commit(&self.session, plan))?;
        console::print(done);
        Ok(Exit::Done)
    }

    /// The plan in which the profile wins, if the user wants it. Not even that overwrites a source.
    fn ask_to_overwrite(&self, resolution: &Resolution) -> Result<Option<Plan>, Diagnostics> {
        if !self.consent.may_ask() {
            return Ok(None);
        }
        let forced = resolution.plan(self.goal, true)?;
        Ok((!forced.has_conflicts() && console::confirm("Overwrite what was edited by hand?")?).then_some(forced))
    }

    /// The name and digest of each definition that the user approves.
    fn ask_for_approval(&self, resolution: &Resolution) -> Result<Vec<(String, String)>> {
        let is_due = self.goal == Goal::Converge && (self.approve || self.consent.may_ask());
        let pending = if is_due { resolution.unapproved() } else { Vec::new() };
        if pending.is_empty() {
            return Ok(Vec::new());
        }
        console::aside(runs::to_approve(&self.snapshot.project, &pending));
        let approved = self.approve || console::confirm("Let ctx and Claude Code start them without asking again?")?;
        console::aside("\n");
        Ok(pending.into_iter().filter(|_| approved).map(|it| (it.name.to_owned(), it.digest())).collect())
    }
}

pub fn conflict_advice(project: &Project, goal: Goal) -> String {
    let choice = match goal {
        Goal::Converge => format!(
            "Pick a side: `ctx import{}` takes the edits into the profile, and `--force` overwrites them",
            project.flag()
        ),
        Goal::Destroy | Goal::Release => {
            "`--force` removes what was edited too, and `--keep` leaves every file as it is".to_owned()
        }
    };
    format!("Nothing was changed. {choice}.\n")
}

/// Prints a plan with everything that goes with it.
pub fn show(resolution: &Resolution, plan: &Plan, goal: Goal) {
    show_with(resolution, plan, goal, false);
}

fn show_with(resolution: &Resolution, plan: &Plan, goal: Goal, adds: bool) {
    if goal == Goal::Converge {
        console::report(&resolution.warnings(plan));
        console::print(crate::report::review::text(resolution, plan, adds));
    }
    console::print(report::with_notes(resolution, plan, goal));
}

/// A conflict's diff is what `--force` would do.
pub fn show_diffs(resolution: &Resolution, plan: &Plan) -> Result<(), Diagnostics> {
    let forced = plan.has_conflicts().then(|| resolution.plan(Goal::Converge, true)).transpose()?;
    let plan = forced.as_ref().unwrap_or(plan);
    let diffs = crate::report::diff::unified(&Masker::of(resolution, plan), &plan.writes);
    if !diffs.is_empty() {
        console::print(format!("\n{diffs}"));
    }
    Ok(())
}
