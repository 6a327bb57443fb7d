//! Resolves and renders the shared world, and then the personal one.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::observe::observe;
use super::untracked::Untracked;
use super::{Request, Resolution, Snapshot, approval, nesting};
use crate::clients::{self, Rendered, Setting, adapter, codex};
use crate::context::{self, Context, Item, Rule, Sighting, World};
use crate::files::{Git, map_side_by_side, real_path};
use crate::model::{
    Address, Client, Diagnostics, Found, Kind, Result, Route, Scope, Server, Severity, Slot, Subject, Target, Verb,
    secrets,
};
use crate::presets::{Layer, Program, Step};
use crate::profile::What;
use crate::sources::{Reader, Sources};
use crate::state::Record;

impl Resolution<'_> {
    pub(super) fn fill(&mut self, program: &Program, request: &Request) {
        let snapshot = self.snapshot;
        let steps: Vec<_> = snapshot.active_steps(program).collect();
        let committed = steps.iter().take_while(|step| step.layer == Layer::Shared && !snapshot.project.global).count();
        let blocks: Vec<_> =
            program.steps.iter().filter(|step| matches!(step.layer, Layer::Block { local: false, .. })).collect();
        let sources = snapshot.read_sources(&steps, &self.git, &self.untracked, request, &mut self.diagnostics);
        self.diagnostics.extend(crate::sources::unfilled_inputs(program, &steps, &sources));
        let world = World { blocks: &blocks, ..snapshot.world(program, &steps[..committed], &sources) };
        let mut found_problems = Diagnostics::default();
        if !snapshot.project.global {
            let everything = request.whole_repository || program.budget.is_some();
            let sightings = self.committed_items(&world, everything, &mut found_problems);
            (self.shared, self.shared_entries) = self.run(&World { sightings: &sightings, ..world }, program, &[]);
            self.diagnostics.extend(self.untracked.tracked_by_git(&snapshot.project, &self.git));
        }
        if snapshot.is_personal() {
            self.personal_world(World { scope: Scope::Personal, steps: &steps, ..world }, program, request);
            self.fetch_for_other_blocks(program, request);
            // The personal world meets the problems of the shared one too.
            found_problems = world.clients.iter().flat_map(|&it| snapshot.inherited(it).problems.clone()).collect();
        }
        self.diagnostics.extend(self.problems_of_copies());
        // What is wrong with an output has been said already, at the line that asks for it.
        let said: HashSet<_> = self.diagnostics.iter().map(|it| it.message.clone()).collect();
        self.diagnostics.extend(found_problems.into_iter().filter(|it| !said.contains(&it.message)));
        self.sources = sources;
    }

    fn committed_items(&self, world: &World, everything: bool, problems: &mut Diagnostics) -> Vec<Sighting> {
        let switched_kind = |step: &&Step| match &step.statement.what {
            What::Rule(rule) => Some(rule.kind),
            What::Server(node) => {
                let mut blocks = node.overrides.iter().map(|(_, fields)| fields).chain([&node.fields]);
                blocks.any(|fields| fields.on_demand == Some(true)).then_some(Kind::Server)
            }
            _ => None,
        };
        let defined = world.sources.definitions[..world.steps.len()].iter().flatten().map(|definition| definition.kind);
        let named: HashSet<_> = world.steps.iter().filter_map(switched_kind).chain(defined).collect();
        let kinds: Vec<_> = Kind::ALL.iter().copied().filter(|kind| everything || named.contains(kind)).collect();
        let (project, git, untracked) = (world.project, &self.git, &self.untracked);
        let own = self.snapshot.unignored.records.keys().filter(|slot| slot.address == Address::File);
        let own: HashSet<_> = own.map(|slot| project.locate(&slot.target)).collect();
        let is_private = |path: &Path| {
            (git.ignores(path) || untracked.covers(&project.display(path)) || own.contains(path)) && path.is_file()
        };
        self.snapshot.committed_items(world.clients, &kinds, &world.sources.paths(), &is_private, problems)
    }

    fn personal_world(&mut self, world: World, program: &Program, request: &Request) {
        let snapshot = self.snapshot;
        let inherited =
            map_side_by_side(snapshot.lock.records.len(), world.clients, |&client| snapshot.inherited(client));
        let inherited = || inherited.iter();
        let mut sightings: Vec<_> = inherited().flat_map(|it| &it.sightings).cloned().collect();
        if world.clients.contains(&Client::Claude) {
            sightings.extend(snapshot.nested_memory(&Rule::all_in(world.project, world.steps), &sightings));
        }
        let trust = codex::trust_entry(world.project);
        let trusted = request.trust_codex || snapshot.saved.ledger.records.keys().any(|slot| *slot == trust.slot);
        let distrustful: Vec<_> =
            inherited().flat_map(|it| &it.distrustful).copied().filter(|_| !request.trust_codex).collect();
        let (mut context, mut rendered) = self.run(&World { sightings: &sightings, ..world }, program, &distrustful);
        self.diagnostics.extend(snapshot.supplies().judge(world.project, &mut context));
        rendered.entries.extend(trusted.then(|| (trust.slot.clone(), trust)));
        let ignored = self.ignore_entries(&rendered, program);
        rendered.entries.extend(ignored.into_iter().map(|entry| (entry.slot.clone(), entry)));
        (self.personal, self.personal_entries) = (Some(context), rendered);
        self.diagnostics.extend(self.misspelt_names(program));
    }

    /// Resolves one world and renders it.
    fn run(&mut self, world: &World, program: &Program, distrustful: &[Client]) -> (Context, Rendered) {
        let mut context = context::resolve(world, &mut self.diagnostics);
        let personal = world.scope == Scope::Personal;
        let extended = self.snapshot.extended_tables(&context, world.scope);
        let approved = if personal { approval::approved(&context, self.snapshot) } else { HashSet::default() };
        let inherited =
            world.clients.iter().filter(|_| personal).map(|&client| (client, self.snapshot.inherited(client)));
        let awaited: Vec<_> = inherited.clone().flat_map(|(_, it)| &it.awaited).collect();
        let restrictions: Vec<_> = inherited.map(|(client, it)| (client, &it.restrictions)).collect();
        let setting = Setting {
            project: world.project,
            scope: world.scope,
            context: &context,
            committed: &self.shared_entries,
            is_untracked: &|path| self.untracked.covers(path),
            approved: &approved,
            extended: &extended,
            is_withheld: &|name| personal && self.snapshot.saved.is_withheld(name),
            distrustful,
            awaited: &awaited,
            restrictions: &restrictions,
            integrations: if personal { &program.integrations } else { &[] },
        };
        let mut rendered = clients::render(setting, world.clients);
        let worst = if self.only_looks { Severity::Warning } else { Severity::Error };
        for problem in std::mem::take(&mut rendered.diagnostics) {
            let severity = problem.severity.max(worst);
            self.diagnostics.push(problem.with_severity(severity));
        }
        let estimates = personal || program.budget.is_some();
        for item in &mut context.items {
            item.shortfall = rendered.shortfalls.remove(&item.id);
            item.carried = rendered.carried.contains(&item.id);
            item.wanted = (item.wanted || item.carried) && !rendered.ruled_out.contains(&item.id);
            if item.defined.is_some() && estimates && !item.is_behind_gateway() {
                item.tokens = tokens(item);
            }
        }
        world.clients.iter().for_each(|&client| adapter(client).foresee(&mut context.items));
        nesting::leave_to_outer_projects(
            world.project,
            &self.planned_locks,
            &mut context,
            &mut rendered,
            &self.shared_entries,
        );
        (context, rendered)
    }
}

impl Snapshot {
    /// A shared world of `steps`, in which the clients find nothing yet.
    pub(super) fn world<'a>(&'a self, program: &'a Program, steps: &'a [&Step], sources: &'a Sources) -> World<'a> {
        let key_of = |client, definition: &_| adapter(client).key_of(definition);
        let (project, clients) = (&self.project, &program.clients);
        World { project, scope: Scope::Shared, clients, steps, blocks: &[], sources, sightings: &[], key_of, inherit }
    }

    pub(super) fn read_sources(
        &self,
        steps: &[&Step],
        git: &Git,
        untracked: &Untracked,
        request: &Request,
        diagnostics: &mut Diagnostics,
    ) -> Sources {
        let is_personal_copy = |path: &str| {
            let slot = Slot { target: Target::Project(path.to_owned()), address: Address::File };
            // The shared world does not read the ledger that could tell.
            self.saved.ledger.records.contains_key(&slot)
                || (!self.is_personal() && clients::owner_of(&self.project, &slot.target).is_some())
        };
        let reader = Reader {
            project: &self.project,
            git,
            is_untracked: &|path| untracked.covers(path),
            is_personal_copy: &is_personal_copy,
            copies: &self.copies(),
            rewrites: &request.rewrites,
        };
        reader.read(steps, diagnostics)
    }

    /// The whole files that ctx owns, by their real paths.
    fn copies(&self) -> HashMap<PathBuf, &Record> {
        let records = self.lock.records.iter().chain(&self.saved.ledger.records).chain(&self.unignored.records);
        let real = |target: &Target, route: &Route| match route {
            Route::Linked(_) => {
                real_path(&self.project.locate(target)).ok().filter(|it| self.project.route(target, it) == *route)
            }
            Route::Direct | Route::Unknown => Some(self.project.locate(target)),
        };
        let copies = records.filter(|(slot, record)| slot.address == Address::File && !record.borrowed);
        copies.filter_map(|(slot, record)| Some((real(&slot.target, &record.route)?, record))).collect()
    }

    /// The disabled servers whose tables hold keys that somebody else has added, which must not go with them.
    fn extended_tables(&self, context: &Context, scope: Scope) -> HashSet<(Client, String)> {
        let off = context.items.iter().filter(|item| item.server().is_some() && item.is_disabled_by_profile());
        let off: HashSet<_> = off.map(|item| Subject::item(Verb::Define, Kind::Server, &item.name)).collect();
        let ledger = if scope == Scope::Shared { &self.lock } else { &self.saved.ledger };
        let mut files = HashMap::default();
        let records = ledger.records.iter().filter(|(_, record)| !record.borrowed && off.contains(&record.subject));
        let extended = records.filter_map(|(slot, record)| {
            let file = files
                .entry(&slot.target)
                .or_insert_with(|| observe(&self.project, &slot.target, true).ok())
                .as_ref()?;
            let table = file.document.as_ref()?.at(&slot.address)?.as_object()?;
            let foreign_keys = clients::table_shape(slot)?.foreign_keys(table, &record.extra_keys);
            (!foreign_keys.is_empty()).then_some((file.client?, record.subject.name.clone()))
        });
        extended.collect()
    }
}

/// What the client's own entry costs where that is up to date, or else an estimate.
fn tokens(item: &Item) -> u32 {
    let is_current = |found: &&Found| match item.kind {
        Kind::Agent | Kind::Skill => found.description == item.description(),
        kind => item.in_place || kind == Kind::Server,
    };
    item.found().filter(is_current).map_or_else(|| adapter(item.client).costs().of(item), |found| found.tokens)
}

/// An inherited server, as the base of a personal one.
fn inherit(found: &Found) -> Result<Server> {
    let table = found.table.clone().unwrap_or_default();
    let server = adapter(found.client).read_server(&found.name, &table)?;
    secrets::refuse_literals(&server).map_err(|it| it.with_help("replace it with a variable where it is defined"))?;
    Ok(server)
}
