//! From the profiles to what is on, and to the entries that bring that about.

use std::path::Path;
use std::sync::atomic::AtomicU64;

use foldhash::{HashMap, HashSet};

use super::untracked::Untracked;
use super::{Draft, Snapshot, approval, nesting};
use crate::clients::{self, Rendered, Setting, adapter, codex};
use crate::context::{self, Context, Rule, Sighting, World};
use crate::files::{Ignores, PROFILE, Project, map_side_by_side};
use crate::model::{
    Client, Diagnostic, Diagnostics, Found, Kind, Result, Scope, Server, Severity, Spanned, Write, nearest, secrets,
};
use crate::presets::{self, Layer, Program, Step};
use crate::profile::What;
use crate::sources::{Definition, Reader, Sources};

#[derive(Clone, Default)]
pub struct Request {
    /// How presets are fetched. The engine fills in the scope, the pins and the drafts.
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
    only_looks: bool,
    pub(super) drafts: Vec<Draft>,
    pub rewrites: Vec<Write>,
    planned_locks: nesting::PlannedLocks,
    pub(super) ignores: Ignores,
    pub(super) untracked: Untracked,
}

impl Snapshot {
    /// Fails with every problem that it can find. A project without a profile resolves as an empty one.
    pub fn resolve(&self, request: &Request) -> Result<Resolution<'_>, Diagnostics> {
        let (program, diagnostics) = self.load(request);
        self.resolve_loaded(program, diagnostics, request).without_errors()
    }

    /// For taking ctx's entries away, which needs the profile only to spare its sources. One warning stands for all
    /// of its errors.
    pub(super) fn resolve_to_leave(&self, request: &Request) -> Resolution<'_> {
        let (program, diagnostics) = self.load(request);
        let mut resolution = self.resolve_loaded(program, diagnostics, request);
        let warning = Diagnostic::warning("broken_profile", "the profile has errors, so some sources may be unknown")
            .with_help("if a copy below has become a source since the last apply, mend the profile first");
        resolution.diagnostics = resolution.diagnostics.has_errors().then_some(warning).into_iter().collect();
        resolution
    }

    fn load(&self, request: &Request) -> (Program, Diagnostics) {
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
            ignores: Ignores::of(&self.project),
        };
        resolution.fill(&program, request);
        let problems = std::mem::take(&mut resolution.diagnostics).into_iter();
        resolution.diagnostics = problems.filter(|it| !program.may_explain(it)).map(|it| program.trace(it)).collect();
        resolution.program = program;
        resolution.diagnostics.deduplicate();
        resolution
    }

    /// The names of the `profile` blocks.
    pub fn blocks(&self, request: &Request) -> Result<Vec<Spanned<String>>, Diagnostics> {
        let (program, mut diagnostics) = self.load(request);
        diagnostics.check()?;
        if program.sources.is_empty() { Err(no_profile(&self.project).into()) } else { Ok(program.blocks) }
    }

    /// Makes the `profile` block called `name` the active one.
    pub fn switch_to(&mut self, name: Option<&str>, request: &Request) -> Result<(), Diagnostics> {
        self.saved.active_profile = None;
        let Some(name) = name else { return Ok(()) };
        let blocks = self.blocks(request)?;
        let names: Vec<_> = blocks.iter().map(|block| block.as_str()).collect();
        let help = match nearest(name, names.clone()) {
            _ if names.is_empty() => format!("add `profile {name} {{ … }}` to {PROFILE}"),
            Some(close) => format!("did you mean `{close}`?"),
            None => format!("choose one of: {}", names.join(", ")),
        };
        if !names.contains(&name) {
            return Err(Diagnostic::error("unknown_profile", format!("there is no profile `{name}`"))
                .with_help(help)
                .into());
        }
        self.saved.active_profile = Some(name.to_owned());
        Ok(())
    }

    pub(super) fn preset_options(&self, request: &Request) -> presets::Options {
        // An untouched draft of a missing file must not count as that file.
        let changed = request.drafts.iter().filter(|draft| draft.is_changed());
        let drafts = changed.map(|draft| (self.project.root.join(draft.file), draft.text.clone()));
        let mut options = presets::Options { scope: self.scope, ..request.presets.clone() };
        options.drafts.extend(drafts);
        presets::Options { pins: self.lock.pins.clone(), personal_pins: self.saved.ledger.pins.clone(), ..options }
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

    /// Each source file by its real path, with its name.
    pub(super) fn source_paths(sources: &Sources) -> HashMap<&Path, &str> {
        let files = sources.definitions.iter().flatten().flat_map(|definition| definition.files());
        files.filter_map(|file| Some((file.real.as_deref()?, file.name.as_str()))).collect()
    }

    fn fill(&mut self, program: &Program, request: &Request) {
        let snapshot = self.snapshot;
        let steps: Vec<_> = program.steps.iter().filter(|step| snapshot.is_active(step)).collect();
        let committed = steps.iter().take_while(|step| step.layer == Layer::Shared && !snapshot.project.global).count();
        let blocks: Vec<_> =
            program.steps.iter().filter(|step| matches!(step.layer, Layer::Block { local: false, .. })).collect();
        let reader = Reader {
            project: &snapshot.project,
            ignores: &self.ignores,
            is_untracked: &|path| self.untracked.covers(path),
            is_owned: &|definition| snapshot.owns_copy(definition),
            rewrites: &request.rewrites,
            bytes_read: AtomicU64::new(0),
        };
        let sources = reader.read(&steps, &mut self.diagnostics);
        let world = World {
            project: &snapshot.project,
            scope: Scope::Shared,
            clients: &program.clients,
            steps: &steps[..committed],
            blocks: &blocks,
            sources: &sources,
            sightings: &[],
            key_of: |client, definition| adapter(client).key_of(definition),
            inherit,
        };
        if !snapshot.project.global {
            let sightings = self.committed_items(&world, request.whole_repository || program.budget.is_some());
            (self.shared, self.shared_entries) = self.run(&World { sightings: &sightings, ..world }, program, &[]);
            self.diagnostics.extend(self.untracked.tracked_by_git(&snapshot.project));
        }
        if snapshot.is_personal() {
            self.personal_world(World { scope: Scope::Personal, steps: &steps, ..world }, program, request);
        }
        self.sources = sources;
    }

    fn committed_items(&mut self, world: &World, everything: bool) -> Vec<Sighting> {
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
        let (project, ignores, untracked) = (world.project, &self.ignores, &self.untracked);
        let is_private = |path: &Path| {
            (ignores.ignores(path) || ignores.excludes(path) || untracked.covers(&project.display(path)))
                && path.is_file()
        };
        let mut problems = Diagnostics::default();
        let sources = Self::source_paths(world.sources);
        let sightings = self.snapshot.committed_items(world.clients, &kinds, &sources, &is_private, &mut problems);
        // The personal world meets the same problems.
        self.diagnostics.extend(problems.into_iter().filter(|_| !self.snapshot.is_personal()));
        sightings
    }

    fn personal_world(&mut self, world: World, program: &Program, request: &Request) {
        let snapshot = self.snapshot;
        let inherited =
            map_side_by_side(snapshot.lock.records.len(), world.clients, |&client| snapshot.inherited(client));
        let inherited = || inherited.iter();
        self.diagnostics.extend(inherited().flat_map(|it| it.problems.iter()).cloned());
        let mut sightings: Vec<_> = inherited().flat_map(|it| &it.sightings).cloned().collect();
        if world.clients.contains(&Client::Claude) {
            sightings.extend(snapshot.nested_memory(&Rule::all_in(world.project, world.steps), &sightings));
        }
        let trust = codex::trust_entry(world.project);
        let trusted = request.trust_codex || snapshot.saved.ledger.records.keys().any(|slot| *slot == trust.slot);
        let distrustful: Vec<_> =
            inherited().flat_map(|it| &it.distrustful).copied().filter(|_| !request.trust_codex).collect();
        let (context, mut rendered) = self.run(&World { sightings: &sightings, ..world }, program, &distrustful);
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
        let approved = if personal { approval::approved(&context, &self.snapshot.saved) } else { HashSet::default() };
        let inherited = world.clients.iter().filter(|_| personal).map(|&client| self.snapshot.inherited(client));
        let awaited: Vec<_> = inherited.flat_map(|it| &it.awaited).collect();
        let setting = Setting {
            project: world.project,
            scope: world.scope,
            context: &context,
            committed: &self.shared_entries,
            is_untracked: &|path| self.untracked.covers(path),
            approved: &approved,
            is_withheld: &|name| personal && self.snapshot.saved.is_withheld(name),
            distrustful,
            awaited: &awaited,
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
            item.wanted |= item.carried;
            if item.defined.is_some() && estimates && !item.is_behind_gateway() {
                let is_current = |found: &&Found| match item.kind {
                    Kind::Agent | Kind::Skill => found.description == item.description(),
                    kind => item.in_place || kind == Kind::Server,
                };
                let measured = item.found().filter(is_current).map(|found| found.tokens);
                item.tokens = measured.unwrap_or_else(|| adapter(item.client).estimate(item));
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
    fn owns_copy(&self, definition: &Definition) -> bool {
        let records = self.lock.records.iter().chain(&self.saved.ledger.records);
        let namesakes =
            records.filter(|(_, it)| it.subject.kind == Some(definition.kind) && it.subject.name == definition.name);
        namesakes
            .map(|(slot, _)| self.project.tree_of(&slot.target))
            .any(|(tree, path)| tree.resolve(&path).ok() == definition.file.real)
    }
}

pub(super) fn no_profile(project: &Project) -> Diagnostic {
    let above = if project.global { "" } else { " or above" };
    let message = format!("there is no {PROFILE} in {}{above}", project.machine.display(&project.root));
    Diagnostic::error("no_profile", message).with_help(format!("run `ctx init{}` to write one", project.flag()))
}

/// An inherited server, as the base of a personal one.
pub(super) fn inherit(found: &Found) -> Result<Server> {
    let table = found.table.clone().unwrap_or_default();
    let server = adapter(found.client).read_server(&found.name, &table)?;
    secrets::refuse_literals(&server).map_err(|it| it.with_help("replace it with a variable where it is defined"))?;
    Ok(server)
}
