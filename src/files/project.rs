//! The folder that a profile governs, and the git repository around it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::tree::within;
use super::{Machine, Reads, Tree, read_source, slashed};
use crate::model::{Diagnostic, Result, Target, limits};

pub const PROFILE: &str = "ctx.kdl";
pub const LOCAL_PROFILE: &str = "ctx.local.kdl";
pub const LOCK: &str = "ctx.lock";

#[derive(Clone, Debug)]
pub struct Project {
    /// The folder of `ctx.kdl`, which need not exist yet. Absolute, with links resolved.
    pub root: PathBuf,
    pub repository: Option<Repository>,
    /// Whether this is the profile for the user's own client files.
    pub global: bool,
    pub machine: Machine,
    pub reads: Reads,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    /// The root of this checkout.
    pub checkout: PathBuf,
    /// The root of the main checkout, which differs in a linked worktree.
    pub main: PathBuf,
    /// This checkout's git folder.
    pub git_dir: PathBuf,
    /// The git folder that all worktrees share.
    pub common_dir: PathBuf,
}

impl Project {
    /// The nearest profile at or above `start` in its repository. Without one, the repository's root, or `start`.
    pub fn find(start: &Path, machine: Machine) -> Result<Self> {
        let start = dunce::canonicalize(start).map_err(|cause| Diagnostic::io("enter", start.display(), &cause))?;
        let repository = Repository::find(&start);
        let checkout = repository.as_ref().map(|repository| repository.checkout.as_path());
        let mut within = start.ancestors().take_while(|folder| checkout.is_none_or(|root| folder.starts_with(root)));
        let root = within.find(|folder| has_profile(folder)).or(checkout).unwrap_or(&start).to_owned();
        Ok(Self { root, repository, global: false, machine, reads: Reads::default() })
    }

    pub fn global(machine: Machine) -> Self {
        let folder = machine.config_dir();
        let root = dunce::canonicalize(&folder).unwrap_or(folder);
        Self { root, repository: None, global: true, machine, reads: Reads::default() }
    }

    /// The projects around this one in its checkout, the nearest first.
    pub fn outer(&self) -> impl Iterator<Item = Self> {
        let folders = self.root.ancestors().skip(1).take_while(|folder| folder.starts_with(self.checkout()));
        folders
            .filter(|folder| folder.join(PROFILE).exists())
            .map(|folder| Self { root: folder.into(), ..self.clone() })
    }

    /// What a command in a hint needs in order to reach this profile.
    pub fn flag(&self) -> &'static str {
        if self.global { " --global" } else { "" }
    }

    pub fn has_profile(&self) -> bool {
        has_profile(&self.root)
    }

    /// The root of this checkout, or of the project outside git.
    pub fn checkout(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, |repository| &repository.checkout)
    }

    /// The project's own path in its checkout. Empty at the root.
    pub fn folder(&self) -> String {
        self.root.strip_prefix(self.checkout()).map(slashed).unwrap_or_default()
    }

    /// The root of the main checkout, or of the project outside git.
    pub fn main_checkout(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, |repository| &repository.main)
    }

    /// The files that git tracks at or below `paths`.
    pub fn tracked(&self, paths: &[&str]) -> Vec<String> {
        let mut git = Command::new("git");
        git.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--"]).args(paths);
        let output =
            self.repository.as_ref().and_then(|_| git.current_dir(&self.root).stdin(Stdio::null()).output().ok());
        let listed = output.map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect()
    }

    pub fn tree(&self) -> Tree {
        let edge = (!self.global).then(|| self.checkout().to_owned());
        let label = if self.global { format!("{}/", self.machine.display(&self.root)) } else { String::new() };
        Tree { root: self.root.clone(), edge, label }
    }

    /// The tree that `target` lies in, and its path there.
    pub fn tree_of(&self, target: &Target) -> (Tree, String) {
        let tree = |root: &Path, edge: Option<&Path>| {
            let label = if root == self.root { String::new() } else { format!("{}/", self.display(root)) };
            Tree { root: root.to_owned(), edge: edge.map(Path::to_owned), label }
        };
        match target {
            Target::Project(path) => (self.tree(), path.clone()),
            Target::Repository(path) => (tree(self.main_checkout(), Some(self.main_checkout())), path.clone()),
            Target::Git(path) => {
                let git = self.repository.as_ref().map_or(&self.root, |it| &it.common_dir);
                (tree(git, Some(git)), path.clone())
            }
            Target::User(path) => {
                (tree(path.parent().unwrap_or(path), None), slashed(Path::new(path.file_name().unwrap_or_default())))
            }
        }
    }

    /// The absolute path of `target`, with links left as they are.
    pub fn locate(&self, target: &Target) -> PathBuf {
        if let Target::Project(path) = target {
            return within(&self.root, path);
        }
        let (tree, path) = self.tree_of(target);
        tree.root.join(path)
    }

    /// `target` as users see it.
    pub fn name(&self, target: &Target) -> String {
        let (tree, path) = self.tree_of(target);
        tree.name(&path)
    }

    /// `path` from the project's root, from `~/`, or else absolute.
    pub fn display(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(rest) if !self.global => slashed(rest),
            _ => self.machine.display(path).trim_end_matches('/').to_owned(),
        }
    }
}

impl Repository {
    /// Nothing where `.git` claims the git folder of another checkout, as one from an archive might.
    pub fn find(start: &Path) -> Option<Self> {
        let marked = |folder| Some((folder, fs::symlink_metadata(Path::join(folder, ".git")).ok()?));
        let (checkout, marker) = start.ancestors().find_map(marked)?;
        let dot_git = checkout.join(".git");
        if marker.is_dir() {
            let (checkout, main) = (checkout.to_owned(), checkout.to_owned());
            return Some(Self { checkout, main, git_dir: dot_git.clone(), common_dir: dot_git });
        }
        let git_dir = if dot_git.is_dir() { dunce::canonicalize(&dot_git).ok() } else { pointer(&dot_git, "gitdir:") };
        let git_dir = git_dir.filter(|it| !it.ends_with(".git") && it.join("HEAD").exists())?;
        let common_dir = pointer(&git_dir.join("commondir"), "");
        let is_worktree_of = |common: &PathBuf| {
            git_dir.parent() == Some(&common.join("worktrees"))
                && pointer(&git_dir.join("gitdir"), "").is_none_or(|back| back == dot_git)
        };
        common_dir.as_ref().is_none_or(is_worktree_of).then_some(())?;
        let main = common_dir.as_deref().filter(|it| it.ends_with(".git")).and_then(Path::parent).unwrap_or(checkout);
        let (checkout, main) = (checkout.to_owned(), main.to_owned());
        Some(Self { checkout, main, common_dir: common_dir.unwrap_or_else(|| git_dir.clone()), git_dir })
    }

    /// The roots of all checkouts that still exist, the main one first.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let linked = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let mut roots: Vec<_> =
            linked.filter_map(|it| Some(pointer(&it.path().join("gitdir"), "")?.parent()?.to_owned())).collect();
        roots.retain(|root| *root != self.main);
        roots.sort();
        roots.insert(0, self.main.clone());
        roots
    }
}

fn has_profile(folder: &Path) -> bool {
    [PROFILE, LOCAL_PROFILE].iter().any(|name| folder.join(name).exists())
}

/// Follows one of git's one-line files that name another path.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let source = read_source(file, "", limits::PROFILE_BYTES).ok()??;
    dunce::canonicalize(file.parent()?.join(source.text.strip_prefix(prefix)?.trim())).ok()
}
