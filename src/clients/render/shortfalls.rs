//! Where a client cannot do what the profile says.

use foldhash::HashMap;

use super::Render;
use crate::clients::flaw::Flaw;
use crate::context::Item;
use crate::model::{Diagnostic, Enforcement, Kind, Origin, Shortfall, Target};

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

    /// For an item that is off in the client, though the profile wants it on.
    pub fn rule_out(&mut self, item: &Item, reason: impl Into<String>, remedy: impl Into<String>) {
        self.out.ruled_out.insert(item.id);
        self.out.shortfalls.insert(item.id, Shortfall::new(Enforcement::None, reason, remedy));
    }

    /// For a copy at `target` that the client will pass over. Every teammate meets that, so it is a warning too.
    pub fn reject(&mut self, item: &Item, code: &'static str, target: &Target, flaw: &Flaw) {
        self.warn_of_copy(item, flaw.warning(code, self.client, self.setting.project.name(target)));
        self.rule_out(item, format!("{} skips it, because {}", self.client.title(), flaw.cause), &flaw.help);
    }

    pub fn warn_of_copy(&mut self, item: &Item, problem: Diagnostic) {
        let Some(definition) = item.definition() else { return };
        self.out.diagnostics.push(problem.at(&definition.span, format!("takes it from {}", definition.file.name)));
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
