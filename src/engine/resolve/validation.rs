//! Every problem of a profile, whichever `profile` block a person chooses.

use foldhash::{HashMap, HashSet};

use super::resolve_program;
use crate::engine::{Request, Resolution, Snapshot};
use crate::model::Diagnostics;
use crate::presets::{Layer, Program, Step};
use crate::profile::What;

/// So many blocks are resolved one by one. Each takes as long as the whole profile.
const FEW: usize = 8;

/// Resolves the profile as it is, then with each other block active, since a block's faults would otherwise show
/// only for whoever switches to it. `inspect` gets each resolution that succeeds.
pub fn validate(snapshot: &Snapshot, request: &Request, mut inspect: impl FnMut(Resolution)) -> Diagnostics {
    let first = match snapshot.resolve(request).and_then(|it| Ok(it.require_profile()?)) {
        Ok(resolution) => resolution,
        Err(errors) => return errors,
    };
    let (mut problems, program) = (first.diagnostics.clone(), first.program.clone());
    inspect(first);
    let known: HashSet<_> = problems.iter().map(|it| it.message.clone()).collect();
    // No block bears on the committed files.
    let mut groups = if snapshot.is_personal() { groups(&program, snapshot) } else { Vec::new() };
    while let Some(group) = groups.pop() {
        let resolve = |program, block| resolve_program(snapshot, request, program, Some(block), Diagnostics::default());
        if group.len() <= FEW {
            for resolution in group.into_iter().map(|block| resolve(program.clone(), block)) {
                problems.extend(resolution.diagnostics.iter().cloned());
                if !resolution.diagnostics.has_errors() {
                    inspect(resolution);
                }
            }
            continue;
        }
        // Many are tried as one, which mostly shows that none has a fault. Once more without their `disable` rules,
        // since those could hide another block's.
        let trials = [false, true].map(|disables| resolve(joined(&program, &group, disables), group[0]));
        if trials.iter().flat_map(|it| it.diagnostics.iter()).all(|it| known.contains(&it.message)) {
            trials.into_iter().for_each(&mut inspect);
        } else {
            groups.extend(group.chunks(group.len().div_ceil(2)).rev().map(<[_]>::to_vec));
        }
    }
    problems.deduplicate();
    problems
}

/// The project's inactive blocks, in groups whose members define nothing that another member does. The last is first.
fn groups<'a>(program: &'a Program, snapshot: &Snapshot) -> Vec<Vec<&'a str>> {
    let mut defined: HashMap<&str, Vec<&str>> = HashMap::default();
    for Step { layer, statement, .. } in &program.steps {
        let Layer::Block { name, .. } = layer else { continue };
        defined.entry(name).or_default().extend(match &statement.what {
            What::Server(node) => Some(node.name.as_str()),
            What::Toolbox(toolbox) => Some(toolbox.name.as_str()),
            What::Rule(_) => None,
            // What its files define is not known yet.
            _ => Some(""),
        });
    }
    // Those of the global profile are validated there.
    let own: HashSet<_> = program.sources.iter().map(|source| &source.name).collect();
    let blocks = program.blocks.iter().filter(|block| own.contains(&block.span.source.name));
    let (mut groups, mut next_free) = (Vec::<Vec<_>>::new(), HashMap::default());
    for block in blocks.filter(|&block| snapshot.saved.active_profile.as_ref() != Some(block)) {
        let names = defined.remove(block.as_str()).unwrap_or_default();
        let at = names.iter().filter_map(|name| next_free.get(name)).copied().max().unwrap_or(0);
        next_free.extend(names.into_iter().map(|name| (name, at + 1)));
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(block.as_str());
    }
    groups.reverse();
    groups
}

/// `program` with the blocks of `group` as one, under the first one's name.
fn joined(program: &Program, group: &[&str], disables: bool) -> Program {
    let (members, mut rules) = (HashSet::from_iter(group.iter().copied()), HashSet::default());
    let steps = program.steps.iter().filter_map(|step| {
        let Layer::Block { name, local } = &step.layer else { return Some(step.clone()) };
        let counts = members.contains(name.as_str())
            && match &step.statement.what {
                What::Rule(rule) => (rule.enable || disables) && rules.insert(step.statement.span.text()),
                _ => true,
            };
        counts.then(|| Step { layer: Layer::Block { name: group[0].to_owned(), local: *local }, ..step.clone() })
    });
    Program { steps: steps.collect(), ..program.clone() }
}
