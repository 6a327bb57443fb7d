//! Every project below a folder.

use std::path::Path;

use crate::files::{Machine, profiles_below};
use crate::model::Result;

pub fn projects_below(start: &Path, machine: &Machine) -> Result<Vec<String>> {
    profiles_below(start, machine, &[".claude", ".codex", ".agents"])
}
