//! What a profile says of a server or toolbox, besides how to start it.

use crate::context::Item;
use crate::engine::{self, Provider, Resolution};
use crate::files::Project;
use crate::model::Kind;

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
    /// One for each server and toolbox of each client.
    pub fn all_in(resolution: &Resolution) -> Vec<Self> {
        let (context, snapshot) = (resolution.context(), resolution.snapshot);
        let approved = engine::approved(context, snapshot);
        let defined = |item: &Item| Self {
            project: snapshot.project.clone(),
            item: item.clone(),
            providers: snapshot.supplies().providers(item.templates()),
            is_approved: item.is_enabled_by_profile() && approved.contains(&item.name),
        };
        context.items.iter().filter(|item| item.kind == Kind::Server && item.defined.is_some()).map(defined).collect()
    }
}
