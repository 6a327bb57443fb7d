//! What the reading of sources has to know of the clients, which come later in the order of modules.

use crate::document::Format;
use crate::model::{Client, Clients, Result};
use crate::profile::SourceKind;

pub struct Conventions {
    pub settings_format: fn(Client) -> Format,
    pub takers_of_commands: Clients,
    /// A command's name starts after such a folder in its path.
    pub command_folders: Vec<&'static str>,
    /// No glob takes a source from such a path.
    pub is_memory_copy: fn(&str) -> bool,
    /// Gets the name and text of an agent or command. If that is in one client's own words, it gives it in a source's.
    pub restate: fn(SourceKind, &str, &str) -> Option<Result<String>>,
    /// The client whose own agents are in TOML, and one that can get a translation of them.
    pub toml_agents: (Client, Client),
}
