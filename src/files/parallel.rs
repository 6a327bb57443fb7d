use std::sync::Once;

use rayon::prelude::*;

use crate::platform::heap;

/// Below this many jobs, starting threads costs more than it saves.
const WORTH_THREADS: usize = 96;
/// A thread that has run dry can take over all but this many of another's jobs.
const BATCH: usize = 16;
/// About what a command holds for each entry of a project.
const BYTES_PER_JOB: usize = 6 << 10;
/// The jobs are too short for more.
const MOST_THREADS: usize = 8;

/// Whether threads pay for so many jobs. The first time that they do, the calling thread joins the pool: each further
/// thread costs a start and a heap of its own.
fn start_threads_for(jobs: usize) -> bool {
    static POOL: Once = Once::new();
    let is_worth_it = jobs >= WORTH_THREADS;
    if is_worth_it {
        POOL.call_once(|| {
            // A second thread is there for the jobs of other callers.
            let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, MOST_THREADS));
            rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global().ok();
        });
    }
    is_worth_it
}

/// Maps `jobs` in order, on all cores if there are many.
pub fn map_in_parallel<'a, T: Sync, R: Send>(jobs: &'a [T], work: impl Fn(&'a T) -> R + Sync + Send) -> Vec<R> {
    map_side_by_side(jobs.len(), jobs, work)
}

/// Maps a few large `parts` in order, at the same time if they amount to so many `jobs`.
pub fn map_side_by_side<'a, T: Sync, R: Send>(
    jobs: usize,
    parts: &'a [T],
    work: impl Fn(&'a T) -> R + Sync + Send,
) -> Vec<R> {
    if !start_threads_for(jobs) {
        return parts.iter().map(work).collect();
    }
    let bytes = jobs * BYTES_PER_JOB / rayon::current_num_threads();
    let work = |part| {
        heap::expect(bytes);
        work(part)
    };
    let mut results = Vec::new();
    parts.par_iter().with_max_len(BATCH).map(work).collect_into_vec(&mut results);
    results
}

/// Runs both, at the same time if they amount to so many `jobs`.
pub fn side_by_side<A: Send, B: Send>(
    jobs: usize,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if start_threads_for(jobs) { rayon::join(a, b) } else { (a(), b()) }
}
