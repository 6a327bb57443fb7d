//! One folder per repository and commit, with its `files` and a manifest of them. A folder appears whole, by one
//! rename, and is never changed, so concurrent runs need no lock. A pin's digest is that of the manifest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use globset::GlobBuilder;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::short_name;
use super::snapshot::Snapshot;
use crate::files::{self, Machine, Tree};
use crate::model::{Blob, Diagnostic, Digest, Result, limits};
use crate::platform;
use crate::state::Pin;

const MANIFEST: &str = "manifest.json";
const FILES: &str = "files";

/// Every lock holds digests of this structure's JSON, so its form is fixed.
#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    /// Each file's SHA-256, and whether it is executable.
    files: BTreeMap<String, (String, bool)>,
    left_out: Vec<String>,
}

/// A commit's files on disk, verified.
#[derive(Debug)]
pub struct Checkout {
    pub root: PathBuf,
    pub pin: Pin,
    left_out: Vec<String>,
}

impl Checkout {
    pub fn tree(&self, url: &str) -> Tree {
        Tree { root: self.root.clone(), edge: Some(self.root.clone()), label: format!("git:{}/", short_name(url)) }
    }

    /// A path that `pattern` reaches but the checkout lacks: a match, something in one, or a folder on the way.
    pub fn left_out(&self, pattern: &str) -> Option<&str> {
        if self.left_out.is_empty() {
            return None;
        }
        let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher();
        let reaches =
            |path: &Path| path.ancestors().any(|it| glob.is_match(it)) || Path::new(pattern).starts_with(path);
        self.left_out.iter().map(String::as_str).find(|path| reaches(Path::new(path)))
    }
}

pub struct Cache<'a> {
    machine: &'a Machine,
    folder: PathBuf,
}

impl<'a> Cache<'a> {
    /// Each repository has its own part, so that none can get at another's files by naming its commit.
    pub fn new(machine: &'a Machine, url: &str) -> Self {
        Self { machine, folder: machine.cache_dir().join("git").join(&Digest::full(url.as_bytes())[..32]) }
    }

    /// The checkout of `commit`, if the cache has it.
    pub fn open(&self, commit: &str) -> Result<Option<Checkout>> {
        let Ok(folder) = dunce::canonicalize(self.folder.join(commit)) else { return Ok(None) };
        verify(&folder, commit).map(Some).map_err(|path| {
            Diagnostic::error(
                "cache_tampered",
                format!("the cached copy has been changed since it was fetched: {path}"),
            )
            .with_help(format!("delete {}, and ctx fetches it again", self.machine.display(&folder)))
        })
    }

    /// An empty folder that goes when it is dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        // The repository may be a private one.
        let closed = platform::create_private_folder(&self.folder);
        closed.and_then(|()| TempDir::new_in(&self.folder)).map_err(|cause| self.unwritable(&cause))
    }

    pub fn store(&self, commit: &str, snapshot: &Snapshot) -> Result<Checkout> {
        let scratch = self.scratch()?;
        write(scratch.path(), snapshot).map_err(|cause| self.unwritable(&cause))?;
        // The rename fails where another run has stored the commit first, and its copy is as good.
        let moved = fs::rename(scratch.path(), self.folder.join(commit));
        self.open(commit)?.ok_or_else(|| self.unwritable(&moved.err().unwrap_or(io::ErrorKind::NotFound.into())))
    }

    fn unwritable(&self, cause: &io::Error) -> Diagnostic {
        Diagnostic::io("write to", self.machine.display(&self.folder), cause)
            .with_help("set XDG_CACHE_HOME to a folder that you can write to")
    }
}

fn write(folder: &Path, snapshot: &Snapshot) -> io::Result<()> {
    let root = folder.join(FILES);
    fs::create_dir(&root)?;
    for (path, blob) in &snapshot.files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&root))?;
        fs::write(&path, blob.bytes.as_slice())?;
        platform::chmod(&path, if blob.executable { 0o755 } else { 0o644 })?;
    }
    let files = snapshot.files.iter().map(|(path, blob)| (path.clone(), (Digest::full(&blob.bytes), blob.executable)));
    let manifest = Manifest { files: files.collect(), left_out: snapshot.left_out.iter().cloned().collect() };
    fs::write(folder.join(MANIFEST), serde_json::to_vec(&manifest)?)
}

/// The checkout in `folder`, or else the first path that differs from its manifest.
fn verify(folder: &Path, commit: &str) -> Result<Checkout, String> {
    let read = |path: &Path| files::read(path, "", limits::SOURCE_BYTES).ok().flatten();
    let text = read(&folder.join(MANIFEST)).ok_or(MANIFEST)?;
    let manifest: Manifest = serde_json::from_slice(&text.bytes).map_err(|_| MANIFEST)?;
    let root = folder.join(FILES);
    let mut walker = files::Walker::new(&root).map_err(|_| FILES)?;
    while let Some(entry) = walker.next() {
        let path = files::slashed(entry.path.strip_prefix(&root).unwrap_or(&entry.path));
        if entry.is_link || !(manifest.files.contains_key(&path) || (entry.is_folder && walker.enter(&entry).is_ok())) {
            return Err(path);
        }
    }
    // On one thread: one that waits for others takes up the next project, which would want the lock that it holds.
    for (path, (digest, executable)) in &manifest.files {
        let same = |blob: Blob| {
            Digest::full(&blob.bytes) == *digest && blob.executable == (*executable && platform::HAS_MODES)
        };
        if !read(&root.join(path)).is_some_and(same) {
            return Err(path.clone());
        }
    }
    let pin = Pin { commit: commit.to_owned(), digest: Digest::full(&text.bytes) };
    Ok(Checkout { root, pin, left_out: manifest.left_out })
}
