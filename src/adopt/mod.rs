//! The renderers in reverse: from the clients' files to a profile. Nothing here writes.
//!
//! [`init`] and [`import`] take what was made by hand in the same way. [`import`] also takes edits of what ctx
//! generated, and the toggles of older tools.

mod adopter;
mod copies;
mod credentials;
mod edits;
mod import;
mod init;
mod legacy;
mod notes;
mod overlap;
mod proposal;
mod server_edits;
mod servers;
mod sources;
mod survey;
mod switches;
mod transfer;

pub use import::{Import, import};
pub use init::{Start, init};
pub use legacy::hints;
pub use notes::Notes;

use adopter::Adopter;

use crate::model::Diagnostic;
use crate::plan::Change;

/// Why the edit in `change` cannot be imported.
fn refusal(change: &Change, why: &str) -> Diagnostic {
    let message = format!("cannot import the edit of {} in {}: {why}", change.subject, change.file);
    let problem = Diagnostic::error("cannot_import", message).in_file(&change.file);
    let problem = change.asked_by.iter().fold(problem, |problem, span| problem.at(span, "defined here"));
    problem.with_help("make the change in the profile or its source, then run `ctx apply --force`")
}
