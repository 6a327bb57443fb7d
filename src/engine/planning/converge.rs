//! Approve, plan, confirm and write: the ending of every command that changes something.

use super::{SavedPlan, commit};
use crate::apply::Session;
use crate::engine::{Request, Resolution, Snapshot, Startable, unapproved};
use crate::model::{Diagnostics, Result};
use crate::plan::{Goal, Plan};

/// The user's say. A front end asks, or answers from its flags.
pub trait Dialogue {
    fn approves(&self, resolution: &Resolution, pending: &[Startable]) -> Result<bool>;

    fn show(&self, resolution: &Resolution, plan: &Plan);

    /// Whether there is anybody to answer [`Self::overwrites`].
    fn may_ask(&self) -> bool;

    /// Whether the profile is to win the conflicts that were shown.
    fn overwrites(&self) -> Result<bool>;

    fn confirms(&self) -> Result<bool>;

    /// Calls `write`, which carries out `plan`.
    fn carry_out(&self, plan: Plan, write: &dyn Fn(Plan) -> Result<()>) -> Result<()>;
}

pub struct Convergence {
    /// It must have begun before the snapshot was taken.
    pub session: Session,
    pub snapshot: Snapshot,
    pub request: Request,
    /// The profile wins every conflict, unasked.
    pub force: bool,
    /// Go on only if the plan is this one.
    pub reviewed: Option<SavedPlan>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Applied,
    Declined,
    Conflicts,
}

impl Convergence {
    pub fn run(mut self, user: &dyn Dialogue) -> Result<Ending, Diagnostics> {
        let resolution = self.snapshot.resolve(&self.request)?.require_profile()?;
        let plan = resolution.plan()?;
        let pending = if self.request.goal == Goal::Converge { unapproved(&resolution) } else { Vec::new() };
        if pending.is_empty() || !user.approves(&resolution, &pending)? {
            return self.settle(&resolution, plan, user);
        }
        // An approval changes what is wanted.
        let approvals: Vec<_> = pending.iter().map(Startable::approval).collect();
        drop(pending);
        drop(resolution);
        self.snapshot.saved.approvals.extend(approvals);
        let resolution = self.snapshot.resolve(&self.request)?;
        self.settle(&resolution, resolution.plan()?, user)
    }

    fn settle(&self, resolution: &Resolution, mut plan: Plan, user: &dyn Dialogue) -> Result<Ending, Diagnostics> {
        if let Some(reviewed) = &self.reviewed {
            reviewed.require_same(resolution, &plan)?;
        }
        if self.force && plan.has_conflicts() {
            plan = resolution.forced_plan()?;
        }
        user.show(resolution, &plan);
        if plan.has_conflicts() {
            // Not even a forced plan overwrites a source.
            match user.may_ask().then(|| resolution.forced_plan()).transpose()? {
                Some(forced) if !forced.has_conflicts() && user.overwrites()? => plan = forced,
                _ => return Ok(Ending::Conflicts),
            }
        } else if !plan.is_empty() && !user.confirms()? {
            return Ok(Ending::Declined);
        }
        user.carry_out(plan, &|plan| commit(resolution, &self.session, plan))?;
        Ok(Ending::Applied)
    }
}
