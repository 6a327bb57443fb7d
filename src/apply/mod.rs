//! The only code that writes to a project: journalled, atomic for each file, and reversible.

mod client_lock;
mod file;
mod folders;
mod history;
mod journal;
mod patch;
mod replay;
mod session;
mod step;
mod transaction;
mod undo;

pub use replay::OnConflict;
pub use session::{Batch, Session, busy, interrupted};
pub use step::Reversal;
pub use undo::Undo;
