//! Finding files by pattern, reading no folder that the pattern rules out.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Git, Ignorer, Pattern, Tree};
use crate::model::{Diagnostic, Result, limits};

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

/// One walk under way.
struct Search<'a> {
    depth: usize,
    hidden: bool,
    wants: &'a dyn Fn(&Match) -> bool,
    found: Vec<Match>,
    /// The real paths of the linked folders on the way, to notice a loop.
    links: Vec<PathBuf>,
    links_followed: usize,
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
        let mut search = Search { depth, hidden, wants, found: Vec::new(), links: Vec::new(), links_followed: 0 };
        self.visit(folder, &real, 1, &mut search)?;
        Ok(search.found)
    }

    fn visit(&self, folder: &str, real: &Path, level: usize, search: &mut Search) -> Result<()> {
        let children = self.list(folder, real)?;
        if level > limits::DEPTH || search.found.len().max(search.links_followed) > limits::FILES {
            return Err(self.too_many(folder));
        }
        for (name, kind) in children {
            if name.eq_ignore_ascii_case(".git") || (name.starts_with('.') && !search.hidden) {
                continue;
            }
            let path = real.join(&name);
            let is_folder = kind.is_dir() || (kind.is_symlink() && path.is_dir());
            let ask = if kind.is_symlink() { Git::ignorer } else { Git::ignorer_of_entry };
            let ignorer = self.git.and_then(|git| ask(git, &path, is_folder));
            let child = Match::new(format!("{folder}{name}"), is_folder);
            let inner = (is_folder && level < search.depth).then(|| as_prefix(&child.path));
            let is_wanted = (search.wants)(&child);
            if let Some(ignorer) = ignorer {
                let is_missed = ignorer == Ignorer::Person && (is_wanted || inner.is_some());
                search.found.extend(is_missed.then_some(Match { is_hidden_by_user: true, ..child }));
                continue;
            }
            if is_wanted {
                if kind.is_symlink() {
                    self.tree.resolve(&child.path)?;
                }
                search.found.push(child);
            }
            match inner {
                Some(inner) if kind.is_symlink() => self.visit_link(&inner, level + 1, search)?,
                Some(inner) => self.visit(&inner, &path, level + 1, search)?,
                None => {}
            }
        }
        Ok(())
    }

    fn visit_link(&self, link: &str, level: usize, search: &mut Search) -> Result<()> {
        let real = self.tree.resolve(link.trim_end_matches('/'))?;
        if search.links.contains(&real) || self.locate(link).starts_with(&real) {
            return Ok(());
        }
        search.links_followed += 1;
        search.links.push(real.clone());
        self.visit(link, &real, level, search)?;
        search.links.pop();
        Ok(())
    }

    fn list(&self, folder: &str, location: &Path) -> Result<Vec<(String, fs::FileType)>> {
        let failed = |cause| Diagnostic::io("list", self.tree.name(folder), &cause);
        let entries = match fs::read_dir(location) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(vec![]),
            entries => entries.map_err(failed)?,
        };
        let named = |entry: fs::DirEntry| Ok((entry.file_name().to_string_lossy().into_owned(), entry.file_type()?));
        let mut children: Vec<_> = entries.map(|entry| named(entry?)).collect::<Result<_, _>>().map_err(failed)?;
        children.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(children)
    }

    fn locate(&self, relative: &str) -> PathBuf {
        self.tree.locate(relative.trim_end_matches('/'))
    }

    fn too_many(&self, folder: &str) -> Diagnostic {
        let (name, files, depth) = (self.tree.name(folder), limits::FILES, limits::DEPTH);
        Diagnostic::error("too_large", format!("{name} takes a search past {files} files or {depth} levels"))
            .with_help("narrow the pattern")
    }
}

fn as_prefix(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}
