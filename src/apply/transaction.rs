//! Carries out a journal's writes, or takes them back.

use std::fs;
use std::io::{self, ErrorKind};
use std::sync::OnceLock;

use super::client_lock::ClientLock;
use super::file::Job;
use super::folders;
use super::journal::Journal;
use super::replay::OnConflict;
use super::step::Step;
use crate::document::Scaffolding;
use crate::files::{Project, map_in_parallel};
use crate::model::{Diagnostic, Result};
use crate::platform;

/// Stages all files first, so that a full disk shows before any has changed, and places the last one last.
/// `placed` tells of each job whether it is done.
pub fn carry_out(project: &Project, jobs: &[Job], placed: &mut Vec<bool>) -> Result<()> {
    let Some((last, others)) = jobs.split_last() else { return Ok(()) };
    let staged = map_in_parallel(jobs, |job| stage(job).map_err(|cause| job.failed(project, &cause)));
    staged.into_iter().collect::<Result<()>>()?;
    let failure = OnceLock::new();
    let place = |job: &Job| {
        let place = if job.write.client_lock.is_none() { Job::place } else { Job::run };
        failure.get().is_none() && place(job, project).map_err(|problem| failure.set(problem)).is_ok()
    };
    *placed = map_in_parallel(others, place);
    placed.push(place(last));
    failure.into_inner().map_or(Ok(()), Err)?;
    // A file system that journals commits the earlier renames with the last.
    last.write.path.parent().map_or(Ok(()), platform::sync_folder).map_err(|cause| last.failed(project, &cause))
}

/// A file that a client rewrites is staged later, under that client's lock.
fn stage(job: &Job) -> io::Result<()> {
    if job.write.client_lock.is_some() {
        return Ok(());
    }
    job.stage().or_else(|cause| match (cause.kind(), job.write.path.parent()) {
        (ErrorKind::NotFound, Some(folder)) => fs::create_dir_all(folder).and_then(|()| job.stage()),
        _ => Err(cause),
    })
}

/// Takes back the steps that are `placed`, and clears away what all of them staged. It can be repeated.
pub fn roll_back(project: &Project, journal: &Journal, placed: &[bool]) -> Result<()> {
    for (index, step) in journal.steps.iter().enumerate().rev() {
        let (tree, relative) = project.tree_of(&step.target);
        // What now lies behind a link out of the repository is no longer ctx's to touch.
        let Ok(path) = tree.resolve(&relative) else { continue };
        let temporary = Job::temporary(&path, &journal.id, index);
        if temporary.exists() {
            fs::remove_file(&temporary).map_err(|cause| Diagnostic::io("delete", temporary.display(), &cause))?;
        }
        if placed.get(index) == Some(&true) {
            take_back(project, step, &journal.id, index)?;
        }
        step.client_lock.iter().try_for_each(|lock| ClientLock::clear(lock, project))?;
        folders::remove_above(&path, step.new_folders);
    }
    Ok(())
}

/// What somebody has edited since stays as they left it, even if it no longer parses.
fn take_back(project: &Project, step: &Step, id: &str, index: usize) -> Result<()> {
    let reversal = match step.reverse(project, &Scaffolding::new(), OnConflict::Keep) {
        Err(problem) if problem.code != "io_error" => return Ok(()),
        reversal => reversal?,
    };
    let job = Job::new(reversal.write, id, index, reversal.mode);
    if job.changes_something() { job.run(project) } else { Ok(()) }
}
