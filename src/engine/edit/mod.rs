//! Changes to the profiles and to a person's choices. None is written before a plan is.

mod blocks;
mod delegated;
mod draft;
mod exclusion;
mod formatting;
mod pins;
mod rules;
mod servers;

pub use blocks::{blocks, switch_to};
pub use delegated::{Wish, grant};
pub use draft::Draft;
pub use exclusion::exclusion;
pub use formatting::plan_formatting;
pub use pins::{Move, moves, runnable_changes, startables_unlike, unpin};
pub use rules::{Toggle, prune, toggle};
pub use servers::{add_server, configure_server, remove_server, wrap_server};
