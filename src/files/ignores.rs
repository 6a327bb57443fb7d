//! What git keeps out of the repository. Such files must not shape the committed ones.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Project, read_source, slashed};
use crate::model::limits;

pub const EXCLUDE_FILE: &str = "info/exclude";

/// Reads each `.gitignore` once, when it is first needed.
#[derive(Debug)]
pub struct Ignores {
    checkout: PathBuf,
    exclude_file: Option<PathBuf>,
    excluded: OnceLock<HashSet<String>>,
    folders: Mutex<HashMap<PathBuf, Rules>>,
}

/// The `.gitignore` files that apply in one folder, the outermost first.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    files: Vec<Arc<Gitignore>>,
    /// Git does not look into an ignored folder.
    all: bool,
}

impl Ignores {
    pub fn of(project: &Project) -> Self {
        Self {
            checkout: project.checkout().to_owned(),
            exclude_file: project.repository.as_ref().map(|repository| repository.common_dir.join(EXCLUDE_FILE)),
            excluded: OnceLock::new(),
            folders: Mutex::default(),
        }
    }

    /// Whether a `.gitignore` file ignores the file at `path`.
    pub fn ignores(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.rules_in(folder).ignore(path, false))
    }

    /// Whether git's `info/exclude` names this very file, as it does ctx's personal copies.
    pub fn excludes(&self, path: &Path) -> bool {
        let lines = self.excluded.get_or_init(|| {
            let source = self.exclude_file.as_deref().and_then(read_quietly).unwrap_or_default();
            source.lines().filter(|line| line.starts_with('/')).map(str::to_owned).collect()
        });
        !lines.is_empty() && exclude_line(&self.checkout, path).is_some_and(|line| lines.contains(&line))
    }

    pub fn rules_in(&self, folder: &Path) -> Rules {
        let folders = || self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if !folder.starts_with(&self.checkout) {
            return Rules::default();
        }
        if let Some(rules) = folders().get(folder) {
            return rules.clone();
        }
        let outer = folder.parent().map(|parent| self.rules_in(parent)).unwrap_or_default();
        let rules = Rules { all: outer.ignore(folder, true), ..outer }.with_file_in(folder);
        folders().insert(folder.to_owned(), rules.clone());
        rules
    }
}

impl Rules {
    pub fn with_file_in(mut self, folder: &Path) -> Self {
        let Some(text) = read_quietly(&folder.join(".gitignore")) else { return self };
        let mut builder = GitignoreBuilder::new(folder);
        for line in text.trim_start_matches('\u{feff}').lines() {
            // Git passes over a line that it cannot read.
            builder.add_line(None, line).ok();
        }
        self.files.extend(builder.build().map(Arc::new));
        self
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.files.iter().rev().map(|file| file.matched(path, is_folder));
        self.all || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// The line for `info/exclude` that matches the file at `path` and nothing else.
pub fn exclude_line(checkout: &Path, path: &Path) -> Option<String> {
    let mut line = String::from("/");
    for character in slashed(path.strip_prefix(checkout).ok()?).chars() {
        line.extend("*?[\\".contains(character).then_some('\\'));
        line.push(character);
    }
    Some(line)
}

fn read_quietly(path: &Path) -> Option<String> {
    Some(read_source(path, "", limits::PROFILE_BYTES).ok()??.text.clone())
}
