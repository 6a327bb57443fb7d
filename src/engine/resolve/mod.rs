//! From the profiles to a [`Resolution`], in stages: each takes the values of those before it, and returns its own.

mod authoring;
mod copies;
mod guardrails;
mod checkouts;
mod global;
mod inventory;
mod leftovers;
mod measured;
mod nesting;
mod sources;
mod supplies;
pub(super) mod survey;
mod untracked;
mod validation;
mod worlds;

use foldhash::HashSet;

use super::{Request, Resolution, Snapshot, misspelt_names};
use crate::model::{Code, Diagnostic, Diagnostics};
use crate::plan::Goal;
use crate::presets::{self, Program};
use worlds::{Basis, Outcome};

pub use authoring::{own_presets, validate_presets};
pub(super) use guardrails::is_brought_by;
pub(super) use inventory::personal_inventory;
pub use nesting::PlannedLocks;
pub(super) use sources::Reading;
pub use supplies::{Means, Provider, Supplies};
pub use validation::validate;

pub fn resolve<'a>(snapshot: &'a Snapshot, request: &Request) -> Result<Resolution<'a>, Diagnostics> {
    let (program, mut diagnostics) = load(snapshot, request);
    // Taking entries away needs the profile only to spare its sources, which an error in its text may hide.
    if request.goal == Goal::Destroy && diagnostics.has_errors() {
        let note = Diagnostic::note(Code::SourcesUnknown, "these errors may hide a source, so nothing is removed");
        diagnostics.push(note.with_help("mend them, or give up ownership with `ctx destroy --keep`"));
        return Err(diagnostics);
    }
    let block = snapshot.saved.active_profile.as_deref();
    let mut resolution = resolve_program(snapshot, request, program, block, diagnostics);
    if request.goal != Goal::Converge {
        return Ok(Resolution { diagnostics: Diagnostics::default(), ..resolution });
    }
    resolution.diagnostics.check()?;
    Ok(if request.only_looks { leftovers::admitted(guardrails::with_pending(resolution)) } else { resolution })
}

pub(super) fn load(snapshot: &Snapshot, request: &Request) -> (Program, Diagnostics) {
    let mut diagnostics = Diagnostics::default();
    let own = presets::load(&snapshot.project, &preset_options(snapshot, request), &mut diagnostics);
    (global::with_global(own, snapshot, request, &mut diagnostics), diagnostics)
}

pub(super) fn preset_options(snapshot: &Snapshot, request: &Request) -> presets::Options {
    let (pins, personal_pins) = (snapshot.lock.pins.clone(), snapshot.saved.ledger.pins.clone());
    let mut options = presets::Options { scope: snapshot.scope, pins, personal_pins, ..request.presets.clone() };
    // An untouched draft of a missing file must not count as that file.
    let changed = request.drafts.iter().filter(|draft| draft.is_changed());
    options.drafts.extend(changed.map(|draft| (snapshot.project.root.join(draft.file), draft.text.clone())));
    options
}

/// With the `profile` block called `block`. `diagnostics` are those from loading `program`.
fn resolve_program<'a>(
    snapshot: &'a Snapshot,
    request: &Request,
    program: Program,
    block: Option<&str>,
    mut diagnostics: Diagnostics,
) -> Resolution<'a> {
    let reading = Reading::new(snapshot, request, &program);
    let steps = reading.steps(block);
    let sources = reading.sources(&steps, &mut diagnostics);
    diagnostics.extend(crate::sources::unfilled_inputs(&program, &steps, &sources));
    let basis = Basis { reading: &reading, steps: &steps, sources: &sources };
    let shared = if snapshot.project.global { Outcome::default() } else { basis.shared_world(&mut diagnostics) };
    let personal = snapshot.is_personal().then(|| basis.personal_world(&shared.rendered, &mut diagnostics));
    if let Some(personal) = &personal {
        diagnostics.extend(misspelt_names(&personal.context, &program, snapshot));
        diagnostics.extend(measured::unknown_tools(&personal.context));
        reading.fetch_for_other_blocks(block);
    }
    let outcomes: Vec<_> = [&shared].into_iter().chain(&personal).collect();
    diagnostics.extend(copies::problems(&snapshot.project, &outcomes));
    diagnostics.extend(guardrails::unenforced(&program, personal.as_ref().unwrap_or(&shared)));
    // The personal world meets the problems of the shared one too. What is wrong with an output has been said already,
    // at the line that asks for it.
    let said: HashSet<_> = diagnostics.iter().map(|it| it.message.clone()).collect();
    let found_problems = personal.as_ref().unwrap_or(&shared).found_problems.iter();
    diagnostics.extend(found_problems.filter(|it| !said.contains(&it.message)).cloned());
    let unexplained = diagnostics.into_iter().filter(|it| !program.may_explain(it));
    let mut diagnostics: Diagnostics = unexplained.map(|it| program.trace(it)).collect();
    diagnostics.deduplicate();
    let (personal, personal_entries) = personal.map(|it| (it.context, it.rendered)).unzip();
    Resolution {
        snapshot,
        request: request.clone(),
        git: reading.git,
        shared: shared.context,
        personal,
        shared_entries: shared.rendered,
        personal_entries: personal_entries.unwrap_or_default(),
        diagnostics,
        sources,
        program,
    }
}
