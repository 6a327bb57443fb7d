//! The servers and toolboxes alone, which is all that the gateway needs. No source file is read, and nothing is rendered.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashSet;

use super::{Request, Snapshot, Supplies, approval};
use crate::clients::{Search, adapter};
use crate::context::{self, Context, World};
use crate::files::Project;
use crate::model::restrictions::Restrictions;
use crate::model::{Address, Client, Diagnostics, Kind, Place};
use crate::presets::{Program, Step};
use crate::profile::What;
use crate::sources::Sources;

pub struct Servers {
    pub program: Program,
    pub context: Context,
    /// The names of those that may start.
    pub approved: Vec<String>,
    pub supplies: Arc<Supplies>,
    pub own_switches: OwnSwitches,
}

/// The places in the clients' settings that ctx has filled. It turns off the namesake of an on-demand server there,
/// which is no denial of the user's.
#[derive(Clone, Default)]
pub struct OwnSwitches(Arc<HashSet<Place>>);

impl OwnSwitches {
    pub fn leave_out_of(&self, restrictions: Restrictions) -> Restrictions {
        let table_of = |place: &Place| {
            let (_, table) = place.address.path().split_last()?;
            Some(Place { file: place.file.clone(), address: Address::Key(table.to_vec()) })
        };
        restrictions.without(|place| self.0.contains(place) || table_of(place).is_some_and(|it| self.0.contains(&it)))
    }
}

/// What the settings of `client` forbid when it starts in `folder` or in the project's root, and the files that say so.
pub fn restrictions(project: &Project, folder: &Path, client: Client) -> (Restrictions, Vec<PathBuf>) {
    let files = Mutex::new(Vec::new());
    let note = |path: &Path| {
        files.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
        false
    };
    let read =
        |project: &Project| adapter(client).restrictions(&Search { skip: &note, ..Search::for_settings(project) });
    let mut all = read(project);
    if let Some(root) = dunce::canonicalize(folder).ok().filter(|folder| *folder != project.root) {
        let Restrictions { bans, tools } = read(&Project { root, ..project.clone() });
        all.bans.extend(bans);
        all.tools.extend(tools);
    }
    (all, files.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl Snapshot {
    pub fn resolve_servers(&self, request: &Request) -> Result<Servers, Diagnostics> {
        let (program, mut diagnostics) = self.load(request);
        diagnostics.check()?;
        let steps: Vec<_> = self.active_steps(&program).filter(|step| concerns_servers(step)).collect();
        // Looking at the clients' own files takes longer than all the rest.
        let may_inherit = steps.iter().any(|step| matches!(&step.statement.what, What::Server(node) if node.extend));
        let inherited = program.clients.iter().filter(|_| may_inherit).map(|&client| self.inherited(client));
        let sightings: Vec<_> = inherited.flat_map(|it| &it.sightings).cloned().collect();
        let sources = Sources::none(steps.len());
        let world = World { scope: self.scope, sightings: &sightings, ..self.world(&program, &steps, &sources) };
        let context = context::resolve(&world, &mut diagnostics);
        diagnostics.check()?;
        let approved = approval::approved(&context, self).into_iter().collect();
        Ok(Servers { approved, supplies: self.supplies().clone(), own_switches: self.own_switches(), program, context })
    }

    /// An entry that ctx has adopted stood there before, so it is the user's. So is what a fragment denies.
    pub(super) fn own_switches(&self) -> OwnSwitches {
        let own = [&self.lock, &self.personal.saved.ledger].into_iter().flat_map(|ledger| &ledger.records);
        let others = self.personal.others.iter().flat_map(|ledger| &ledger.records);
        let records = own.chain(others.filter(|(slot, _)| !slot.target.is_in_project()));
        let made =
            records.filter(|(slot, it)| !it.adopted && !it.subject.is_setting() && slot.address != Address::File);
        OwnSwitches(Arc::new(made.map(|(slot, _)| self.place(slot)).collect()))
    }
}

fn concerns_servers(step: &Step) -> bool {
    match &step.statement.what {
        What::Server(_) | What::Toolbox(_) => true,
        What::Rule(rule) => rule.kind == Kind::Server,
        What::Use(_) | What::Sources(_) | What::Settings(_) => false,
    }
}
