//! Codex, as the rest of ctx sees it.

use serde_json::Value;

use super::{Home, config, copies, discover, flaws, fragments, instructions, integrations, launch, servers, tokens};
use crate::clients::{Adapter, Costs, Invocation, Launch, Render, Search, TableShape};
use crate::context::{DefinedServer, Item, Sighting};
use crate::files::Project;
use crate::model::restrictions::{Effect, Restrictions, Tools};
use crate::model::{Absence, Client, Diagnostics, Inventory, Kind, Origin, Result, Server, Target};
use crate::sources::{Body, Definition, Fragment};

pub struct Codex;

impl Adapter for Codex {
    fn discover(&self, search: &Search) -> Inventory {
        let mut inventory = discover::discover(search);
        instructions::split_into_sections(search.project, &mut inventory);
        inventory
    }

    fn restrictions(&self, search: &Search) -> Restrictions {
        discover::restrictions(search)
    }

    fn rules_in_extra(&self, server: &Server) -> Vec<(Effect, Tools)> {
        let rules = discover::rules_in(&server.name, &server.extra.clone().into());
        rules.into_iter().map(|(_, effect, tools)| (effect, tools)).collect()
    }

    fn successor(&self, project: &Project, target: &Target) -> Option<Target> {
        let is_hooks = matches!(target, Target::Project(path) if path == integrations::PROJECT_HOOKS);
        (is_hooks && project.checkout() == project.main_checkout()).then(|| integrations::hooks_file(project))
    }

    fn owns(&self, project: &Project, target: &Target) -> bool {
        match target {
            Target::Project(path) => {
                [config::PROJECT_FILE, integrations::PROJECT_HOOKS].contains(&path.as_str())
                    || [".codex/agents/", ".codex/memory/", copies::SKILLS]
                        .iter()
                        .any(|folder| path.starts_with(folder))
            }
            Target::User(path) => {
                path.starts_with(Home::of(&project.machine).dir)
                    || path.starts_with(project.machine.home.join(copies::SKILLS))
            }
            Target::Repository(path) => path.ends_with(integrations::PROJECT_HOOKS),
            Target::Git(_) => false,
        }
    }

    fn servers_file(&self) -> &'static str {
        config::PROJECT_FILE
    }

    fn table_shape(&self) -> &'static TableShape {
        &servers::SHAPE
    }

    fn read_server(&self, name: &str, table: &Value) -> Result<Server> {
        servers::read(name, table)
    }

    fn key_of(&self, definition: &Definition) -> String {
        let in_front_matter = match &definition.body {
            Body::Agent(agent) => agent.markdown.fields.get("codex").and_then(|it| it["name"].as_str()).map(Into::into),
            _ => definition.alias().map(|name| flaws::on_one_line(&name)),
        };
        in_front_matter.unwrap_or_else(|| definition.name.clone())
    }

    fn costs(&self) -> &'static Costs {
        &tokens::COSTS
    }

    fn define_server(&self, render: &mut Render, defined: &DefinedServer, item: Option<&Item>) {
        servers::define(render, defined, item);
    }

    fn define_source(&self, render: &mut Render, item: &Item, definition: &Definition) {
        copies::define(render, item, definition);
    }

    fn switch(&self, render: &mut Render, item: &Item, on: bool) {
        config::switch(render, item, on);
    }

    fn add_settings(&self, render: &mut Render, fragment: &Fragment) {
        fragments::add(render, fragment);
    }

    fn finish(&self, render: &mut Render) {
        instructions::define(render);
        instructions::report_cuts(render);
        integrations::add(render);
        let is_unread = |item: &&Item| item.found().is_some_and(|found| found.absence == Some(Absence::Untrusted));
        for item in render.items().filter(|item| item.in_place && item.is_enabled_by_profile()).filter(is_unread) {
            config::require_trust(render, item);
        }
    }

    /// Codex offers its built-in agents only beside a custom one.
    fn foresee(&self, items: &mut [Item]) {
        let agents = items.iter_mut().filter(|item| item.client == Client::Codex && item.kind == Kind::Agent);
        let (builtin, mut custom): (Vec<_>, Vec<_>) = agents.partition(|item| item.origin == Origin::Builtin);
        custom.retain(|item| item.tokens_after() > 0);
        for agent in builtin.into_iter().filter(|agent| !agent.is_disabled_by_profile()) {
            let is_offered = !custom.is_empty() && custom.iter().all(|it| it.name != agent.name);
            agent.wanted = is_offered && agent.sighting.iter().all(Sighting::is_unopposed);
        }
    }

    fn launch_args(&self, launch: Launch) -> (Invocation, Diagnostics) {
        launch::args(launch)
    }
}
