//! The lines of a profile that undo something of a required preset.

use super::{Mode, Required, may_meet};
use crate::context::{Item, Rule};
use crate::model::{Client, Diagnostic, Kind};
use crate::profile::What;

impl Required<'_> {
    /// The lines of the profile, and of other presets, that undo something in `mode`.
    pub fn undone_in(&self, mode: &Mode) -> Vec<Diagnostic> {
        let items = mode.context.items.iter();
        let turned_on = items.clone().filter_map(|item| self.turned_on(item));
        let tools = items.filter_map(|item| self.tool_given_back(mode, item).or_else(|| self.hook_undone(item)));
        let later = mode.context.fragments.iter().filter(|it| !self.wrote(&it.span));
        let settings = later.flat_map(|it| {
            let undone = self.undone_settings(mode, it.client, it.document.value()).into_iter();
            undone.map(|(keys, message)| {
                self.breach(message, it.document.span(&keys).as_ref()).at(&it.span, "in this fragment")
            })
        });
        turned_on.chain(self.overlapping_rules(&mode.context.rules)).chain(tools).chain(settings).collect()
    }

    fn turned_on(&self, item: &Item) -> Option<Diagnostic> {
        let off = item.decisions.iter().rfind(|it| self.wrote(&it.span)).filter(|it| !it.on)?;
        let on = item.decision().filter(|it| it.on)?;
        let message = format!("{} `{}` is turned on again, after {} has turned it off", item.kind, item.name, off.span);
        Some(self.breach(message, Some(&on.span)))
    }

    fn hook_undone(&self, item: &Item) -> Option<Diagnostic> {
        let own = item.decisions.iter().rfind(|it| self.wrote(&it.span)).filter(|it| it.on && item.hook().is_some())?;
        let replacement = item.hook().map(|it| &it.span).filter(|span| !self.wrote(span));
        let line = replacement.or(item.decision().filter(|it| !it.on).map(|it| &it.span))?;
        Some(self.breach(format!("the hook `{}` of {} is turned off or replaced", item.name, own.span), Some(line)))
    }

    /// Globs and memory paths can meet in what only some teammate has.
    fn overlapping_rules(&self, rules: &[Rule]) -> Vec<Diagnostic> {
        let mut breaches = Vec::new();
        for (at, on) in rules.iter().enumerate().filter(|(_, it)| it.enable && !self.wrote(&it.span)) {
            let shares_client = |other: &Rule| Client::ALL.iter().any(|&it| on.is_for(it) && other.is_for(it));
            let covers = |other: &Rule| {
                other.kind == on.kind && other.client.is_none() && other.pattern.matches(&on.pattern.text())
            };
            let meets = |off: &&Rule| {
                let has_no_item = on.kind == Kind::Memory || !(on.pattern.is_literal() || off.pattern.is_literal());
                has_no_item
                    && !off.enable
                    && off.kind == on.kind
                    && shares_client(off)
                    && may_meet(&off.pattern, &on.pattern)
            };
            let own = rules[..at].iter().rev().filter(|it| self.wrote(&it.span));
            let off = own.take_while(|it| !(it.enable && covers(it))).find(meets);
            if let Some(off) = off.filter(|_| !rules[at..].iter().any(|it| !it.enable && covers(it))) {
                let message = format!("`{}` turns on again what {} has turned off", *on.written, off.span);
                breaches.push(self.breach(message, Some(&on.span)));
            }
        }
        breaches
    }

    /// A definition that replaces the preset's server lacks its `deny-tools`.
    fn tool_given_back(&self, mode: &Mode, item: &Item) -> Option<Diagnostic> {
        let defined = item.server().filter(|_| item.is_enabled_by_profile())?;
        let statements =
            mode.steps.iter().map(|it| &it.statement).filter(|it| it.client.is_none_or(|it| it.has(item.client)));
        let last = statements
            .clone()
            .rfind(|it| matches!(&it.what, What::Server(node) if *node.name == item.name && !node.extend))?;
        let nodes =
            statements.filter(|it| self.wrote(&it.span) && !self.wrote(&last.span)).filter_map(|it| match &it.what {
                What::Server(node) if *node.name == item.name => Some(node),
                _ => None,
            });

        let blocks = nodes.flat_map(|node| {
            node.overrides.iter().filter(|it| it.0 == item.client).map(|it| &it.1).chain([&node.fields])
        });
        let tool =
            blocks.flat_map(|fields| &fields.deny_tools).find(|tool| !defined.server.deny_tools.contains(tool))?;
        Some(self.breach(
            format!("server `{}` is defined anew, without the denial of `{tool}`", item.name),
            Some(&last.span),
        ))
    }
}
