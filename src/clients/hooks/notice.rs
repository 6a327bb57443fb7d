//! The hook of `integrate hook`, which tells a starting session what needs attention.

use serde_json::{Value, json};

use crate::clients::finder::{Config, members};
use crate::clients::{Render, Why};
use crate::model::{Address, Slot, Target, key_path};

const COMMAND: &str = "ctx hook";
const EVENT: &[&str] = &["hooks", "SessionStart"];

fn group() -> Value {
    json!({ "hooks": [{ "type": "command", "command": COMMAND, "timeout": 10 }] })
}

/// Whether `slot` holds ctx's own hook.
pub fn is_hook(slot: &Slot) -> bool {
    slot.address.path() == EVENT && slot.address == Address::member(key_path(EVENT), &group())
}

/// Whether one of `files` runs the hook already, other than through ctx's own entry in `target`.
pub fn runs_anyway(render: &Render, target: &Target, files: &[Config]) -> bool {
    let own_file = render.view.project.locate(target);
    let runs_it = |group: &Value| members(&group["hooks"]).iter().any(|hook| hook["command"] == COMMAND);
    files.iter().any(|file| {
        let is_own = |found: &Value| file.path == own_file && *found == group();
        members(file.get(EVENT)).iter().any(|found| runs_it(found) && !is_own(found))
    })
}

pub fn add(render: &mut Render, target: &Target, why: Why) {
    render.put(render.member(target, key_path(EVENT), group(), why));
}
