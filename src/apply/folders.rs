//! The folders that come and go with files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::files::Project;
use crate::model::{Target, Write};

/// For each write, how many folders above its file are missing and not needed by an earlier write.
pub fn missing<'a>(writes: impl Iterator<Item = &'a Write>) -> Vec<usize> {
    let mut seen = HashSet::default();
    let count = |write: &'a Write| {
        let above = write.path.ancestors().skip(1).filter(|_| write.before.is_none());
        above.take_while(|&folder| seen.insert(folder) && !folder.is_dir()).count()
    };
    writes.map(count).collect()
}

/// Removes up to `count` folders above `file`, as far as they are empty.
pub fn remove_above(file: &Path, count: usize) {
    for folder in file.ancestors().skip(1).take(count) {
        let _ = fs::remove_dir(folder);
    }
}

/// Removes the folders that deleting `targets` has emptied. A link to a folder stays, and so does that folder.
pub fn remove_emptied<'a>(project: &Project, targets: impl Iterator<Item = &'a Target>) {
    let mut folders = BTreeSet::<PathBuf>::new();
    for target in targets {
        let (tree, _) = project.tree_of(target);
        let may_go = |folder: &&Path| match target {
            Target::Project(_) | Target::Repository(_) => *folder != tree.root,
            Target::Git(_) => false,
            Target::User(_) => !project.machine.is_landmark(folder),
        };
        folders.extend(project.locate(target).ancestors().skip(1).take_while(may_go).map(Path::to_owned));
    }
    for folder in folders.iter().rev() {
        let _ = fs::remove_dir(folder);
    }
}

/// Removes `path` if it is a folder that holds nothing but empty folders.
pub fn remove_empty_tree(path: &Path) {
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|it| remove_empty_tree(&it.path()));
    let _ = fs::remove_dir(path);
}
