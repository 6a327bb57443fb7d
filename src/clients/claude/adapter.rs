//! Claude Code, as the rest of ctx sees it.

use std::path::PathBuf;

use serde_json::Value;

use super::{Home, copies, discover, integrations, servers, settings, tokens};
use crate::clients::{Adapter, Costs, Render, Search, TableShape};
use crate::context::{DefinedServer, Item};
use crate::document::Document;
use crate::files::Project;
use crate::model::restrictions::Restrictions;
use crate::model::{Diagnostic, Inventory, KeyPath, Result, Server, Target};
use crate::sources::{Definition, Fragment, MEMORY_COPIES};

pub struct Claude;

impl Adapter for Claude {
    fn discover(&self, search: &Search) -> Inventory {
        let mut inventory = discover::discover(search);
        copies::name_after_sources(search.project, &mut inventory);
        inventory
    }

    fn restrictions(&self, search: &Search) -> Restrictions {
        discover::restrictions(search)
    }

    fn owns(&self, project: &Project, target: &Target) -> bool {
        const FOLDERS: [&str; 4] = [MEMORY_COPIES, ".claude/agents/", ".claude/skills/", ".claude/commands/"];
        match target {
            Target::Project(path) => {
                [servers::PROJECT_FILE, settings::SHARED].contains(&path.as_str())
                    || (path == settings::LOCAL && project.root != project.checkout())
                    || FOLDERS.iter().any(|folder| path.starts_with(folder))
            }
            Target::Repository(path) => path == settings::LOCAL,
            Target::User(path) => {
                let home = Home::of(&project.machine);
                path.starts_with(home.dir) || *path == home.state_file
            }
            Target::Git(_) => false,
        }
    }

    fn lock_of(&self, project: &Project, target: &Target) -> Option<PathBuf> {
        let Target::User(path) = target else { return None };
        (*path == Home::of(&project.machine).state_file).then(|| path.with_added_extension("lock"))
    }

    fn servers_file(&self) -> &'static str {
        servers::PROJECT_FILE
    }

    fn reads_from_above(&self, path: &str) -> bool {
        path != settings::SHARED
    }

    fn faults(&self, project: &Project, target: &Target, document: &Document) -> Vec<(KeyPath, Diagnostic)> {
        let is_settings =
            *target == settings::personal_file(project) || *target == Target::Project(settings::SHARED.into());
        if is_settings { settings::faults(document, &project.name(target)) } else { Vec::new() }
    }

    fn table_shape(&self) -> &'static TableShape {
        &servers::SHAPE
    }

    fn read_server(&self, name: &str, table: &Value) -> Result<Server> {
        servers::read(name, table)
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
        if on { settings::turn_on(render, item) } else { settings::turn_off(render, item) }
    }

    fn add_settings(&self, render: &mut Render, fragment: &Fragment) {
        settings::add_fragment(render, fragment);
    }

    fn finish(&self, render: &mut Render) {
        copies::memory(render);
        servers::report_like_names(render);
        integrations::add(render);
    }
}
