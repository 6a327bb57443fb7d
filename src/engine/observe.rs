//! Reading the files that a plan is about, each once.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::clients::{adapter, owner_of};
use crate::document::{Document, Format};
use crate::files::{Project, to_source};
use crate::model::{Diagnostic, Result, Target, limits};
use crate::plan::Observed;

pub fn observe(project: &Project, target: &Target, is_document: bool) -> Result<Observed> {
    let (tree, relative) = project.tree_of(target);
    let (name, (path, blob)) = (tree.name(&relative), project.reads.read(&tree, &relative)?);
    let source = blob.clone().filter(|_| is_document).map(|blob| {
        tree.check_not_a_link(&relative, &blob.bytes)?;
        to_source(blob, &path, &name).map(|source| project.judged(source))
    });
    let document = source.map(|source| Document::parse(Format::of(target), source?)).transpose()?;
    let client = owner_of(project, target);
    let client_lock = client.and_then(|client| adapter(client).lock_of(project, target));
    let is_link =
        blob.is_some() && Some(tree.locate(&relative)).is_some_and(|named| named != path && named.is_symlink());
    Ok(Observed { target: target.clone(), name, client, path, is_link, blob, document, client_lock })
}

/// Checks that the folders of new files can be made, looking at each once.
#[derive(Default)]
pub struct Folders(HashMap<PathBuf, bool>);

impl Folders {
    /// Whether `folder` exists. It is an error if a file stands in its way.
    pub fn check(&mut self, project: &Project, folder: &Path) -> Result<bool> {
        if let Some(&exists) = self.0.get(folder) {
            return Ok(exists);
        }
        let parent =
            folder.parent().filter(|_| folder != project.root).map_or(Ok(true), |it| self.check(project, it))?;
        let metadata = parent.then(|| folder.metadata().ok()).flatten();
        self.0.insert(folder.to_owned(), metadata.as_ref().is_some_and(|it| it.is_dir()));
        if metadata.as_ref().is_some_and(|it| !it.is_dir()) {
            let name = project.display(folder);
            let content = crate::files::read(folder, &name, limits::PROFILE_BYTES).ok().flatten();
            content.map_or(Ok(()), |blob| project.tree().check_not_a_link(&name, &blob.bytes))?;
            let problem = Diagnostic::error("not_a_folder", format!("{name} is a file, where a folder is needed"));
            return Err(problem.in_file(name).with_help("move it out of the way"));
        }
        Ok(metadata.is_some())
    }
}
