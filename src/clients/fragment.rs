//! A `settings` fragment, taken apart into leaf keys and array members.

use serde_json::Value;

use super::{Render, Why};
use crate::model::{Diagnostic, Entry, KeyPath, Subject, Target, secrets};
use crate::sources::Fragment;

/// Why a client's fragment may not hold the value at a path, with what to do instead.
pub type Objection = fn(&[String], &Value) -> Option<(&'static str, &'static str)>;

/// The keys of the arrays whose order is their meaning, such as a command's words. Each is one leaf.
const SEQUENCES: &[&str] =
    &["args", "command", "fallbackModel", "notify", "project_doc_fallback_filenames", "status_line", "terminal_title"];

/// The entries that put `fragment` into `target`. What it may not hold is reported and left out.
pub fn entries(render: &mut Render, fragment: &Fragment, target: &Target, objection: Objection) -> Vec<Entry> {
    let mut leaves = Vec::new();
    collect(Vec::new(), fragment.document.value(), &mut leaves);
    let mut entries = Vec::new();
    for Leaf { path, value, is_member } in leaves {
        let name = path.join(".");
        let holds_token = secrets::find_token(&value.to_string())
            .map(|_| ("holds a credential", "keep it in the client's personal settings, or in the environment"));
        if let Some((reason, help)) = objection(&path, value).or(holds_token) {
            let problem = Diagnostic::error("refused_setting", format!("`{name}` {reason}")).with_help(help);
            let problem =
                fragment.document.span(&path).iter().fold(problem, |problem, span| problem.at(span, "set here"));
            render.out.diagnostics.push(problem.at(&fragment.span, "in this fragment"));
            continue;
        }
        let why = Why { subject: Subject::setting(name), asked_by: Some(fragment.span.clone()) };
        let entry = (if is_member { Render::member } else { Render::key })(render, target, path, value.clone(), why);
        entries.push(Entry { copy_of: Some(fragment.document.source().name.clone()), ..entry });
    }
    entries
}

struct Leaf<'a> {
    path: KeyPath,
    value: &'a Value,
    is_member: bool,
}

fn collect<'a>(path: KeyPath, value: &'a Value, leaves: &mut Vec<Leaf<'a>>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields.iter().filter(|(key, _)| !path.is_empty() || *key != "$schema") {
                collect([&path[..], std::slice::from_ref(key)].concat(), field, leaves);
            }
        }
        Value::Array(members) if path.last().is_none_or(|key| !SEQUENCES.contains(&key.as_str())) => {
            leaves.extend(members.iter().map(|value| Leaf { path: path.clone(), value, is_member: true }))
        }
        _ => leaves.push(Leaf { path, value, is_member: false }),
    }
}
