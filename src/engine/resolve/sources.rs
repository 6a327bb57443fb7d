//! The steps of a program that count, and the files that they name.

use std::path::PathBuf;

use foldhash::HashMap;

use super::untracked::Untracked;
use crate::clients;
use crate::engine::{Request, Snapshot};
use crate::files::{Git, real_path};
use crate::model::{Address, Diagnostics, Route, Slot, Target};
use crate::presets::{Fetch, Program, Step};
use crate::sources::{Reader, Sources};
use crate::state::Record;

/// A program, and the repository in which it is read.
pub struct Reading<'a> {
    pub snapshot: &'a Snapshot,
    pub request: &'a Request,
    pub program: &'a Program,
    pub git: Git,
    pub untracked: Untracked,
}

impl<'a> Reading<'a> {
    pub fn new(snapshot: &'a Snapshot, request: &'a Request, program: &'a Program) -> Self {
        let (git, untracked) = (Git::of(&snapshot.project), Untracked::new(&program.untracked));
        Self { snapshot, request, program, git, untracked }
    }

    /// Those that count while the `profile` block called `block` is chosen.
    pub fn steps(&self, block: Option<&str>) -> Vec<&'a Step> {
        self.program.steps.iter().filter(|step| step.counts_in(block) && step.concerns(self.snapshot.kinds)).collect()
    }

    pub fn sources(&self, steps: &[&Step], diagnostics: &mut Diagnostics) -> Sources {
        let (snapshot, project, untracked) = (self.snapshot, &self.snapshot.project, &self.untracked);
        let is_personal_copy = |path: &str| {
            let slot = Slot { target: Target::Project(path.to_owned()), address: Address::File };
            // The shared world does not read the ledger that could tell.
            snapshot.saved.ledger.records.contains_key(&slot)
                || (!snapshot.is_personal() && clients::surface_of(project, &slot.target).is_some())
        };
        let reader = Reader {
            project,
            git: &self.git,
            conventions: &clients::conventions(),
            is_untracked: &|path| untracked.covers(path),
            is_personal_copy: &is_personal_copy,
            copies: &copies(snapshot),
            rewrites: &self.request.rewrites,
        };
        reader.read(steps, diagnostics)
    }

    /// Fetches what the other `profile` blocks take from repositories, so that a switch needs no network.
    pub fn fetch_for_other_blocks(&self, block: Option<&str>) {
        let others: Vec<_> = self.program.steps.iter().filter(|step| !step.counts_in(block)).collect();
        let blocks =
            others.chunk_by(|a, b| a.layer == b.layer).filter(|_| self.request.presets.fetch == Fetch::Allowed);
        for steps in blocks.filter(|steps| steps.iter().any(|step| step.base.checkout().is_some())) {
            self.sources(steps, &mut Diagnostics::default());
        }
    }
}

/// The whole files that ctx owns, by their real paths.
fn copies(snapshot: &Snapshot) -> HashMap<PathBuf, &Record> {
    let project = &snapshot.project;
    let real = |target: &Target, route: &Route| match route {
        Route::Linked(_) => real_path(&project.locate(target)).ok().filter(|it| project.route(target, it) == *route),
        Route::Direct | Route::Unknown => Some(project.locate(target)),
    };
    let copies = snapshot
        .records()
        .chain(&snapshot.unignored.records)
        .filter(|(slot, record)| slot.address == Address::File && !record.borrowed);
    copies.filter_map(|(slot, record)| Some((real(&slot.target, &record.route)?, record))).collect()
}
