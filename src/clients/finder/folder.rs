//! Listing folders by their entries' types, so that only a link costs a system call of its own.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Finder;
use crate::model::{Diagnostic, limits};

pub struct Listed {
    pub path: PathBuf,
    pub name: String,
    /// A folder, or a link to one.
    pub is_folder: bool,
    pub is_link: bool,
}

impl Finder<'_> {
    /// The entries of `folder`, by name.
    pub fn list(&self, folder: &Path) -> Vec<Listed> {
        match fs::read_dir(folder) {
            Ok(entries) if self.sees_home() || self.resolve(folder).is_some() => {
                let mut listed: Vec<_> = entries.flatten().filter_map(|entry| self.describe(&entry)).collect();
                listed.sort_by(|a, b| a.name.cmp(&b.name));
                return listed;
            }
            Err(cause) if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                self.warn(Diagnostic::io("list", self.project.display(folder), &cause));
            }
            _ => {}
        }
        Vec::new()
    }

    fn describe(&self, entry: &fs::DirEntry) -> Option<Listed> {
        let (path, kind) = (entry.path(), entry.file_type().ok()?);
        let is_folder = kind.is_dir() || kind.is_symlink() && path.is_dir();
        let name = (is_folder || !self.skips(&path)).then(|| entry.file_name().into_string().ok())??;
        Some(Listed { path, name, is_folder, is_link: kind.is_symlink() })
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let (tree, relative) = self.locate(path);
        self.keep(tree.resolve(&relative))
    }

    /// The files at any depth below `folder` whose names end in `suffix`.
    pub fn files(&self, folder: &Path, suffix: &str) -> Vec<Listed> {
        self.walk(folder, &|entry, _| entry.is_folder || entry.name.ends_with(suffix))
    }

    /// The files below `folder` that `wanted` takes. It is asked about folders too; their entries lie one level
    /// deeper, counted from 1. No folder is entered twice through links.
    pub fn walk(&self, folder: &Path, wanted: &dyn Fn(&Listed, usize) -> bool) -> Vec<Listed> {
        let mut files = Vec::new();
        let mut entered = HashSet::default();
        let mut pending: Vec<_> = self.list(folder).into_iter().rev().map(|entry| (entry, 1)).collect();
        while let Some((entry, level)) = pending.pop().filter(|_| files.len() < limits::FILES) {
            if level > limits::DEPTH || !wanted(&entry, level) {
                continue;
            }
            if !entry.is_folder {
                files.push(entry);
            } else if !entry.is_link || self.leads_somewhere_new(&entry.path, &mut entered) {
                pending.extend(self.list(&entry.path).into_iter().rev().map(|entry| (entry, level + 1)));
            }
        }
        files
    }

    fn leads_somewhere_new(&self, link: &Path, entered: &mut HashSet<PathBuf>) -> bool {
        self.resolve(link).is_some_and(|real| !link.starts_with(&real) && entered.insert(real))
    }
}
