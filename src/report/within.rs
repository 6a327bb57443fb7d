//! A nested project's files, named from above its folder.

use crate::files::join;
use crate::model::Diagnostics;

/// `name`, as seen from the project in `folder`, from where that folder is named.
pub fn name(folder: &str, name: &str) -> String {
    if is_relative(name) { join(folder, name) } else { name.to_owned() }
}

pub fn diagnostics(folder: &str, problems: Diagnostics) -> Diagnostics {
    if folder.is_empty() {
        return problems;
    }
    problems.into_iter().map(|problem| problem.renamed(|file| name(folder, file))).collect()
}

/// Whether `name` is a path from the project, and not one in the home, a cached repository or the binary.
pub fn is_relative(name: &str) -> bool {
    !name.starts_with(['/', '~']) && !name.split('/').next().is_some_and(|first| first.contains(':'))
}
