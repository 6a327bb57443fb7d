//! OpenCode, as the rest of ctx sees it.

use serde_json::Value;

use super::{config, copies, discover, protections, servers, surfaces};
use crate::clients::common::{self, pieces};
use crate::clients::{Adapter, Dialect, Invocation, Launch, Render, Search, Spec, Want};
use crate::model::restrictions::Restrictions;
use crate::model::{Diagnostics, Inventory};
use crate::profile::Integration;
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

    fn lists_items_beside_servers(&self) -> bool {
        true
    }

    fn key_of(&self, definition: &Definition) -> String {
        copies::key_of(definition)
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
        copies::report_hidden_skills(render);
        add_integrations(render);
        super::overrides::report(render);
        protections::uphold(render);
        config::spare_teams_file(render);
        config::name_schema(render);
    }

    fn launch_args(&self, launch: Launch) -> (Invocation, Diagnostics) {
        (config::invocation(launch), Diagnostics::default())
    }
}

fn add_integrations(render: &mut Render) {
    pieces::lack(render, Integration::StatusLine, "runs no command for its status line", "see `ctx status`");
    pieces::lack(
        render,
        Integration::Hook,
        "shows no notice of a command at its start",
        "start it with `ctx run opencode`",
    );
    pieces::slash_command(render, "ctx.md", |description, text| {
        format!("---\ndescription: {}\n---\n{text}", Value::from(description))
    });
}
