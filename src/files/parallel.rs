use rayon::prelude::*;

/// Below this many jobs, starting threads costs more than it saves.
const WORTH_THREADS: usize = 96;

/// Maps `jobs` in order, on all cores if there are many.
pub fn map_in_parallel<T: Sync, R: Send>(jobs: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if jobs.len() < WORTH_THREADS { jobs.iter().map(work).collect() } else { jobs.par_iter().map(work).collect() }
}
