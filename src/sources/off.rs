//! Which of somebody else's items are certain to be off, before they are read. Those are not fetched whole, and what is
//! wrong with them blocks nothing. The resolver has the last word on all others, so in doubt an item counts as on.

use super::job::kind_of;
use crate::files::Pattern;
use crate::model::{GATEWAY, Kind};
use crate::presets::{Layer, Step};
use crate::profile::What;

/// The rules after one step that bear on its items, in order.
pub struct Switches<'a>(Vec<Switch<'a>>);

struct Switch<'a> {
    enable: bool,
    written: &'a str,
    pattern: Pattern,
}

impl<'a> Switches<'a> {
    /// `later` are the steps that count after `step`.
    pub fn new(step: &Step, later: &[&'a Step]) -> Self {
        let (What::Sources(node), Some(_)) = (&step.statement.what, step.base.checkout()) else {
            return Self(Vec::new());
        };
        let (kind, mut switches) = (kind_of(node.kind), Vec::new());
        for other in later {
            let What::Rule(rule) = &other.statement.what else { continue };
            // What one person turns off, the committed files still need.
            let holds_wherever = (other.layer == Layer::Shared || step.layer != Layer::Shared)
                && (other.statement.client.is_none() || other.statement.client == step.statement.client);
            let patterns = rule.patterns.iter().filter(|_| rule.kind == kind && (rule.enable || holds_wherever));
            switches.extend(patterns.map(|written| {
                let pattern =
                    if kind == Kind::Memory { Pattern::for_paths("", written) } else { Pattern::for_names(written) };
                Switch { enable: rule.enable, written, pattern }
            }));
        }
        Self(switches)
    }

    pub fn turn_any_off(&self) -> bool {
        self.0.iter().any(|switch| !switch.enable)
    }

    /// Whether the item called `name` ends up off. A client may know it by an `alias`.
    pub fn turn_off(&self, name: &str, alias: Option<&str>) -> bool {
        let decides = |switch: &&Switch| match switch.enable {
            // Such a path of memory may lead to any name.
            true if switch.written.starts_with(['~', '/', '.']) => true,
            true => switch.pattern.matches(name) || alias.is_some_and(|alias| switch.pattern.matches(alias)),
            false => switch.pattern.matches(name) && name != GATEWAY,
        };
        self.0.iter().rfind(decides).is_some_and(|switch| !switch.enable)
    }
}
