//! Ctrl-C ends ctx at once, but not in the middle of writing.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

#[derive(Default)]
struct Flags {
    may_end: Arc<AtomicBool>,
    received: Arc<AtomicUsize>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags::default();
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal is a crash like any other, which the journal covers.
        let _ = flag::register_conditional_default(signal, Arc::clone(&flags.may_end));
        let _ = flag::register_usize(signal, Arc::clone(&flags.received), signal as usize);
    }
    flags
});

/// Holds back a request to end until `write` is done.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    FLAGS.may_end.store(false, Ordering::SeqCst);
    let result = write();
    FLAGS.may_end.store(true, Ordering::SeqCst);
    if let signal @ 1.. = FLAGS.received.load(Ordering::SeqCst) {
        let _ = low_level::emulate_default_handler(signal as i32);
    }
    result
}
