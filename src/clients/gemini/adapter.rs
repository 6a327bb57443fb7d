//! Gemini CLI, as the rest of ctx sees it.

use serde_json::Value;

use super::{approvals, copies, discover, servers, settings, surfaces};
use crate::clients::{Adapter, ByHand, Dialect, Invocation, Launch, Render, Reverse, Search, Spec, Want, common};
use crate::files::Project;
use crate::model::restrictions::Restrictions;
use crate::model::{Diagnostics, Inventory, Kind, Result, Server};

pub struct Gemini;

impl Adapter for Gemini {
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

    fn key_of(&self, definition: &crate::sources::Definition) -> String {
        copies::key_of(definition)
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
        approvals::record(render);
    }

    fn asks_about_agents(&self) -> bool {
        true
    }

    /// From a subfolder it would see none of the project's settings.
    fn launch_args(&self, launch: Launch) -> (Invocation, Diagnostics) {
        let folder = (!launch.project.global).then(|| launch.project.root.clone());
        (Invocation { folder, ..Invocation::default() }, Diagnostics::default())
    }
}

impl Reverse for Gemini {
    fn read_server(&self, name: &str, table: &Value) -> Result<Server> {
        servers::read(name, table)
    }

    fn switch_at<'a>(&self, path: &[&'a str], value: &'a Value) -> Option<(bool, Kind, &'a str)> {
        match *path {
            ["mcp", "excluded"] => Some((false, Kind::Server, value.as_str()?)),
            ["skills", "disabled"] => Some((false, Kind::Skill, value.as_str()?)),
            ["agents", "overrides", name, "enabled"] => Some((value.as_bool()?, Kind::Agent, name)),
            _ => None,
        }
    }

    fn guardrails(&self, project: &Project) -> Vec<ByHand> {
        super::hooks::by_hand(project)
    }

    fn keys_with_words(&self) -> &'static [&'static str] {
        &["agents", "context", "skills"]
    }
}
