//! Nodes for everything that was made by hand.

use super::node::Node;
use super::survey::Survey;
use super::{Notes, servers, sources, switches};
use crate::engine::Toggle;
use crate::model::{Client, Found};

pub struct Adopter<'a> {
    pub survey: &'a Survey<'a>,
    /// The profile's clients.
    pub clients: &'a [Client],
    /// Whether each client is to get what the other has.
    pub share: bool,
    /// Whether the profile has yet to name an item.
    pub is_new: &'a dyn Fn(&Found) -> bool,
    pub is_new_switch: &'a dyn Fn(&Toggle) -> bool,
    /// Whether an apply may repeat Claude Code's denials in its local settings.
    pub may_repeat: bool,
}

impl Adopter<'_> {
    pub fn nodes(&self, notes: &mut Notes) -> Vec<Node> {
        [servers::nodes, sources::nodes, switches::nodes].iter().flat_map(|nodes| nodes(self, notes)).collect()
    }

    pub fn other_than(&self, client: Client) -> Option<Client> {
        self.clients.iter().copied().find(|&other| other != client)
    }
}
