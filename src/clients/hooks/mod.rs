//! What the clients' hooks have in common: the shell line that starts one, and the groups in which most of them list it.

mod dialect;
mod found;
mod groups;
mod identity;
mod line;
pub mod notice;

pub use dialect::{Answer, Call, Dialect, Guest, Reply, Served};
pub use found::{by_hand, find, missing_script};
pub use groups::{as_found, event_path, group, guard_group};
pub use identity::{Likeness, holds_hook, likeness};
pub use line::{Line, guard_line, only_in_project};
