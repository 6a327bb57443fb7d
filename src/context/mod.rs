//! Profiles and an inventory in, and out what is on, and why. Nothing here touches a file.

mod item;
mod outcome;
mod pairing;
mod resolve;
mod rules;
mod servers;

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::{Client, Kind, Origin};
use crate::sources::Fragment;

pub use item::{Decision, Defined, Item};
pub use resolve::{World, resolve};
pub use rules::Rule;
pub use servers::DefinedServer;

#[derive(Default)]
pub struct Context {
    pub items: Vec<Item>,
    /// Each pattern of each `enable` and `disable`, in order.
    pub rules: Vec<Rule>,
    pub fragments: Vec<Arc<Fragment>>,
}

impl Context {
    /// The items that exist, or will after an apply.
    pub fn listed(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.exists() && !item.is_repeat)
    }

    /// Those that an overview shows: hooks and permissions only where there are any.
    pub fn kinds(&self) -> Vec<Kind> {
        let is_shown = |kind: &Kind| !kind.is_guardrail() || self.listed().any(|item| item.kind == *kind);
        Kind::ALL.iter().copied().filter(is_shown).collect()
    }

    /// What each plugin costs while it is on: its hooks, and those of its items that no rule turns off.
    pub fn plugin_totals(&self) -> HashMap<(Client, &str), u64> {
        let mut totals = HashMap::default();
        for item in self.listed().filter(|item| item.parent_off || item.tokens_after() > 0 || item.kind == Kind::Plugin)
        {
            let parent = item.found().and_then(|it| it.parent.as_deref()).filter(|_| item.origin == Origin::Plugin);
            if let Some(plugin) = parent.or((item.kind == Kind::Plugin).then_some(&item.name)) {
                *totals.entry((item.client, plugin)).or_default() += u64::from(item.tokens);
            }
        }
        totals
    }

    /// The estimate for one client, now and after an apply.
    pub fn tokens(&self, client: Client) -> (u64, u64) {
        let sum = |tokens: fn(&Item) -> u32| {
            self.listed().filter(|item| item.client == client).map(|item| u64::from(tokens(item))).sum()
        };
        (sum(Item::tokens_now), sum(Item::tokens_after))
    }
}
