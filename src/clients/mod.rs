//! One folder per client: find what it loads, and turn a context into its entries.

mod adapter;
pub mod claude;
pub mod codex;
pub mod copilot;
mod finder;
mod flaw;
mod fragment;
pub mod gemini;
mod generated;
mod hook;
mod hook_identity;
mod launch;
pub mod opencode;
pub mod probe;
mod render;
pub mod runtime;
mod search;
mod shape;
mod snippet;
mod table;
pub use snippet::{oauth_extras, read_snippet};

pub use adapter::{Adapter, Costs, TableShape};
pub use hook::is_hook;
pub use hook_identity::{Likeness, holds_hook, likeness};
pub use launch::{Held, Invocation, Launch};
pub use render::{Render, Rendered, Setting, Why, render};
pub use search::Search;
pub use table::as_started;

use crate::files::Project;
use crate::model::{Address, Client, Slot, Target};

pub fn adapter(client: Client) -> &'static dyn Adapter {
    match client {
        Client::Claude => &claude::Claude,
        Client::Codex => &codex::Codex,
    }
}

/// The client whose file `target` is.
pub fn owner_of(project: &Project, target: &Target) -> Option<Client> {
    Client::ALL.iter().copied().find(|&client| adapter(client).owns(project, target))
}

/// How the value in `slot` is spelled, if it is a table of which ctx owns only some fields.
pub fn table_shape(slot: &Slot) -> Option<&'static TableShape> {
    if is_status_line(slot) {
        return Some(&claude::STATUS_LINE);
    }
    let Address::Key(path) = &slot.address else { return None };
    let key = match &path[..] {
        [key, _] => key,
        [projects, _, key, _] if projects == "projects" => key,
        _ => return None,
    };
    Client::ALL.iter().map(|&client| adapter(client).table_shape()).find(|shape| shape.key == key)
}

/// Whether `slot` holds ctx's status line, which is ctx's only for as long as its command is.
pub fn is_status_line(slot: &Slot) -> bool {
    matches!(&slot.address, Address::Key(path) if path == &[claude::STATUS_LINE.key])
}
