//! What a project takes from the global profile: its `profile` blocks, and the servers that it defines but keeps off.

use std::sync::Arc;

use crate::engine::{Request, Snapshot};
use crate::files::{Pattern, Project};
use crate::model::{Diagnostics, Kind, Scope};
use crate::presets::{Fetch, Layer, Program, Step};
use crate::profile::What;

/// `program` with those steps. What is wrong in the global profile stops only whoever has chosen one of its blocks.
pub fn with_global(
    mut program: Program,
    snapshot: &Snapshot,
    request: &Request,
    diagnostics: &mut Diagnostics,
) -> Program {
    let project = Project::global(snapshot.project.machine.clone());
    let is_due = snapshot.is_personal() && !snapshot.project.global && request.presets.only_preset.is_none();
    let Some(Ok(global)) = (is_due && project.has_profile()).then(|| Snapshot::take(project, Scope::Personal)) else {
        return program;
    };
    // An apply of the global profile has fetched what its blocks need.
    let mut request = Request { presets: request.presets.clone(), ..Request::default() };
    request.presets.fetch = Fetch::Never;
    let (Program { steps, blocks, .. }, problems) = super::load(&global, &request);
    if blocks.iter().any(|block| snapshot.saved.active_profile.as_ref() == Some(block)) {
        diagnostics.extend(problems.into_iter().filter(|it| it.severity == crate::model::Severity::Error));
    }
    let lender = Some(Arc::new(global.project));
    let (outside, in_blocks): (Vec<_>, Vec<_>) = steps.into_iter().partition(|step| step.layer == Layer::Shared);
    let in_blocks = in_blocks.into_iter().filter_map(|step| {
        let Layer::Block { name, .. } = step.layer else { return None };
        Some(Step { layer: Layer::Block { name, local: true }, lender: lender.clone(), ..step })
    });
    // The project's own personal blocks have the last word.
    let at = program.steps.partition_point(|step| step.layer.rank() <= Layer::Local.rank());
    program.steps.splice(at..at, in_blocks);
    for block in blocks {
        if program.blocks.iter().all(|known| known.value != block.value) {
            program.blocks.push(block);
        }
    }
    Program { steps: with_dormant_servers(program.steps, &outside), ..program }
}

/// A server that the global profile defines and disables stands in none of the user's files. So a personal rule that
/// enables it by name brings its definition along.
fn with_dormant_servers(steps: Vec<Step>, global: &[Step]) -> Vec<Step> {
    let defines = |step: &Step, name: &str| matches!(&step.statement.what, What::Server(node) if *node.name == name);
    let is_dormant = |name: &str| {
        let says = |step: &Step| match &step.statement.what {
            What::Rule(rule) if rule.kind == Kind::Server => {
                rule.patterns.iter().any(|it| Pattern::for_names(it).matches(name)).then_some(rule.enable)
            }
            _ => defines(step, name).then_some(true),
        };
        global.iter().any(|step| defines(step, name)) && global.iter().rev().find_map(says) == Some(false)
    };
    let mut all = Vec::with_capacity(steps.len());
    for step in steps {
        if let What::Rule(rule) = &step.statement.what
            && rule.enable
            && rule.kind == Kind::Server
            && step.layer.scope() == Scope::Personal
        {
            let layer = &step.layer;
            for name in rule.patterns.iter().filter(|name| is_dormant(name)) {
                if !all.iter().any(|own: &Step| own.layer.counts_with(layer) && defines(own, name)) {
                    let nodes = global.iter().filter(|it| defines(it, name));
                    all.extend(nodes.map(|it| Step { layer: layer.clone(), ..it.clone() }));
                }
            }
        }
        all.push(step);
    }
    all
}
