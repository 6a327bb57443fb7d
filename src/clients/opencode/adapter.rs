//! OpenCode, as the rest of ctx sees it.

use serde_json::Value;

use super::{config, copies, discover, servers, surfaces};
use crate::clients::{Adapter, ByHand, Dialect, Render, Reverse, Search, Spec, Want, common};
use crate::files::Project;
use crate::model::restrictions::Restrictions;
use crate::model::{Inventory, Kind, Result, Server};
use crate::sources::Definition;

pub struct OpenCode;

impl Adapter for OpenCode {
    fn spec(&self) -> &'static Spec {
        &surfaces::SPEC
    }

    fn dialect(&self) -> &'static Dialect {
        &super::hooks::DIALECT
    }

    fn discover(&self, search: &Search) -> Inventory {
        let mut inventory = discover::discover(search);
        common::copies::name_after_sources(search.project, &mut inventory.items, ".md");
        inventory
    }

    fn restrictions(&self, search: &Search) -> Restrictions {
        discover::discover(search).restrictions
    }

    fn key_of(&self, definition: &Definition) -> String {
        definition.alias().unwrap_or_else(|| definition.name.clone())
    }

    fn translate(&self, render: &mut Render, want: Want) {
        match want {
            Want::Server(defined, item) => servers::define(render, defined, item),
            Want::Source(item, definition) => copies::define(render, item, definition),
            Want::Switch(item, on) => config::switch(render, item, on),
            Want::Settings(fragment) => config::add_fragment(render, fragment),
            Want::Guardrails(all) => super::hooks::add(render, all),
            // It trusts every folder.
            Want::Trust => {}
        }
    }

    fn finish(&self, render: &mut Render) {
        copies::memory(render);
        config::name_schema(render);
    }
}

impl Reverse for OpenCode {
    fn read_server(&self, name: &str, table: &Value) -> Result<Server> {
        servers::read(name, table)
    }

    fn switch_at<'a>(&self, path: &[&'a str], value: &'a Value) -> Option<(bool, Kind, &'a str)> {
        match *path {
            ["mcp", name, "enabled"] => Some((value.as_bool()?, Kind::Server, name)),
            ["agent", name, "disable"] => Some((!value.as_bool()?, Kind::Agent, name)),
            ["permission", "skill", name] if value == "deny" => Some((false, Kind::Skill, name)),
            _ => None,
        }
    }

    fn guardrails(&self, project: &Project) -> Vec<ByHand> {
        super::permissions::by_hand(project)
    }

    fn keys_with_words(&self) -> &'static [&'static str] {
        &["agent", "instructions"]
    }
}
