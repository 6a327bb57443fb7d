//! Finding files by pattern, reading no folder that the pattern rules out.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::ignores::Rules;
use super::{Ignores, Pattern, Tree};
use crate::model::{Diagnostic, Result, limits};

pub struct Walk<'a> {
    pub tree: &'a Tree,
    /// Nothing takes ignored files too.
    pub ignores: Option<&'a Ignores>,
}

pub struct Match {
    /// From the tree's root.
    pub path: String,
    pub is_folder: bool,
}

/// What one walk looks for.
struct Quest<'a> {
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
            return Ok(metadata.map(|it| Match { path, is_folder: it.is_dir() }).into_iter().collect());
        }
        self.tree.resolve(pattern.folder())?;
        self.search(pattern.folder(), pattern.depth(), pattern.names_hidden_files(), &|it| pattern.matches(&it.path))
    }

    /// Every file below `folder`, sorted.
    pub fn files_below(&self, folder: &str) -> Result<Vec<Match>> {
        self.search(&as_prefix(folder), usize::MAX, true, &|it| !it.is_folder)
    }

    fn search(&self, folder: &str, depth: usize, hidden: bool, wants: &dyn Fn(&Match) -> bool) -> Result<Vec<Match>> {
        let start = self.locate(folder);
        let rules = self.ignores.zip(start.parent()).map(|(ignores, parent)| ignores.rules_in(parent));
        if rules.as_ref().is_some_and(|rules| rules.ignore(&start, true)) {
            return Ok(Vec::new());
        }
        let mut quest = Quest { depth, hidden, wants, found: Vec::new(), links: Vec::new(), links_followed: 0 };
        self.visit(folder, 1, rules.unwrap_or_default(), &mut quest)?;
        Ok(quest.found)
    }

    fn visit(&self, folder: &str, level: usize, mut rules: Rules, quest: &mut Quest) -> Result<()> {
        let location = self.locate(folder);
        let children = self.list(folder, &location)?;
        if level > limits::DEPTH || quest.found.len().max(quest.links_followed) > limits::FILES {
            return Err(self.too_many(folder));
        }
        if self.ignores.is_some() && children.iter().any(|(name, _)| name == ".gitignore") {
            rules = rules.with_file_in(&location);
        }
        for (name, kind) in children {
            if name.eq_ignore_ascii_case(".git") || (name.starts_with('.') && !quest.hidden) {
                continue;
            }
            let path = location.join(&name);
            let is_folder = kind.is_dir() || (kind.is_symlink() && path.is_dir());
            if self.ignores.is_some_and(|ignores| rules.ignore(&path, kind.is_dir()) || ignores.excludes(&path)) {
                continue;
            }
            let child = Match { path: format!("{folder}{name}"), is_folder };
            let inner = (is_folder && level < quest.depth).then(|| as_prefix(&child.path));
            if (quest.wants)(&child) {
                if kind.is_symlink() {
                    self.tree.resolve(&child.path)?;
                }
                quest.found.push(child);
            }
            match inner {
                Some(inner) if kind.is_symlink() => self.visit_link(&inner, level + 1, rules.clone(), quest)?,
                Some(inner) => self.visit(&inner, level + 1, rules.clone(), quest)?,
                None => {}
            }
        }
        Ok(())
    }

    fn visit_link(&self, link: &str, level: usize, rules: Rules, quest: &mut Quest) -> Result<()> {
        let real = self.tree.resolve(link.trim_end_matches('/'))?;
        if quest.links.contains(&real) || self.locate(link).starts_with(&real) {
            return Ok(());
        }
        quest.links_followed += 1;
        quest.links.push(real);
        self.visit(link, level, rules, quest)?;
        quest.links.pop();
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
