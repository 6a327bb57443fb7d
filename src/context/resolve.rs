//! The one resolver, which runs over the shared world and the personal one.

use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::rules::Index;
use super::{Context, Decision, Defined, DefinedServer, Item, Rule, outcome};
use crate::files::Project;
use crate::model::{
    Activity, Client, Code, Diagnostic, Diagnostics, Found, Kind, Origin, Result, Scope, Server, nearest,
};
use crate::presets::{Layer, Step};
use crate::profile::{ServerNode, What};
use crate::sources::{Definition, Sources};

pub struct World<'a> {
    pub project: &'a Project,
    pub scope: Scope,
    pub clients: &'a [Client],
    /// The steps that count in this world. `sources` has one element for each, and may have more.
    pub steps: &'a [&'a Step],
    /// The steps of committed `profile` blocks, which can reverse a shared rule.
    pub blocks: &'a [&'a Step],
    pub sources: &'a Sources,
    pub found: &'a [&'a Found],
    /// What a client calls a definition.
    pub key_of: fn(Client, &Definition) -> String,
    /// Reads an inherited server out of its client's format.
    pub inherit: fn(&Found) -> Result<Server>,
}

/// Definitions by kind and name, each with the numbers of the steps that define it.
pub(super) type Definitions<'a> = IndexMap<(Kind, &'a str), (Defined, Vec<usize>), RandomState>;

pub fn resolve(world: &World, diagnostics: &mut Diagnostics) -> Context {
    let mut rules = Rule::all_in(world.project, world.steps);
    let index = Index::new(world.project, &rules);
    let decided = world.clients.iter().flat_map(|&client| world.decided_items(client, &index, &rules, diagnostics));
    let mut items: Vec<_> = decided.collect();
    for (id, item) in items.iter_mut().enumerate() {
        item.id = id;
        for rule in matched_rules(item) {
            if !rules[rule].matches_in.contains(&item.client) {
                rules[rule].matches_in.push(item.client);
            }
        }
    }
    if world.scope == Scope::Shared {
        world.mark_reversed_by_blocks(&mut items);
    }
    let fragments = world.sources.fragments[..world.steps.len()].iter().flatten().cloned().collect();
    Context { items, rules, fragments }
}

impl<'a> World<'a> {
    fn decided_items(&self, client: Client, index: &Index, rules: &[Rule], diagnostics: &mut Diagnostics) -> Vec<Item> {
        let definitions = self.definitions(client, diagnostics);
        let decide = |items: &mut [Item]| items.iter_mut().for_each(|it| self.decide(it, &definitions, index, rules));
        let mut items = self.items(client, &definitions);
        decide(&mut items);
        let mut named = only_named(client, rules, &items);
        decide(&mut named);
        items.append(&mut named);
        outcome::settle(&mut items);
        items
    }

    fn definitions(&self, client: Client, diagnostics: &mut Diagnostics) -> Definitions<'a> {
        let mut all = Definitions::default();
        // A memory file that links give several paths is one definition, under the first.
        let mut memory = HashMap::default();
        for (number, step) in self.steps.iter().enumerate() {
            let single = match &step.statement.what {
                _ if step.statement.client.is_some_and(|only| !only.has(client)) => continue,
                What::Server(node) => (diagnostics.keep(self.server(node, step, client, &all)).flatten())
                    .map(|server| (node.name.as_str(), Defined::Server(Arc::new(server)))),
                What::Toolbox(toolbox) => Some((toolbox.name.as_str(), Defined::Toolbox(Arc::new(toolbox.clone())))),
                _ => None,
            };
            let sources = self.sources.definitions[number].iter().filter(|it| it.is_for(client));
            let sources = sources.map(|it| {
                let file = it.file.real.as_ref().filter(|_| it.kind == Kind::Memory);
                let name = file.map_or(&it.name, |file| *memory.entry(file).or_insert(&it.name));
                ((it.kind, name.as_str()), Defined::Source(Arc::clone(it)))
            });
            let single = single.map(|(name, it)| ((Kind::Server, name), it));
            for (key, defined) in single.into_iter().chain(sources).chain(self.guardrails(number)) {
                let (last, steps) = all.entry(key).or_insert_with(|| (defined.clone(), Vec::new()));
                *last = defined;
                steps.push(number);
            }
        }
        withhold_denied_tools(&mut all);
        all
    }

    /// The hook or the permissions that the step with this number defines.
    fn guardrails(&self, number: usize) -> Vec<((Kind, &'a str), Defined)> {
        match (&self.steps[number].statement.what, &self.sources.hooks[number]) {
            (What::Hook(node), Some(hook)) => vec![((Kind::Hook, &node.name), Defined::Hook(Arc::clone(hook)))],
            (What::Permissions(all), _) => {
                let named = all.iter().map(|(name, it)| ((Kind::Permission, &**name), Defined::Permission(it.clone())));
                named.collect()
            }
            _ => Vec::new(),
        }
    }

    /// Nothing where `node` extends a server that only another client has.
    fn server(
        &self,
        node: &ServerNode,
        step: &Step,
        client: Client,
        so_far: &Definitions,
    ) -> Result<Option<DefinedServer>> {
        let span = &step.statement.span;
        if !node.extend {
            return DefinedServer::build(None, node, span, client).map(Some);
        }
        if let Some((Defined::Server(base), _)) = so_far.get(&(Kind::Server, node.name.as_str())) {
            return DefinedServer::build(Some(DefinedServer::clone(base)), node, span, client).map(Some);
        }
        let personal = self.project.global || matches!(step.layer, Layer::Local | Layer::Block { local: true, .. });
        let inherited = self.found.iter().copied().filter(|it| personal && !it.owned && it.kind == Kind::Server);
        let namesakes = inherited.clone().filter(|it| it.client == client && it.name == *node.name);
        if let Some(found) = namesakes.max_by_key(|it| (it.absence.is_none(), it.loaded)) {
            let base = (self.inherit)(found).map_err(|problem| problem.at(&node.name.span, "extended here"))?;
            let defined = DefinedServer::build(Some(DefinedServer::plain(base, span)), node, span, client)?;
            let takes_its_place = found.origin == self.home_of_outputs() && defined.server.name == found.key;
            let overwrites = self.project.global && takes_its_place && !defined.server.on_demand;
            return if overwrites { Err(overwrites_base(node)) } else { Ok(Some(defined)) };
        }
        let earlier =
            self.steps.iter().take_while(|it| !std::ptr::eq(**it, step)).filter_map(|it| match &it.statement.what {
                What::Server(node) if !node.extend => Some(node.name.as_str()),
                _ => None,
            });
        let known: Vec<_> = earlier.chain(inherited.map(|it| it.name.as_str())).collect();
        if known.contains(&node.name.as_str()) {
            return Ok(None);
        }
        let help = match nearest(&node.name, known) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "define it first, or drop `extend=#true` and give it a `command` or `url`".to_owned(),
        };
        Err(Diagnostic::error(Code::NothingToExtend, format!("there is no earlier server `{}` to extend", *node.name))
            .at(&node.name.span, "unknown here")
            .with_help(help))
    }

    pub(super) fn home_of_outputs(&self) -> Origin {
        if self.project.global { Origin::User } else { Origin::Project }
    }

    fn decide(&self, item: &mut Item, definitions: &Definitions, index: &Index, rules: &[Rule]) {
        let mut decisions = Vec::with_capacity(1);
        // Switches go by name, so a definition speaks for its namesakes too. Memory goes by path, and hooks all run.
        let reaches =
            item.defined.is_some() || (!matches!(item.kind, Kind::Memory | Kind::Hook) && item.foreign().is_some());
        let name = item.part_of.as_ref().unwrap_or(&item.name);
        let steps = definitions.get(&(item.kind, name.as_str())).filter(|_| reaches).map(|(_, steps)| steps);
        for &number in steps.into_iter().flatten() {
            let Step { statement, layer, .. } = self.steps[number];
            decisions
                .push((number, Decision { on: true, span: statement.span.clone(), layer: layer.clone(), rule: None }));
        }
        for number in index.matching(rules, item) {
            let rule = &rules[number];
            let decision =
                Decision { on: rule.enable, span: rule.span.clone(), layer: rule.layer.clone(), rule: Some(number) };
            decisions.push((rule.step, decision));
        }
        decisions.sort_by_key(|(step, _)| *step);
        item.decisions = decisions.into_iter().map(|(_, decision)| decision).collect();
        item.optional = item.decision().and_then(|it| it.rule).is_some_and(|rule| rules[rule].optional);
    }

    fn mark_reversed_by_blocks(&self, items: &mut [Item]) {
        let rules = Rule::all_in(self.project, self.blocks);
        let index = Index::new(self.project, &rules);
        let servers = self.blocks.iter().filter_map(|step| match &step.statement.what {
            What::Server(node) => Some(node.name.as_str()),
            _ => None,
        });
        let servers: HashSet<_> = servers.collect();
        for item in items.iter_mut().filter(|item| item.is_disabled_by_profile()) {
            item.optional |= index.matching(&rules, item).iter().any(|&number| rules[number].enable)
                || (item.kind == Kind::Server && servers.contains(item.name.as_str()));
        }
    }
}

/// A `deny tool` that names one tool of a server of the profile is one more of that server's `deny-tools`.
fn withhold_denied_tools(all: &mut Definitions) {
    let permission = |(defined, _): &(Defined, _)| match defined {
        Defined::Permission(it) if it.activity == Activity::Tool => Some(Arc::clone(it)),
        _ => None,
    };
    for permission in Vec::from_iter(all.values().filter_map(permission)) {
        let tool = permission.server_and_tool().1.to_owned();
        for ((_, name), (defined, _)) in all.iter_mut() {
            if let Defined::Server(defined) = defined
                && permission.denies_one_tool_of(name)
                && !defined.server.deny_tools.contains(&tool)
            {
                Arc::make_mut(defined).server.deny_tools.push(tool.clone());
            }
        }
    }
}

/// The first apply would leave nothing to extend, and nothing to go back to.
fn overwrites_base(node: &ServerNode) -> Diagnostic {
    Diagnostic::error(
        Code::OverwritesBase,
        format!("this would overwrite the only definition of server `{}`", *node.name),
    )
    .at(&node.name.span, "defined by hand in the file that this profile writes")
    .with_help("remove this node, run `ctx import --global`, and change the server that it adds to this profile")
}

/// The numbers of the rules that match `item`, if it exists.
fn matched_rules(item: &Item) -> impl Iterator<Item = usize> {
    item.decisions.iter().filter(|_| item.exists()).filter_map(|decision| decision.rule)
}

/// An item for each literal name that matches nothing here, since a teammate may have it.
fn only_named(client: Client, rules: &[Rule], items: &[Item]) -> Vec<Item> {
    let matched: HashSet<_> = items.iter().flat_map(matched_rules).collect();
    let unmatched = rules.iter().enumerate().filter(|(number, rule)| rule.is_for(client) && !matched.contains(number));
    let unmatched = unmatched.map(|(_, rule)| rule);
    let named = unmatched.filter(|rule| rule.pattern.is_literal() && rule.kind != Kind::Memory);
    let names: indexmap::IndexSet<_> = named.map(|rule| (rule.kind, rule.written.as_str())).collect();
    names.into_iter().map(|(kind, name)| Item::new(client, kind, name, Origin::User)).collect()
}
