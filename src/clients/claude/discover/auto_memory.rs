//! The notes that Claude keeps for itself on a repository. No exclude reaches them.

use super::Session;
use crate::clients::claude::{project_key, tokens};
use crate::clients::finder::settle;
use crate::model::{Found, Kind, Origin};

/// Claude sends no more than this.
const LINES: usize = 200;

pub fn find(session: &Session) -> Option<Found> {
    let (finder, project) = (&session.finder, session.finder.project);
    let folder = project_key(project).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let home = session.home.as_ref().filter(|_| !project.global)?;
    let file = finder.read(&home.dir.join("projects").join(folder).join("memory").join("MEMORY.md"))?;
    let sent: String = file.text.split_inclusive('\n').take(LINES).collect();
    let mut item = Found {
        key: "auto-memory".to_owned(),
        description: "Claude's own notes on this project".to_owned(),
        tokens: tokens::memory(&sent),
        switches: session.settings.iter().filter_map(|it| it.flag(&["autoMemoryEnabled"])).collect(),
        ..finder.item_in(&file, Kind::Memory, project.display(&file.path), Origin::Local)
    };
    settle(&mut item);
    (item.tokens > 0).then_some(item)
}
