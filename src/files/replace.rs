//! Writing one of ctx's own files, which needs no journal.

use std::io::{self, Write};
use std::path::Path;

/// Puts `bytes` at `path` at a stroke, for the user alone.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut partial = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    partial.write_all(bytes)?;
    Ok(partial.persist(path).map(drop)?)
}
