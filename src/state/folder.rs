//! Where a project's private state lives. Nothing that a repository holds has a say in that.
//!
//! A project is known by what the file system knows its folder by, which a move keeps and a copy does not.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::Project;
use crate::model::Digest;
use crate::platform;

/// A state folder, whose name is `IDENTITY-PATH-REPOSITORY`, each a digest.
#[derive(Clone, Debug)]
pub struct Folder {
    /// Where the state is now, if there is any.
    pub found: Option<PathBuf>,
    /// Where it belongs. That differs after a move, until [`Folder::settle`].
    pub path: PathBuf,
    pub(super) name: Name,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Name {
    pub identity: Digest,
    pub path: Digest,
    pub repository: Digest,
}

impl Folder {
    pub fn of(project: &Project) -> Self {
        let name = if project.global {
            let global = Digest::of(b"global");
            Name { identity: global, path: global, repository: global }
        } else {
            let shared = project.repository.as_ref().map_or(&project.root, |it| &it.common_dir);
            Name::of(&project.root, identity(shared))
        };
        let all = project.machine.state_dir().join("projects");
        let path = all.join(format!("{}-{}-{}", name.identity, name.path, name.repository));
        let found = if path.exists() { Some(path.clone()) } else { name.find(&list(&all)).cloned() };
        Self { found, path, name }
    }

    /// Makes the folder exist at `path`.
    pub fn settle(&mut self) -> io::Result<()> {
        match &self.found {
            Some(found) if *found == self.path => {}
            Some(found) if Name::parse(found).is_some_and(|it| it.identity == self.name.identity) => {
                fs::rename(found, &self.path)?;
            }
            // The folder that had this path may live on elsewhere, so it keeps its state too.
            Some(found) => copy(found, &self.path)?,
            None => platform::create_private_folder(&self.path)?,
        }
        self.found = Some(self.path.clone());
        Ok(())
    }

    /// Every project's state folder.
    pub(super) fn all(&self) -> Vec<(Name, PathBuf)> {
        self.path.parent().map(list).unwrap_or_default()
    }
}

impl Name {
    pub fn of(root: &Path, repository: Digest) -> Self {
        Self { identity: identity(root), path: digest(root), repository }
    }

    fn parse(folder: &Path) -> Option<Self> {
        let mut parts = folder.file_name()?.to_str()?.split('-').map(|part| part.parse().ok());
        Some(Self { identity: parts.next()??, path: parts.next()??, repository: parts.next()?? })
    }

    /// This project's own folder, or else that of the last project at its path, as after a restore from a backup.
    pub fn find<'a>(&self, folders: &'a [(Self, PathBuf)]) -> Option<&'a PathBuf> {
        let own = folders.iter().find(|(name, _)| name.identity == self.identity);
        let at_path = folders.iter().filter(|(name, _)| name.path == self.path);
        let found = own.or_else(|| at_path.max_by_key(|(_, path)| path.metadata().and_then(|it| it.modified()).ok()));
        found.map(|(_, path)| path)
    }
}

fn list(all: &Path) -> Vec<(Name, PathBuf)> {
    let paths = fs::read_dir(all).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter_map(|path| Some((Name::parse(&path)?, path))).collect()
}

pub(super) fn identity(folder: &Path) -> Digest {
    platform::identity(folder).map_or_else(|| digest(folder), |identity| Digest::of(identity.as_bytes()))
}

fn digest(path: &Path) -> Digest {
    Digest::of(path.as_os_str().as_encoded_bytes())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let partial = to.with_extension("partial");
    platform::create_private_folder(&partial)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        fs::copy(entry.path(), partial.join(entry.file_name()))?;
    }
    fs::rename(partial, to)
}
