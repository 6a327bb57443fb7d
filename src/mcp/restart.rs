//! `ctx restart`: asking the process that runs a server to restart it.
//!
//! That process holds a lock on a file in the state folder, and watches for a request beside it. No process id is
//! stored and no signal is sent, so a leftover file can hit nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::files::{Machine, Project};
use crate::model::{Code, Diagnostic, Digest, Result};
use crate::platform;

const RUNNING: &str = "running";
const REQUEST: &str = "request";
const ANSWER: &str = "answer";
/// For a running process to take a request.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);

/// A running server's entry.
pub(super) struct Beacon {
    path: PathBuf,
    _lock: File,
}

impl Beacon {
    pub fn light(project: &Project, name: &str) -> io::Result<Self> {
        let folder = folder(&project.machine);
        platform::create_private_folder(&folder)?;
        sweep(&folder);
        let file = tempfile::Builder::new().prefix(&prefix(&project.root, name)).tempfile_in(&folder)?;
        // Locked before it gets its name, so that it never looks like a leftover.
        file.as_file().lock()?;
        let path = file.path().with_extension(RUNNING);
        Ok(Self { _lock: file.persist(&path)?, path })
    }

    pub fn take_request(&self) -> bool {
        fs::remove_file(self.path.with_extension(REQUEST)).is_ok()
    }

    pub fn answer(&self, outcome: &Result<(), String>) {
        let _ = fs::write(self.path.with_extension(ANSWER), serde_json::json!(outcome).to_string());
    }
}

impl Drop for Beacon {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// Restarts the server `name` wherever it runs for `project`, and says so once it is back.
pub fn restart(project: &Project, name: &str) -> Result<String> {
    let prefix = prefix(&project.root, name);
    let mut beacons = sweep(&folder(&project.machine));
    beacons.retain(|path| path.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&prefix)));
    for beacon in &beacons {
        let _ = fs::remove_file(beacon.with_extension(ANSWER));
        let request = beacon.with_extension(REQUEST);
        fs::write(&request, "").map_err(|cause| Diagnostic::io("write", project.display(&request), &cause))?;
    }
    for beacon in &beacons {
        await_answer(beacon).map_err(|cause| Diagnostic::error(Code::ServerFailed, cause))?;
    }
    match beacons.len() {
        0 => Err(Diagnostic::error(Code::NotRunning, format!("ctx runs no server `{name}` in this project"))
            .with_help("only a server with `wrap`, or a loaded `on-demand` one, can be restarted under its client")),
        1 => Ok(format!("Restarted {name}.")),
        clients => Ok(format!("Restarted {name} for {clients} clients.")),
    }
}

/// Once the request is taken, the server's start-up timeout bounds the wait.
fn await_answer(beacon: &Path) -> Result<(), String> {
    let asked = Instant::now();
    loop {
        let answer = fs::read(beacon.with_extension(ANSWER)).ok();
        if let Some(outcome) = answer.and_then(|answer| serde_json::from_slice(&answer).ok()) {
            return outcome;
        }
        if !is_lit(beacon) || (asked.elapsed() > PATIENCE && beacon.with_extension(REQUEST).exists()) {
            return Err("the server's client has ended or is suspended".to_owned());
        }
        thread::sleep(POLL);
    }
}

fn folder(machine: &Machine) -> PathBuf {
    machine.state_dir().join("servers")
}

fn prefix(root: &Path, name: &str) -> String {
    format!("{}-", Digest::of(&[root.as_os_str().as_encoded_bytes(), name.as_bytes()].join(&0)))
}

/// Removes the entries of processes that have ended, and returns the others.
fn sweep(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let beacons = paths.filter(|path| path.extension().is_some_and(|extension| extension == RUNNING));
    let (lit, left_over): (Vec<_>, Vec<_>) = beacons.partition(|path| is_lit(path));
    left_over.iter().for_each(|path| remove(path));
    lit
}

fn is_lit(beacon: &Path) -> bool {
    File::open(beacon).is_ok_and(|file| file.try_lock_shared().is_err())
}

fn remove(beacon: &Path) {
    for extension in [RUNNING, REQUEST, ANSWER] {
        let _ = fs::remove_file(beacon.with_extension(extension));
    }
}
