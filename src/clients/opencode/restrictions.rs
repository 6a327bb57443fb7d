//! What OpenCode's configuration forbids of servers and their tools.

use indexmap::IndexMap;

use super::rules::{Action, Rule};
use super::servers;
use crate::clients::common::protections::tools_like;
use crate::clients::finder::Config;
use crate::model::restrictions::{Ban, Effect, Identity, Restrictions, ToolRule, Tools, fits};
use crate::model::{GATEWAY, Origin, Switch};

/// Its own permissions that look like a server's tool.
pub const NOT_TOOLS: [&str; 5] = ["external_directory", "doom_loop", "plan_enter", "plan_exit", "apply_patch"];

/// `rules` are in the order in which they count.
pub fn of(configs: &[Config], rules: &[(Rule, Switch)]) -> Restrictions {
    let key = servers::SHAPE.key();
    // ctx's own switch may stand over the user's, and is left out later.
    let mut strongest = IndexMap::new();
    for config in configs {
        for (name, switch) in
            config.entries(&[key]).filter_map(|it| Some((it.0, config.flag(&[key, it.0, "enabled"])?)))
        {
            let offs: &mut Vec<Switch> = strongest.entry(name).or_default();
            if switch.on { offs.clear() } else { offs.push(switch) }
        }
    }
    let ban = |name: &str, off: Switch| {
        Ban::of(Switch { reversible: off.origin != Origin::Managed, ..off }, Identity::named(name))
    };
    let bans = strongest.into_iter().flat_map(|(name, offs)| offs.into_iter().map(move |off| ban(name, off)));
    let whole: Vec<_> =
        rules.iter().filter(|(rule, _)| rule.pattern == "*" && !NOT_TOOLS.contains(&&*rule.tool)).collect();
    let tools = whole.iter().enumerate().flat_map(|(at, (rule, switch))| {
        let effect = if rule.action == Action::Deny { Effect::Deny } else { Effect::Ask };
        let looser = whole[at + 1..].iter().map(|it| &it.0).filter(|later| later.action < rule.action);
        let tools = if rule.action == Action::Allow { Vec::new() } else { reach(&rule.tool, &Vec::from_iter(looser)) };
        tools.into_iter().map(move |tools| ToolRule { effect, tools, place: switch.place.clone() })
    });
    Restrictions { bans: bans.collect(), tools: tools.collect() }
}

/// The tools that `pattern` holds for, given the `looser` rules that follow it. In doubt it holds.
fn reach(pattern: &str, looser: &[&Rule]) -> Vec<Tools> {
    let opens_gateway = |rule: &&Rule| pattern == "*" && fits(&rule.tool, &format!("{GATEWAY}_*"));
    if looser.iter().any(|rule| fits(&rule.tool, pattern) || opens_gateway(rule)) {
        return Vec::new();
    }
    let server = pattern.strip_suffix("_*").filter(|server| !server.contains('*') && *server != GATEWAY);
    let tools =
        Vec::from_iter(looser.iter().filter_map(|it| it.tool.strip_prefix(server?)?.strip_prefix('_')).map(Into::into));
    match server {
        Some(server) if !tools.is_empty() => vec![Tools::AllBut { server: server.to_owned(), tools }],
        _ => tools_like(pattern),
    }
}
