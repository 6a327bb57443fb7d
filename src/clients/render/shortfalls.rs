//! Where a client cannot do what the profile says.

use foldhash::HashMap;

use super::Render;
use crate::context::Item;
use crate::model::{Enforcement, Kind, Origin, Shortfall};

impl Render<'_> {
    /// Keeps the worst of an item's shortfalls.
    pub fn fall_short(
        &mut self,
        item: &Item,
        enforcement: Enforcement,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        if self.out.shortfalls.get(&item.id).is_none_or(|known| known.enforcement < enforcement) {
            self.out.shortfalls.insert(item.id, Shortfall::new(enforcement, reason, remedy));
        }
    }

    pub fn shadowed(&mut self, item: &Item, by: Origin) {
        let reason = format!("{} takes the {by} {} of the same name instead", self.client.title(), item.kind);
        self.fall_short(item, Enforcement::Partial, reason, "rename one of the two");
    }

    /// What comes with a plugin is only as firmly on or off as the plugin.
    pub(super) fn pass_shortfalls_down(&mut self) {
        let plugins = self.items().filter(|item| item.kind == Kind::Plugin);
        let weak = plugins.filter_map(|plugin| Some((&plugin.name, self.out.shortfalls.get(&plugin.id)?.clone())));
        let weak: HashMap<_, _> = weak.collect();
        for item in self.items() {
            if let Some(shortfall) = item.found().and_then(|found| weak.get(found.parent.as_ref()?)) {
                self.out.shortfalls.entry(item.id).or_insert_with(|| shortfall.clone());
            }
        }
    }
}
