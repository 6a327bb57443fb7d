//! Finding files by pattern, reading no folder that the pattern rules out.

use std::path::PathBuf;
use std::{fs, io};

use super::{Git, Ignorer, Pattern, Tree, Walker};
use crate::model::{Code, Diagnostic, Result, limits};

pub struct Walk<'a> {
    pub tree: &'a Tree,
    /// What it ignores is left out. Nothing takes every file.
    pub git: Option<&'a Git>,
}

pub struct Match {
    /// From the tree's root.
    pub path: String,
    pub is_folder: bool,
    /// Only the user's own ignore file leaves it out, which they may have forgotten.
    pub is_hidden_by_user: bool,
}

impl Match {
    pub fn new(path: String, is_folder: bool) -> Self {
        Self { path, is_folder, is_hidden_by_user: false }
    }
}

impl Walk<'_> {
    /// The files and folders that `pattern` matches, sorted. A wildcard passes over names that start with a dot.
    pub fn matching(&self, pattern: &Pattern) -> Result<Vec<Match>> {
        let path = pattern.text();
        if pattern.is_literal() || (!path.contains('*') && self.tree.root.join(&path).exists()) {
            let metadata = fs::metadata(self.tree.resolve(&path)?).ok();
            let ignorer = |it: &fs::Metadata| self.git?.ignorer(&self.locate(&path), it.is_dir());
            let metadata = metadata.filter(|it| pattern.is_literal() || ignorer(it).is_none());
            return Ok(metadata.map(|it| Match::new(path, it.is_dir())).into_iter().collect());
        }
        self.search(pattern.folder(), pattern.depth(), pattern.names_hidden_files(), &|it| pattern.matches(&it.path))
    }

    /// Every file below `folder`, sorted.
    pub fn files_below(&self, folder: &str) -> Result<Vec<Match>> {
        self.search(&as_prefix(folder), usize::MAX, true, &|it| !it.is_folder)
    }

    fn search(&self, folder: &str, depth: usize, hidden: bool, wants: &dyn Fn(&Match) -> bool) -> Result<Vec<Match>> {
        let (real, start) = (self.tree.resolve(folder.trim_end_matches('/'))?, self.locate(folder));
        // A link that git ignores hides all that lies behind it.
        if real != start && self.git.is_some_and(|git| git.ignorer(&start, true).is_some()) {
            return Ok(Vec::new());
        }
        let failed = |path: &str, cause: io::Error| match cause.kind() {
            io::ErrorKind::QuotaExceeded => too_many(&self.tree.name(path)),
            _ => Diagnostic::io("list", self.tree.name(path), &cause),
        };
        let mut walker = Walker::new(&start).map_err(|cause| failed(folder, cause))?;
        let (mut found, mut names) = (Vec::new(), Vec::new());
        while let Some(entry) =
            walker.find(|it| !it.name.eq_ignore_ascii_case(".git") && (hidden || !it.name.starts_with('.')))
        {
            names.truncate(entry.level - 1);
            names.push(entry.name.clone());
            let child = Match::new(folder.to_owned() + &names.join("/"), entry.is_folder);
            let (is_wanted, leads_on) = (wants(&child), entry.is_folder && entry.level < depth);
            let ask = if entry.is_link { Git::ignorer } else { Git::ignorer_of_entry };
            match self.git.and_then(|git| ask(git, &entry.real, entry.is_folder)) {
                _ if !is_wanted && !leads_on => {}
                Some(Ignorer::Team) => {}
                Some(Ignorer::Person) => found.push(Match { is_hidden_by_user: true, ..child }),
                None if found.len() >= limits::FILES => return Err(too_many(&self.tree.name(folder))),
                None => {
                    if entry.is_link {
                        self.tree.resolve(&child.path)?;
                    }
                    if leads_on {
                        walker.enter(&entry).map_err(|cause| failed(&child.path, cause))?;
                    }
                    found.extend(is_wanted.then_some(child));
                }
            }
        }
        Ok(found)
    }

    fn locate(&self, relative: &str) -> PathBuf {
        self.tree.locate(relative.trim_end_matches('/'))
    }
}

/// The error for a search that passes the limits in the folder called `name`.
pub fn too_many(name: &str) -> Diagnostic {
    let (files, depth) = (limits::FILES, limits::DEPTH);
    Diagnostic::error(Code::TooLarge, format!("{name} takes a search past {files} files or {depth} levels"))
        .with_help("narrow the pattern")
}

fn as_prefix(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}
