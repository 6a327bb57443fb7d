//! Listing the folders of a search.

use std::io;
use std::path::Path;

use foldhash::HashSet;

use super::Finder;
use crate::files::{Listed, Walker};
use crate::model::{Diagnostic, limits};

impl Finder<'_> {
    /// The entries of `folder`, by name.
    pub fn list(&self, folder: &Path) -> Vec<Listed> {
        self.walker(folder).filter(|entry| self.counts(entry)).collect()
    }

    /// The files at any depth below `folder` whose names end in `suffix`.
    pub fn files(&self, folder: &Path, suffix: &str) -> Vec<Listed> {
        self.walk(folder, &|entry, _| entry.is_folder || entry.name.ends_with(suffix))
    }

    /// The files below `folder` that `wanted` takes. It is asked about folders too; their entries lie one level
    /// deeper, counted from 1. No folder is entered twice through links.
    pub fn walk(&self, folder: &Path, wanted: &dyn Fn(&Listed, usize) -> bool) -> Vec<Listed> {
        let (mut files, mut entered, mut walker) = (Vec::new(), HashSet::default(), self.walker(folder));
        while let Some(entry) =
            walker.find(|it| wanted(it, it.level) && self.counts(it)).filter(|_| files.len() < limits::FILES)
        {
            if !entry.is_folder {
                files.push(entry);
            } else if !entry.is_link || self.resolve(&entry.path).is_some_and(|real| entered.insert(real)) {
                self.listed(&entry.path, walker.enter(&entry));
            }
        }
        files
    }

    fn walker(&self, folder: &Path) -> Walker {
        let is_in_reach = folder.is_dir() && (self.sees_home() || self.resolve(folder).is_some());
        is_in_reach.then(|| self.listed(folder, Walker::new(folder))).flatten().unwrap_or_default()
    }

    fn counts(&self, entry: &Listed) -> bool {
        entry.is_folder || !self.skips(&entry.path)
    }

    fn listed<T>(&self, folder: &Path, result: io::Result<T>) -> Option<T> {
        self.keep(result.map_err(|cause| Diagnostic::io("list", self.project.display(folder), &cause)))
    }

    fn resolve(&self, path: &Path) -> Option<std::path::PathBuf> {
        let (tree, relative) = self.locate(path);
        self.keep(tree.resolve(&relative))
    }
}
