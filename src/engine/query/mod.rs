//! Questions about a resolution. None changes anything.

mod approval;
mod commits;
mod findings;
mod inputs;
mod launch;
mod names;
mod outsiders;
mod restrictions;

pub use approval::{Startable, approved, startables, unapproved};
pub(super) use findings::misspelt_names;
pub use findings::{Stale, Usage, over_budget, shared_tokens, stale_rules, unmet, unnamed_items, usage, warnings};
pub use inputs::{fixed_inputs, inputs};
pub use launch::launch_args;
pub use names::{items_called, whole_name};
pub use outsiders::{Outsider, as_found, home_of, outsiders, plugin_digest, server_digest};
pub use restrictions::{OwnSwitches, restrictions};
