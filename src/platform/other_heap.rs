//! Only glibc's allocator takes hints.

pub fn grow_in_large_steps() {}

pub fn expect(_bytes: usize) {}
