//! What becomes of a document's edits after somebody else has rewritten it.

use crate::document::Scaffolding;
use crate::model::{Address, Result, Write};

/// What happens to a value that is no longer what an edit expects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnConflict {
    Keep,
    Overwrite,
}

/// Leaves the file alone, with all its edits in conflict.
pub fn replay(write: &mut Write, _: &str, _: &Scaffolding, _: OnConflict) -> Result<Vec<Address>> {
    write.after = write.before.clone();
    Ok(write.edits.drain(..).map(|edit| edit.address).collect())
}
