//! An item is said to change with the next apply only while that apply has something to do.

use super::Resolution;
use crate::context::Item;
use crate::model::{Enforcement, Shortfall};
use crate::plan::Goal;

impl Resolution<'_> {
    /// Where a client's files are as wanted and it still does otherwise, what it does is what is shown.
    pub(super) fn own_up_to_leftovers(&mut self) {
        let is_pending = |item: &Item| item.exists() && item.pending();
        if !self.personal.iter().flat_map(|context| &context.items).any(is_pending) {
            return;
        }
        let Ok(plan) = self.plan(Goal::Converge, false) else { return };
        let mut settled = self.program.clients.clone();
        settled.retain(|&client| plan.changes.iter().all(|change| change.client != Some(client)));
        let items = self.personal.iter_mut().flat_map(|context| &mut context.items);
        for item in items.filter(|item| is_pending(item) && settled.contains(&item.client)) {
            item.wanted = item.loaded();
            let reason = format!("{} does otherwise, though its files are as the profile asks", item.client.title());
            item.shortfall = Some(Shortfall::new(Enforcement::None, reason, "see `ctx why` and the warnings"));
        }
    }
}
