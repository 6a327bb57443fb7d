//! Reading the files that a plan is about, each once.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use crate::clients::{format_of, surface_of};
use crate::document::Document;
use crate::files::{Match, Project, Tree, Walk, to_source};
use crate::model::{Blob, Code, Diagnostic, Result, Source, Target, Write, limits};
use crate::plan::Observed;

pub fn observe(project: &Project, target: &Target, is_document: bool) -> Result<Observed> {
    let (tree, relative) = project.tree_of(target);
    let (name, (path, blob)) = (tree.name(&relative), read_output(&tree, &relative, is_document)?);
    let source = blob.clone().filter(|_| is_document).map(|blob| {
        tree.check_not_a_link(&relative, &blob.bytes)?;
        to_source(blob, &path, &name).map(|source| project.judged(source))
    });
    let (client, surface) = surface_of(project, target).unzip();
    let parse = |source: Arc<Source>| {
        let format = format_of(project, target);
        let parsed = match client {
            Some(client) => Document::parse_for(client, format, source.clone()),
            None => Document::parse(format, source.clone()),
        };
        let sides =
            |problem| Document::parse_sides(format, &source).map(|[ours, theirs]| (ours, Some(theirs))).ok_or(problem);
        parsed.map(|document| (document, None)).or_else(sides)
    };
    let (document, theirs) = source.map(|source| parse(source?)).transpose()?.unzip();
    let client_lock = surface.filter(|it| it.is_locked).map(|_| project.locate(target).with_added_extension("lock"));
    let is_link =
        blob.is_some() && Some(tree.locate(&relative)).is_some_and(|named| named != path && named.is_symlink());
    let route = project.route(target, &path);
    Ok(Observed {
        target: target.clone(),
        name,
        client,
        surface,
        path,
        route,
        is_link,
        blob,
        document,
        theirs: theirs.flatten(),
        client_lock,
    })
}

/// A folder in the place of a copy counts as no file. [`Folders`] sees whether it can make way.
fn read_output(tree: &Tree, relative: &str, is_document: bool) -> Result<(PathBuf, Option<Blob>)> {
    tree.read(relative, limits::FILE_BYTES)
        .or_else(|problem| tree.as_folder(relative).filter(|_| !is_document).map(|real| (real, None)).ok_or(problem))
}

/// Checks that nothing stands in the way of new files, except what the same plan deletes.
pub struct Folders<'a> {
    project: &'a Project,
    deleted: HashSet<&'a Path>,
    /// Whether each folder that was looked at exists.
    seen: HashMap<&'a Path, bool>,
}

impl<'a> Folders<'a> {
    pub fn obstacles(project: &'a Project, writes: &'a [Write]) -> Vec<Diagnostic> {
        let deleted = writes.iter().filter(|it| it.after.is_none()).map(|it| it.path.as_path()).collect();
        let mut folders = Self { project, deleted, seen: HashMap::default() };
        writes.iter().filter(|it| it.before.is_none()).filter_map(|new| folders.check_file(new).err()).collect()
    }

    fn check_file(&mut self, Write { target, path, .. }: &'a Write) -> Result<()> {
        if !self.exists(path.parent().unwrap_or(path))? || !path.is_dir() {
            return Ok(());
        }
        let (tree, relative) = self.project.tree_of(target);
        let inside = Walk { tree: &tree, git: None }.files_below(&relative)?;
        let goes = |file: &Match| tree.resolve(&file.path).is_ok_and(|real| self.deleted.contains(real.as_path()));
        if !inside.is_empty() && inside.iter().all(goes) { Ok(()) } else { tree.read(&relative, 0).map(drop) }
    }

    /// It is an error if a file stands in the way of `folder`.
    fn exists(&mut self, folder: &'a Path) -> Result<bool> {
        if let Some(&exists) = self.seen.get(folder) {
            return Ok(exists);
        }
        let project = self.project;
        let parent = folder.parent().filter(|_| folder != project.root).map_or(Ok(true), |it| self.exists(it))?;
        let metadata = (parent && !self.deleted.contains(folder)).then(|| folder.metadata().ok()).flatten();
        self.seen.insert(folder, metadata.as_ref().is_some_and(|it| it.is_dir()));
        if metadata.as_ref().is_some_and(|it| !it.is_dir()) {
            let name = project.display(folder);
            let content = crate::files::read(folder, &name, limits::PROFILE_BYTES).ok().flatten();
            content.map_or(Ok(()), |blob| project.tree().check_not_a_link(&name, &blob.bytes))?;
            let problem = Diagnostic::error(Code::NotAFolder, format!("{name} is a file, where a folder is needed"));
            return Err(problem.in_file(name).with_help("move it out of the way"));
        }
        Ok(metadata.is_some())
    }
}
