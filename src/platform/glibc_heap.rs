//! Hints for glibc's allocator. Left alone, it spends a fifth of a large project's time on getting pages.

use std::cell::Cell;
use std::hint::black_box;

const HUGE_PAGE: usize = 2 << 20;
/// By how much a heap grows at a time. What is not touched costs no memory.
const STEP: usize = 32 << 20;
/// A block of this size stays out of the heaps, so that it goes back to the system when it is freed.
const OWN_MAPPING: usize = 2 * HUGE_PAGE;

/// Call it before any thread starts.
pub fn grow_in_large_steps() {
    // SAFETY: the calls only set numbers.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, STEP as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, OWN_MAPPING as i32);
    }
}

/// Gives the calling thread's heap huge pages for its next `bytes`, as far as those fill them and the system has them.
/// Only a thread's first large expectation counts.
pub fn expect(bytes: usize) {
    thread_local!(static IS_ADVISED: Cell<bool> = const { Cell::new(false) });
    let length = bytes.min(STEP) / HUGE_PAGE * HUGE_PAGE;
    if length <= HUGE_PAGE || IS_ADVISED.replace(true) {
        return;
    }
    // A gap this large is rare, so the block lies at the end of the heap.
    let probe = black_box(Vec::<u8>::with_capacity(256 << 10));
    let end = probe.as_ptr().addr();
    drop(probe);
    let start = end.next_multiple_of(HUGE_PAGE);
    // SAFETY: this advice changes no content, and fails harmlessly where nothing is mapped.
    unsafe { libc::madvise(std::ptr::without_provenance_mut(start), length, libc::MADV_HUGEPAGE) };
    // Passes over the small pages before the first huge one.
    black_box(Vec::<u8>::with_capacity(start - end)).leak();
}
