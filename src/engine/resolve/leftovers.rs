//! An item is said to change with the next apply only while that apply has something to do.

use crate::clients::readers_of;
use crate::context::Item;
use crate::engine::Resolution;
use crate::model::{Clients, Enforcement, Shortfall};

/// Where a client's files are as wanted and it still does otherwise, what it does is what is shown.
pub fn admitted(mut resolution: Resolution) -> Resolution {
    let is_pending = |item: &Item| item.exists() && item.pending();
    let has_pending = resolution.personal.iter().flat_map(|context| &context.items).any(is_pending);
    let Some(Ok(plan)) = has_pending.then(|| resolution.plan()) else { return resolution };
    let changed: Clients =
        plan.changes.iter().flat_map(|it| readers_of(&resolution.snapshot.project, &it.slot.target).iter()).collect();
    let items = resolution.personal.iter_mut().flat_map(|context| &mut context.items);
    for item in items.filter(|item| is_pending(item) && !changed.has(item.client)) {
        item.wanted = item.loaded();
        let reason = format!("{} does otherwise, though its files are as the profile asks", item.client.title());
        item.shortfall = Some(Shortfall::new(Enforcement::None, reason, "see `ctx why` and the warnings"));
    }
    resolution
}
