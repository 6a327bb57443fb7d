//! Codex, as the rest of ctx sees it.

use serde_json::{Map, Value};

use super::{Home, config, copies, instructions, integrations, servers, tokens};
use crate::clients::{Adapter, Costs, Render, Search, TableShape};
use crate::context::{DefinedServer, Item, Sighting};
use crate::document::inline_toml;
use crate::files::Project;
use crate::model::{Client, Inventory, Kind, Origin, Result, Server, Target};
use crate::sources::{Body, Definition, Fragment};

pub struct Codex;

impl Adapter for Codex {
    fn discover(&self, search: &Search) -> Inventory {
        let mut inventory = super::discover(search);
        instructions::split_into_sections(search.project, &mut inventory);
        inventory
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
            Target::Repository(_) | Target::Git(_) => false,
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
            Body::Skill(skill) => skill.fields.get("name").and_then(Value::as_str),
            _ => None,
        };
        in_front_matter.unwrap_or(&definition.name).to_owned()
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
        config::add_fragment(render, fragment);
    }

    fn finish(&self, render: &mut Render) {
        instructions::define(render);
        integrations::add(render);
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

    /// One flag for each top-level key, because Codex splits a key at its dots and a second flag replaces the first.
    fn launch_args(&self, overrides: &Map<String, Value>) -> Vec<String> {
        overrides.iter().flat_map(|(key, value)| ["-c".to_owned(), format!("{key}={}", inline_toml(value))]).collect()
    }
}
