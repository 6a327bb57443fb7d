//! The notes that Claude keeps for itself on a repository. No exclude reaches them.

use super::Session;
use crate::clients::claude::{project_key, tokens};
use crate::clients::finder::settle;
use crate::model::{Absence, Found, Kind, Origin};

/// Claude sends no more than this.
const LINES: usize = 200;
const CHARACTERS: usize = 25_000;

const DISABLE: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";

pub fn find(session: &Session) -> Option<Found> {
    let (finder, project) = (&session.finder, session.finder.project);
    let folder = crate::clients::claude::logs::folder_name(&project_key(project));
    let home = session.home.as_ref().filter(|_| !project.global)?;
    let chosen = session.setting(&["autoMemoryDirectory"]).as_str().and_then(|path| session.folder(path));
    let folder = chosen.unwrap_or_else(|| home.dir.join("projects").join(folder).join("memory"));
    let file = finder.read(&folder.join("MEMORY.md"))?;
    let is_on = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
    let is_disabled = session.variable(DISABLE).is_some_and(is_on);
    let mut item = Found {
        key: "auto-memory".to_owned(),
        description: "Claude's own notes on this project".to_owned(),
        tokens: tokens::memory(sent(&file.text)),
        absence: is_disabled.then(|| Absence::Skipped(format!("{DISABLE} is set"))),
        switches: session.settings.iter().filter_map(|it| it.flag(&["autoMemoryEnabled"])).collect(),
        ..finder.item_in(&file, Kind::Memory, project.display(&file.path), Origin::Local)
    };
    settle(&mut item);
    (item.tokens > 0).then_some(item)
}

/// Whole lines, unless the first is too long.
fn sent(text: &str) -> &str {
    let lines = &text[..text.split_inclusive('\n').take(LINES).map(str::len).sum()];
    let Some((limit, _)) = lines.char_indices().nth(CHARACTERS) else { return lines };
    &lines[..lines[..limit].rfind('\n').unwrap_or(limit)]
}
