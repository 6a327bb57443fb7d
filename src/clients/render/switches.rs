//! Which items need a switch in the client's settings.

use super::Render;
use crate::clients::Adapter;
use crate::context::{Item, Sighting};
use crate::model::{Absence, Enforcement, Kind, Origin, Scope, Verb};

impl Render<'_> {
    pub(super) fn needs_off_switch(&self, item: &Item) -> bool {
        let is_there =
            self.keeps_table(item) || (item.foreign().is_some() && !(item.parent_off && item.kind != Kind::Memory));
        match self.setting.scope {
            // A memory file is excluded by its absolute path, which cannot be committed.
            Scope::Shared => (is_there || !item.exists()) && !item.optional && item.kind != Kind::Memory,
            Scope::Personal => {
                is_there || self.is_committed(Verb::Define, item) || self.is_committed(Verb::Disable, item)
            }
        }
    }

    pub(super) fn turn_on(&mut self, adapter: &dyn Adapter, item: &Item) {
        // The gateway switches it. The client's switches of that name are for a namesake.
        if item.is_behind_gateway() {
            return;
        }
        let by_rule = item.decision().is_some_and(|decision| decision.rule.is_some());
        if self.setting.scope == Scope::Shared {
            if item.kind == Kind::Plugin && !item.optional {
                adapter.switch(self, item, true);
            }
            return;
        }
        let is_on = |name: &String| self.items().any(|it| it.kind == Kind::Plugin && it.wanted && it.name == *name);
        if let Some(needed) = item.found().and_then(|found| found.needs.iter().find(|name| !is_on(name))) {
            self.rule_out(item, format!("it needs the plugin {needed}, which is off"), "install and enable that too");
        }
        if self.is_committed(Verb::Disable, item) || self.is_committed(Verb::Enable, item) {
            return adapter.switch(self, item, true);
        }
        let is_awaited = |it: &&Sighting| {
            item.defined.is_some()
                && (it.found.client, it.found.kind, &it.found.key) == (item.client, item.kind, &item.key)
        };
        let sighting = item.sighting.as_ref().or_else(|| self.setting.awaited.iter().copied().find(is_awaited));
        let Some(sighting) = sighting.filter(|_| by_rule || item.defined.is_some()) else { return };
        let fixed =
            sighting.foreign_switches.iter().find(|it| !it.on && (!it.reversible || it.origin == Origin::Managed));
        let blocker = fixed.or(sighting.foreign_switches.last().filter(|last| !last.on && !by_rule));
        if let Some(parent) = sighting.found.parent.as_ref().filter(|_| item.parent_off) {
            self.fall_short(
                item,
                Enforcement::None,
                format!("it comes with {parent}, which is off"),
                "enable that too",
            );
        } else if let Some(switch) = blocker {
            let reason = format!("{} turns it off", self.setting.project.display(&switch.place.file));
            self.fall_short(item, Enforcement::None, reason, "remove it from that file");
        } else if let Some(Absence::Shadowed(origin)) =
            sighting.found.absence.as_ref().filter(|_| item.defined.is_some())
        {
            self.shadowed(item, *origin);
        } else if !sighting.is_unopposed() || (by_rule && sighting.is_turned_on_by_ctx()) {
            adapter.switch(self, item, true);
        }
    }
}
