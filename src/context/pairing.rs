//! Telling which of the things that a client finds are the profile's definitions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::resolve::Definitions;
use super::{Defined, Item, World};
use crate::model::{Absence, Address, Client, Found, Kind, Origin};
use crate::presets::Layer;
use crate::sources::SKILL_FILE;

impl World<'_> {
    /// Pairs each definition with what the client finds of it. Whatever else it finds is an item of its own.
    pub(super) fn items(&self, client: Client, definitions: &Definitions) -> Vec<Item> {
        let mut items: Vec<_> = definitions.iter().map(|(key, it)| self.defined_item(client, *key, it)).collect();
        let all_found = self.found.iter().copied().filter(|it| it.client == client);
        if all_found.clone().next().is_none() {
            return items;
        }
        let by_key: HashMap<_, _> = items.iter().enumerate().map(|(at, it)| ((it.kind, it.key.clone()), at)).collect();
        let sources = definitions.values().enumerate().filter_map(|(at, (defined, _))| match defined {
            Defined::Source(it) => Some(((it.kind, it.file.real.as_deref()?), at)),
            _ => None,
        });
        let by_source: HashMap<(Kind, &Path), _> = sources.collect();
        let inner_skills = inner_skills(&items);
        for found in all_found {
            let lies_at = |(path, _): &&(PathBuf, _)| found.place.as_ref().is_some_and(|it| it.file.ends_with(path));
            if let Some(&(_, outer)) = inner_skills.iter().find(lies_at).filter(|_| found.owned) {
                items.push(part_of(&items[outer], found));
                continue;
            }
            let stands_in = matches!(found.absence, Some(Absence::StandsInFor(_)));
            let source = found.real_path().and_then(|real| by_source.get(&(found.kind, real)));
            // A link can give a source another name.
            if let Some(item) = source.map(|&at| &mut items[at]).filter(|item| item.name != found.name) {
                item.aliases.push(found.name.clone());
            }
            let source = source.filter(|_| !stands_in);
            let is_output = match found.kind {
                // Its name is only a guess from its command.
                Kind::Hook => false,
                _ if found.owned => true,
                // A section that this project's instructions take over from an outer project's.
                Kind::Memory => found.origin == Origin::Parent && found.table.is_some(),
                _ => found.origin == self.home_of_outputs(),
            };
            let is_merged = found.merges && found.loaded;
            let names = [Some(found.name.as_str()), found.name.strip_suffix(".md")].into_iter().flatten();
            let by_key =
                || names.filter(|_| is_output || is_merged).find_map(|name| by_key.get(&(found.kind, name.to_owned())));
            // Two skills can share a key, but not a folder.
            let by_folder = folder_of_copy(found).and_then(|name| definitions.get_index_of(&(Kind::Skill, name)));
            let copy = by_folder.or_else(|| by_key().copied());
            let copy = copy.filter(|&at| is_output || items[at].origin == Origin::Local);
            // No entry of the gateway's takes the place of one made by hand.
            let copy = copy.filter(|&at| found.owned || !items[at].is_on_demand());
            // Nor does an entry go into a file that the client passes over.
            let is_aside = found.kind == Kind::Server && matches!(found.absence, Some(Absence::Skipped(_)));
            let copy = copy.filter(|_| found.owned || !is_aside);
            if let Some(item) = source.copied().or(copy).map(|at| &mut items[at])
                && item.found().is_some_and(|other| are_one(other, found))
            {
                item.in_place |= source.is_some();
                item.found = if found.absence.is_none() { Some(Arc::new(found.clone())) } else { item.found.take() };
                continue;
            }
            let rank = |it: &Found, in_place| (in_place, it.owned, it.origin == Origin::Local);
            let is_better = |item: &&mut Item| {
                item.found().is_none_or(|old| rank(found, source.is_some()) > rank(old, item.in_place))
            };
            let unpaired = match source.copied().or(copy).map(|at| &mut items[at]).filter(is_better) {
                Some(item) => {
                    (item.in_place, item.key) = (source.is_some(), found.key.clone());
                    item.found.replace(Arc::new(found.clone()))
                }
                None => Some(Arc::new(found.clone())),
            };
            items.extend(unpaired.map(own_item));
        }
        items
    }

    fn defined_item(
        &self,
        client: Client,
        (kind, name): (Kind, &str),
        (defined, steps): &(Defined, Vec<usize>),
    ) -> Item {
        let personal = steps.iter().any(|&step| self.steps[step].layer != Layer::Shared) && !self.project.global;
        let mut item = Item::new(client, kind, name, if personal { Origin::Local } else { self.home_of_outputs() });
        match defined {
            Defined::Server(defined) => item.key.clone_from(&defined.server.name),
            Defined::Source(definition) if definition.name != name => item.aliases.push(definition.name.clone()),
            Defined::Source(definition) => {
                item.key = (self.key_of)(client, definition);
                item.aliases.extend(definition.alias());
            }
            Defined::Toolbox(_) | Defined::Hook(_) | Defined::Permission(_) => {}
        }
        Item { defined: Some(defined.clone()), ..item }
    }
}

/// A client that reads several clients' folders finds a copy in each, and takes one.
fn are_one(a: &Found, b: &Found) -> bool {
    let is_passed_over = |found: &Found| found.absence == Some(Absence::Shadowed(found.origin));
    let are_files = [a, b].iter().all(|it| it.place.as_ref().is_some_and(|place| place.address == Address::File));
    are_files && a.origin == b.origin && (a.owned || b.owned) && (is_passed_over(a) || is_passed_over(b))
}

fn own_item(found: Arc<Found>) -> Item {
    let Found { client, kind, name, key, alias, origin, tokens, .. } = &*found;
    let item = Item::new(*client, *kind, name, *origin);
    Item { key: key.clone(), aliases: alias.iter().cloned().collect(), tokens: *tokens, found: Some(found), ..item }
}

fn folder_of_copy(found: &Found) -> Option<&str> {
    let place = found.place.as_ref().filter(|it| found.owned && it.file.ends_with(SKILL_FILE))?;
    let folder = place.file.parent()?.file_name()?.to_str();
    folder.filter(|&folder| folder == found.name || found.alias.as_deref() == Some(folder))
}

/// How the path of each skill inside a copy ends, with the position of the skill that holds it.
fn inner_skills(items: &[Item]) -> Vec<(PathBuf, usize)> {
    let definitions = items.iter().enumerate().filter_map(|(at, item)| Some((at, item.definition()?)));
    let inner = definitions
        .flat_map(|(at, outer)| outer.inner_skills().map(move |(path, _)| (Path::new(&outer.name).join(path), at)));
    inner.collect()
}

/// It stays as long as the copy around it, so only a switch turns it off, as if it were made by hand.
fn part_of(outer: &Item, found: &Found) -> Item {
    let mut item = own_item(Arc::new(Found { owned: false, ..found.clone() }));
    item.aliases.extend([&outer.name].into_iter().chain(&outer.aliases).cloned());
    Item { part_of: Some(outer.name.clone()), ..item }
}
