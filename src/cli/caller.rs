//! What the commands that a client calls have in common. They never fetch, never wait long and never fail.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::App;
use crate::files::Project;
use crate::model::limits;

/// A client writes its input at once. A caller that leaves stdin open and silent has none.
const PATIENCE: Duration = Duration::from_millis(500);

/// The ctx project of the folder that the client names on stdin, or else of the current one.
pub fn project(app: &App) -> Option<Project> {
    let folder = named_folder().map_or(app.directory.clone(), |folder| app.directory.join(folder));
    Project::find(&folder, app.machine.clone()).ok().filter(Project::has_profile)
}

fn named_folder() -> Option<PathBuf> {
    if io::stdin().is_terminal() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    let read = move || {
        let input = io::stdin().lock().take(limits::PROFILE_BYTES);
        sender.send(Value::deserialize(&mut serde_json::Deserializer::from_reader(input)).ok())
    };
    std::thread::Builder::new().spawn(read).ok()?;
    let input = receiver.recv_timeout(PATIENCE).ok()??;
    input["workspace"]["current_dir"].as_str().or(input["cwd"].as_str()).map(PathBuf::from)
}
