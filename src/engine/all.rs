//! Every project below a folder.

use std::path::{Path, PathBuf};

use crate::files::{PROFILE, Repository, slashed};
use crate::model::{Diagnostic, Result};

/// A profile in one of these is a copy, or another checkout's.
const SKIPPED: [&str; 4] = [".git", ".claude", ".codex", ".agents"];

/// The folders that hold a profile, from `start`, with outer ones before those that they hold. The search respects
/// ignore files, follows no link, and stays in the repository if it starts in one.
pub fn projects_below(start: &Path) -> Result<Vec<String>> {
    let start = dunce::canonicalize(start).map_err(|cause| Diagnostic::io("enter", start.display(), &cause))?;
    let mut walk = ignore::WalkBuilder::new(&start);
    walk.hidden(false).git_global(false).filter_entry(|entry| SKIPPED.iter().all(|&name| entry.file_name() != name));
    let repository = Repository::find(&start);
    walk.require_git(repository.is_some());
    let mut folders: Vec<PathBuf> = Vec::new();
    for entry in walk.build() {
        let entry = entry.map_err(|cause| {
            Diagnostic::error("io_error", format!("cannot search for profiles: {cause}"))
                .with_help("name that folder in a .gitignore or .ignore file")
        })?;
        if entry.file_name() == PROFILE && entry.file_type().is_some_and(|kind| kind.is_file()) {
            folders.extend(entry.path().parent().map(Path::to_owned));
        }
    }
    folders.retain(|folder| repository.is_none() || Repository::find(folder) == repository);
    if folders.is_empty() {
        return Err(Diagnostic::error("no_profile", format!("there is no {PROFILE} in {} or below", start.display()))
            .with_help("start in the repository's root, or run `ctx init` to write one"));
    }
    folders.sort();
    Ok(folders.iter().map(|folder| slashed(folder.strip_prefix(&start).unwrap_or(folder))).collect())
}
