//! From a plan to the disk.

use super::{Batch, Saved, Session};
use crate::engine::Resolution;
use crate::model::Result;
use crate::plan::Plan;

/// What the person's state is to become, if that differs from what it is.
pub fn saved_after(resolution: &Resolution, plan: &Plan) -> Option<Saved> {
    let old = &resolution.snapshot.saved;
    let follows =
        if plan.is_empty() { old.follows } else { Some(crate::engine::query::committed_digest(resolution, plan)) };
    let saved = Saved {
        ledger: plan.personal.clone(),
        applied_rules: plan.rules.clone(),
        follows,
        told: plan.told.clone(),
        ..old.clone()
    };
    (resolution.snapshot.is_personal() && saved != resolution.snapshot.personal.saved).then_some(saved)
}

/// Writes `plan`, whole or not at all. `session` must have begun before the snapshot was taken.
pub fn commit(resolution: &Resolution, session: &Session, plan: Plan) -> Result<()> {
    let saved = saved_after(resolution, &plan);
    let mut summary: Vec<_> =
        plan.changes.iter().map(|it| format!("{} {} in {}", it.action, it.subject, it.file)).collect();
    summary.dedup();
    session.commit(Batch { writes: plan.writes, saved, summary })
}
