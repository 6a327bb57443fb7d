//! Many projects in one repository.

use std::path::Path;

use crate::clients::output_roots;
use crate::engine::{PlannedLocks, Request, Resolution, Snapshot};
use crate::files::{Machine, profiles_below};
use crate::model::{Diagnostics, Result};
use crate::plan::Plan;

/// The folders below `start` that hold a profile, the outer ones first.
pub fn projects_below(start: &Path, machine: &Machine) -> Result<Vec<String>> {
    profiles_below(start, machine, &Vec::from_iter(output_roots()))
}

/// Plans one project after another, each as it will be once those before it are applied.
#[derive(Default)]
pub struct Monorepo(PlannedLocks);

impl Monorepo {
    pub fn plan_next(
        &mut self,
        snapshot: &Snapshot,
        request: Request,
        visit: impl FnOnce(&Resolution, &Plan) -> Result<(), Diagnostics>,
    ) -> Result<(), Diagnostics> {
        let resolution = snapshot.resolve(&Request { planned_locks: self.0.clone(), ..request })?.require_profile()?;
        let plan = resolution.plan()?;
        visit(&resolution, &plan)?;
        self.0.insert(snapshot.project.root.clone(), plan.shared.into());
        Ok(())
    }
}
