//! The text of `ctx.lock`. Every line stands alone, so that git merges it well and a conflict can be read.
//!
//! ```text
//! version 2
//! pin https://example.com/presets.git COMMIT ref=v2
//! a.json - created
//! a.json /servers created
//! agent tester DIGEST a/tester.md DIGEST b/tester.toml at=shared/tester.toml
//! disable agent Explore DIGEST a.json /permissions/deny[] borrowed
//! server github DIGEST a.json /servers/github adopted DIGEST b.toml /servers/github
//! skill pdf in=a/pdf in=b/pdf DIGEST SKILL.md DIGEST scripts/fill.py executable
//! ```
//!
//! An item's line lists its records: a digest, a file, perhaps an address in it, and flags. `like=` is a digest
//! that leaves out the file's layout. After `in=`, each record stands for one in each of those folders.
//! Version 1 has a line `FILE ADDRESS KIND NAME DIGEST FLAGS` for each record,
//! and a merge can leave lines of both versions in one lock.

mod line;
mod read;
mod words;
mod write;

pub use read::has_conflict_markers;

const VERSION: u64 = 2;
/// The address of a whole file.
const WHOLE: &str = "-";
/// What the records of a line share is copied into each. These two limits keep a small lock from taking much memory.
const MOST_FOLDERS: usize = 8;
const SHARED_BYTES: usize = 512;
