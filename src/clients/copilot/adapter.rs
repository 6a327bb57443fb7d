//! Copilot, as the rest of ctx sees it.

use serde_json::Value;

use super::{copies, discover, servers, settings, surfaces};
use crate::clients::{Adapter, Dialect, Invocation, Launch, Render, Reverse, Search, Spec, Want, common};
use crate::model::restrictions::Restrictions;
use crate::model::{Diagnostics, Inventory, Kind, Result, Server};
use crate::sources::Definition;

pub struct Copilot;

impl Adapter for Copilot {
    fn spec(&self) -> &'static Spec {
        &surfaces::SPEC
    }

    fn dialect(&self) -> &'static Dialect {
        &super::hooks::DIALECT
    }

    fn discover(&self, search: &Search) -> Inventory {
        let mut inventory = discover::discover(search);
        common::copies::name_after_sources(search.project, &mut inventory.items, copies::MEMORY_ENDING);
        inventory
    }

    fn restrictions(&self, search: &Search) -> Restrictions {
        discover::discover(search).restrictions
    }

    fn key_of(&self, definition: &Definition) -> String {
        definition.alias().unwrap_or_else(|| definition.name.clone())
    }

    fn accepts(&self, definition: &Definition) -> bool {
        copies::takes_claudes(definition)
    }

    fn translate(&self, render: &mut Render, want: Want) {
        match want {
            Want::Server(defined, item) => servers::define(render, defined, item),
            Want::Source(item, definition) => copies::define(render, item, definition),
            Want::Switch(item, on) => settings::switch(render, item, on),
            Want::Settings(fragment) => settings::add_fragment(render, fragment),
            Want::Guardrails(all) => {
                super::permissions::add(render, all);
                super::hooks::add(render, all)
            }
            Want::Trust => settings::trust(render),
        }
    }

    fn finish(&self, render: &mut Render) {
        copies::memory(render);
    }

    fn launch_args(&self, launch: Launch) -> (Invocation, Diagnostics) {
        let servers = (!launch.overrides.is_empty())
            .then(|| ["--additional-mcp-config".to_owned(), Value::from(launch.overrides).to_string()]);
        (Invocation { args: servers.into_iter().flatten().collect(), ..Invocation::default() }, Diagnostics::default())
    }
}

impl Reverse for Copilot {
    fn read_server(&self, name: &str, table: &Value) -> Result<Server> {
        servers::read(name, table)
    }

    fn switch_at<'a>(&self, path: &[&'a str], value: &'a Value) -> Option<(bool, Kind, &'a str)> {
        match *path {
            [settings::SERVERS_OFF] => Some((false, Kind::Server, value.as_str()?)),
            [settings::SKILLS_OFF] => Some((false, Kind::Skill, value.as_str()?)),
            ["enabledPlugins", name] => Some((value.as_bool()?, Kind::Plugin, name)),
            _ => None,
        }
    }

    fn keys_with_words(&self) -> &'static [&'static str] {
        &[settings::SERVERS_OFF, settings::SKILLS_OFF, "enabledPlugins"]
    }

    fn personal_files(&self) -> &'static [&'static str] {
        std::slice::from_ref(&surfaces::LOCAL_SETTINGS.path)
    }
}
