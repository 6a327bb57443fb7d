//! Reading and writing many files at once.

use rayon::prelude::*;

/// Below this many files, starting threads costs more than it saves.
const WORTH_THREADS: usize = 96;

/// Maps `jobs` in order, on all cores if there are many.
pub fn map_in_parallel<'a, T: Sync, R: Send>(jobs: &'a [T], work: impl Fn(&'a T) -> R + Sync + Send) -> Vec<R> {
    map_side_by_side(jobs.len(), jobs, work)
}

/// Maps a few large `parts` in order, at the same time if they amount to so many `files`.
pub fn map_side_by_side<'a, T: Sync, R: Send>(
    files: usize,
    parts: &'a [T],
    work: impl Fn(&'a T) -> R + Sync + Send,
) -> Vec<R> {
    if files < WORTH_THREADS { parts.iter().map(work).collect() } else { parts.par_iter().map(work).collect() }
}
