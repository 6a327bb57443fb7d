//! From the profiles to what is on, and to the entries that bring that about.

use std::collections::BTreeMap;

use super::untracked::Untracked;
use super::{Draft, Snapshot, nesting};
use crate::clients::Rendered;
use crate::context::Context;
use crate::files::{Git, PROFILE, Project};
use crate::model::{Diagnostic, Diagnostics, Result, Write};
use crate::presets::{self, Program};
use crate::sources::Sources;

#[derive(Clone, Default)]
pub struct Request {
    /// How presets are fetched. The engine fills in the scope, the drafts, and the pins that it lacks.
    pub presets: presets::Options,
    /// Profile edits that are not written yet. A plan writes them along with its outputs.
    pub drafts: Vec<Draft>,
    /// The same for source files.
    pub rewrites: Vec<Write>,
    /// Look at every item of the repository, not only at the kinds that the profile speaks of.
    pub whole_repository: bool,
    /// Mark the project as trusted in the user's Codex config.
    pub trust_codex: bool,
    /// The entries will not be written, so what a client cannot take is only a warning.
    pub only_looks: bool,
    /// They stand in for the locks of outer projects.
    pub planned_locks: nesting::PlannedLocks,
}

impl Request {
    /// For a client, an editor or a shell that is waiting for the answer.
    pub fn without_fetching() -> Self {
        Self { presets: presets::Options { fetch: presets::Fetch::Never, ..Default::default() }, ..Self::default() }
    }
}

pub struct Resolution<'a> {
    pub snapshot: &'a Snapshot,
    pub program: Program,
    pub shared: Context,
    /// Nothing while only the shared world is asked for.
    pub personal: Option<Context>,
    pub shared_entries: Rendered,
    pub personal_entries: Rendered,
    /// Warnings and notes.
    pub diagnostics: Diagnostics,
    pub(super) sources: Sources,
    pub(super) only_looks: bool,
    pub(super) drafts: Vec<Draft>,
    pub rewrites: Vec<Write>,
    pub(super) planned_locks: nesting::PlannedLocks,
    pub(super) git: Git,
    pub(super) untracked: Untracked,
}

impl Snapshot {
    /// Fails with every problem that it can find. A project without a profile resolves as an empty one.
    pub fn resolve(&self, request: &Request) -> Result<Resolution<'_>, Diagnostics> {
        let (program, diagnostics) = self.load(request);
        let mut resolution = self.resolve_loaded(program, diagnostics, request).without_errors()?;
        if request.only_looks {
            resolution.own_up_to_leftovers();
        }
        Ok(resolution)
    }

    /// For taking ctx's entries away, which needs the profile only to spare its sources. So only an error in its text
    /// counts, which may hide one, and only if anything is to be deleted.
    pub(super) fn resolve_to_leave(&self, request: &Request, deletes: bool) -> Result<Resolution<'_>, Diagnostics> {
        let (program, mut diagnostics) = self.load(request);
        if deletes && diagnostics.has_errors() {
            let note = Diagnostic::note("sources_unknown", "these errors may hide a source, so nothing is removed");
            diagnostics.push(note.with_help("mend them, or give up ownership with `ctx destroy --keep`"));
            return Err(diagnostics);
        }
        Ok(Resolution { diagnostics: Diagnostics::default(), ..self.resolve_loaded(program, diagnostics, request) })
    }

    pub(super) fn load(&self, request: &Request) -> (Program, Diagnostics) {
        let mut diagnostics = Diagnostics::default();
        (presets::load(&self.project, &self.preset_options(request), &mut diagnostics), diagnostics)
    }

    /// `diagnostics` are those from loading `program`.
    pub(super) fn resolve_loaded(
        &self,
        program: Program,
        diagnostics: Diagnostics,
        request: &Request,
    ) -> Resolution<'_> {
        let mut resolution = Resolution {
            snapshot: self,
            untracked: Untracked::new(&program.untracked),
            program: Program::default(),
            shared: Context::default(),
            personal: None,
            shared_entries: Rendered::default(),
            personal_entries: Rendered::default(),
            diagnostics,
            sources: Sources::default(),
            only_looks: request.only_looks,
            drafts: request.drafts.clone(),
            rewrites: request.rewrites.clone(),
            planned_locks: request.planned_locks.clone(),
            git: Git::of(&self.project),
        };
        resolution.fill(&program, request);
        let problems = std::mem::take(&mut resolution.diagnostics).into_iter();
        resolution.diagnostics = problems.filter(|it| !program.may_explain(it)).map(|it| program.trace(it)).collect();
        resolution.program = program;
        resolution.diagnostics.deduplicate();
        resolution
    }

    pub(super) fn preset_options(&self, request: &Request) -> presets::Options {
        // An untouched draft of a missing file must not count as that file.
        let changed = request.drafts.iter().filter(|draft| draft.is_changed());
        let drafts = changed.map(|draft| (self.project.root.join(draft.file), draft.text.clone()));
        let mut options = presets::Options { scope: self.scope, ..request.presets.clone() };
        options.drafts.extend(drafts);
        let with_lent = |own: &BTreeMap<_, _>| own.clone().into_iter().chain(request.presets.pins.clone()).collect();
        presets::Options {
            pins: with_lent(&self.lock.pins),
            personal_pins: with_lent(&self.saved.ledger.pins),
            ..options
        }
    }
}

impl Resolution<'_> {
    /// The widest world that was asked for.
    pub fn context(&self) -> &Context {
        self.personal.as_ref().unwrap_or(&self.shared)
    }

    pub(super) fn without_errors(mut self) -> Result<Self, Diagnostics> {
        self.diagnostics.check().map(|()| self)
    }

    /// For the commands that make no sense without a profile.
    pub fn require_profile(self) -> Result<Self> {
        if self.program.sources.is_empty() { Err(no_profile(&self.snapshot.project)) } else { Ok(self) }
    }
}

pub(super) fn no_profile(project: &Project) -> Diagnostic {
    let above = if project.global { "" } else { " or above" };
    let message = format!("there is no {PROFILE} in {}{above}", project.machine.display(&project.root));
    Diagnostic::error("no_profile", message).with_help(format!("run `ctx init{}` to write one", project.flag()))
}
