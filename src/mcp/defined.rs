//! What a profile says of a server or toolbox, besides how to start it.

use crate::context::Item;
use crate::engine::{Provider, Servers};
use crate::files::Project;

#[derive(Clone)]
pub struct Defined {
    /// Whose profile it is.
    pub project: Project,
    pub item: Item,
    /// Where its variables come from, if the environment lacks them.
    pub providers: Vec<Provider>,
    pub is_approved: bool,
}

impl Defined {
    pub fn among(servers: &Servers, project: &Project, item: &Item) -> Self {
        Self {
            project: project.clone(),
            item: item.clone(),
            providers: servers.supplies.providers(item.templates()),
            is_approved: item.is_enabled_by_profile() && servers.approved.contains(&item.name),
        }
    }
}
