//! What only a resolved world can say of the sources: which of them are copied, and where to.

use super::{Request, Resolution};
use crate::model::{Diagnostic, Diagnostics};
use crate::presets::{Fetch, Program};
use crate::sources::dead_links;

impl Resolution<'_> {
    pub(super) fn problems_of_copies(&self) -> Vec<Diagnostic> {
        let items = self.shared.items.iter().chain(self.personal.iter().flat_map(|it| &it.items));
        let (in_place, copied): (Vec<_>, Vec<_>) =
            items.filter(|it| it.is_enabled_by_profile()).partition(|it| it.in_place);
        let entries = self.shared_entries.entries.values().chain(self.personal_entries.entries.values());
        let mut problems = dead_links(&self.snapshot.project, copied.iter().filter_map(|it| it.definition()), entries);
        problems.extend(in_place.iter().filter_map(|item| {
            let definition = item.definition()?;
            let message =
                format!("{} reads {} where it lies, under its own name", item.client.title(), definition.file.name);
            let problem =
                Diagnostic::error("cannot_rename", message).at(definition.renamed_at.as_ref()?, "has no effect there");
            Some(problem.with_help("rename the source itself, or move it to a folder that no client reads"))
        }));
        problems
    }

    /// Fetches what the other `profile` blocks take from repositories, so that a switch needs no network.
    pub(super) fn fetch_for_other_blocks(&self, program: &Program, request: &Request) {
        let snapshot = self.snapshot;
        let others: Vec<_> = program.steps.iter().filter(|step| !snapshot.is_active(step)).collect();
        let blocks = others.chunk_by(|a, b| a.layer == b.layer).filter(|_| request.presets.fetch == Fetch::Allowed);
        for block in blocks.filter(|block| block.iter().any(|step| step.base.checkout().is_some())) {
            snapshot.read_sources(block, &self.git, &self.untracked, request, &mut Diagnostics::default());
        }
    }
}
