//! The open buffers, and one analysis for each project that they belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lsp_types::{TextDocumentItem, Uri};

use super::analysis::{Analysis, Known};
use super::buffer::Buffer;
use crate::files::Machine;
use crate::model::{Code, Diagnostic, Diagnostics, Severity, limits};
use crate::profile::{self, Inputs, Role};

pub struct Workspace {
    machine: Machine,
    pub buffers: BTreeMap<Uri, Buffer>,
    /// By the project's root.
    analyses: BTreeMap<PathBuf, Analysis>,
    /// For a buffer outside any project.
    nothing: Known,
}

impl Workspace {
    pub fn new(machine: Machine) -> Self {
        Self { machine, buffers: BTreeMap::new(), analyses: BTreeMap::new(), nothing: Known::default() }
    }

    pub fn open(&mut self, document: TextDocumentItem) {
        let buffer = Buffer::open(document, &self.machine);
        self.buffers.insert(buffer.uri.clone(), buffer);
    }

    pub fn reload(&mut self) {
        self.analyses.values_mut().for_each(Analysis::reload);
    }

    /// Any buffer can be a preset of any project, so all are resolved again.
    pub fn analyse(&mut self) {
        let buffers = || self.buffers.values().filter(|buffer| !buffer.is_too_large());
        let drafts: BTreeMap<_, _> =
            buffers().filter_map(|it| Some((it.source.path.clone()?, it.source.text.clone()))).collect();
        let mut roots = BTreeSet::new();
        for project in buffers().filter_map(|buffer| buffer.project.as_ref()).filter(|it| roots.insert(&it.root)) {
            let analysis = self.analyses.entry(project.root.clone()).or_insert_with(|| Analysis::new(project.clone()));
            analysis.update(drafts.clone());
        }
        self.analyses.retain(|root, _| roots.contains(root));
    }

    pub fn known(&self, buffer: &Buffer) -> &Known {
        self.analysis(buffer).map_or(&self.nothing, |analysis| &analysis.known)
    }

    /// Those that point into `buffer`. A profile also gets the errors that stop it from another file.
    pub fn problems(&self, buffer: &Buffer) -> Diagnostics {
        if buffer.is_too_large() {
            let message = format!("this file is larger than the limit of {} MiB", limits::PROFILE_BYTES >> 20);
            return Diagnostic::error(Code::TooLarge, message).with_help("split it into presets").into();
        }
        let concerns_it = |problem: &&Diagnostic| {
            problem.labels.iter().any(|label| buffer.holds(&label.span))
                || (buffer.is_profile && problem.severity == Severity::Error)
        };
        let of_project = self.analysis(buffer).into_iter().flat_map(|analysis| analysis.problems.iter());
        let mut problems: Diagnostics = of_project.filter(concerns_it).cloned().collect();
        // A preset that nothing uses yet is read on its own.
        if problems.is_empty() && !buffer.is_profile && !buffer.is_foreign() {
            profile::parse(&buffer.source, Role::Preset, &Inputs::default(), &mut problems);
        }
        problems
    }

    fn analysis(&self, buffer: &Buffer) -> Option<&Analysis> {
        self.analyses.get(&buffer.project.as_ref()?.root)
    }
}
