//! Nodes for everything that was made by hand.

use super::node::Node;
use super::own_files::OwnFiles;
use super::{Notes, servers, sources, switches};
use crate::clients::adapter;
use crate::engine::Toggle;
use crate::model::{Client, Found};

pub struct Adopter<'a> {
    pub files: &'a OwnFiles<'a>,
    /// The profile's clients.
    pub clients: &'a [Client],
    /// Whether each client is to get what the others have.
    pub share: bool,
    /// Whether the profile has yet to name an item.
    pub is_new: &'a dyn Fn(&Found) -> bool,
    pub is_new_switch: &'a dyn Fn(&Toggle) -> bool,
    /// Whether the next apply must leave every existing byte as it is.
    pub is_first: bool,
}

impl Adopter<'_> {
    pub fn nodes(&self, notes: &mut Notes) -> Vec<Node> {
        [servers::nodes, sources::nodes, switches::nodes, super::guardrails::nodes]
            .iter()
            .flat_map(|nodes| nodes(self, notes))
            .collect()
    }

    /// Whether an apply may repeat the switches of `client` in the person's own settings, if it does that.
    pub fn may_repeat(&self, client: Client) -> bool {
        let project = self.files.project;
        let exists = || adapter(client).repeats_switches_in(project).is_some_and(|it| project.locate(&it).exists());
        !self.is_first || project.global || !exists()
    }
}
