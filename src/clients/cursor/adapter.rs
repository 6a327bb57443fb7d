//! Cursor, as the rest of ctx sees it.

use serde_json::Value;

use super::{copies, discover, servers, surfaces};
use crate::clients::{Adapter, Dialect, Holds, Render, Reverse, Search, Spec, Want, Why, common, fragment};
use crate::model::restrictions::Restrictions;
use crate::model::{Enforcement, Entry, Inventory, Kind, Result, Server};
use crate::sources::{Definition, Fragment};

pub struct Cursor;

impl Adapter for Cursor {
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

    fn restrictions(&self, _: &Search) -> Restrictions {
        Restrictions::default()
    }

    fn accepts(&self, definition: &Definition) -> bool {
        copies::takes_claudes(definition)
    }

    fn translate(&self, render: &mut Render, want: Want) {
        match want {
            Want::Server(defined, item) => servers::define(render, defined, item),
            Want::Source(item, definition) => copies::define(render, item, definition),
            Want::Switch(item, _) => {
                render.no_switch(item, if item.kind == Kind::Memory { "instruction file" } else { item.kind.into() })
            }
            Want::Settings(fragment) => add_fragment(render, fragment),
            Want::Guardrails(all) => {
                super::permissions::add(render, all);
                super::hooks::add(render, all)
            }
            // Its own dialog asks.
            Want::Trust => {}
        }
    }

    fn finish(&self, render: &mut Render) {
        copies::memory(render);
        super::hooks::name_version(render);
    }
}

fn add_fragment(render: &mut Render, fragment: &Fragment) {
    let in_project: fragment::Objection = |path, _| {
        (path.first()? != "permissions").then_some((
            "is ignored by Cursor in a project, which takes only `permissions`",
            "set it in the global profile",
        ))
    };
    let objection = if render.is_global() { (|_, _| None) as fragment::Objection } else { in_project };
    for entry in fragment::entries(render, fragment, &render.usual_target(Holds::Settings, ""), objection) {
        if let Some(Entry { subject, asked_by, .. }) = render.offer(entry) {
            render.fall_short(
                &Why { subject, asked_by },
                Enforcement::None,
                servers::NO_PERSONAL_LAYER,
                "put it into your global profile",
            );
        }
    }
}

impl Reverse for Cursor {
    fn read_server(&self, name: &str, table: &Value) -> Result<Server> {
        servers::read(name, table)
    }

    fn switch_at<'a>(&self, _: &[&'a str], _: &'a Value) -> Option<(bool, Kind, &'a str)> {
        None
    }

    fn keys_with_words(&self) -> &'static [&'static str] {
        &[]
    }
}
