//! A text that is costly to work out, remembered for as long as the files that it depends on look the same.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::files;
use crate::model::{Digest, limits};
use crate::platform;

/// The longest that a change goes unnoticed if it touches none of the inputs.
const LIFETIME: Duration = Duration::from_secs(10);
/// File times lag behind the clock by up to a tick of the kernel's.
const TICK: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
struct Memo {
    text: String,
    made: SystemTime,
    inputs: Vec<PathBuf>,
    fingerprint: Digest,
}

/// The text that `file` remembers, or else the one that `work` makes, along with the files and folders that it read.
pub fn remembered(file: &Path, work: impl FnOnce() -> (String, Vec<PathBuf>)) -> String {
    if let Some(memo) = read(file).filter(Memo::holds) {
        return memo.text;
    }
    let made = SystemTime::now();
    let (text, inputs) = work();
    let stamps = stamps(&inputs);
    let during_work = made - TICK..=SystemTime::now();
    let memo = Memo { text, made, inputs, fingerprint: fingerprint(&stamps) };
    if !stamps.iter().flatten().any(|(modified, _)| during_work.contains(modified)) {
        // Without a memo the next call is only slower.
        let _ = write(file, &memo);
    }
    memo.text
}

impl Memo {
    fn holds(&self) -> bool {
        self.made.elapsed().is_ok_and(|age| age < LIFETIME) && fingerprint(&stamps(&self.inputs)) == self.fingerprint
    }
}

/// When a file was last written, and its length. Nothing for a missing one.
type Stamp = Option<(SystemTime, u64)>;

fn stamps(paths: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |metadata: fs::Metadata| Some((metadata.modified().ok()?, metadata.len()));
    paths.iter().map(|path| path.metadata().ok().and_then(stamp)).collect()
}

fn fingerprint(stamps: &[Stamp]) -> Digest {
    Digest::of(&serde_json::to_vec(stamps).unwrap_or_default())
}

fn read(file: &Path) -> Option<Memo> {
    serde_json::from_slice(&files::read(file, "", limits::FILE_BYTES).ok()??.bytes).ok()
}

fn write(file: &Path, memo: &Memo) -> io::Result<()> {
    platform::create_private_folder(file.parent().unwrap_or(file))?;
    files::replace(file, &serde_json::to_vec(memo)?)
}
