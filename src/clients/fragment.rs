//! A `settings` fragment, taken apart into leaf keys and array members.

use std::sync::Arc;

use serde_json::Value;

use super::{Render, Why, hooks};
use crate::model::{Code, Diagnostic, Entry, KeyPath, Subject, Target, secrets};
use crate::sources::Fragment;

/// Why a client's fragment may not hold the value at a path, with what to do instead.
pub type Objection = fn(&[String], &Value) -> Option<(&'static str, &'static str)>;

pub const HAS_WORDS: &str = "is set by the profile's own words";

/// The keys of the arrays whose order is their meaning, such as a command's words. Each is one leaf.
const SEQUENCES: &[&str] =
    &["args", "command", "fallbackModel", "notify", "project_doc_fallback_filenames", "status_line", "terminal_title"];

/// The sections in which a client adds up the lists of all its files, so that an empty one says nothing.
const ADDED_UP: &[&str] = &["hooks", "permissions", "sandbox"];

/// The entries that put `fragment` into `target`. What it may not hold is reported and left out.
pub fn entries(render: &mut Render, fragment: &Fragment, target: &Target, objection: Objection) -> Vec<Entry> {
    let mut leaves = Vec::new();
    collect(Vec::new(), fragment.document.value(), &mut leaves);
    let mut entries = Vec::new();
    for Leaf { path, value, is_member } in leaves {
        if !is_member && is_empty_list(value) && is_idle(render, &path, objection) {
            continue;
        }
        let name = path.join(".");
        let holds_token = secrets::find_token(&value.to_string())
            .map(|_| ("holds a credential", "keep it in the client's personal settings, or in the environment"));
        if let Some((reason, help)) = objection(&path, value).or(holds_token) {
            let problem = Diagnostic::error(Code::RefusedSetting, format!("`{name}` {reason}")).with_help(help);
            let problem = problem.at(fragment.document.span(&path).as_ref(), "set here");
            render.out.diagnostics.push(problem.at(&fragment.span, "in this fragment"));
            continue;
        }
        if let Some(script) = (is_member && path[0] == "hooks").then(|| hooks::missing_script(render, value)).flatten()
        {
            let problem =
                Diagnostic::warning(Code::MissingScript, format!("a hook runs {script}, which the project lacks"));
            let help = "write it as a `hook` with a `script`, which brings its file along";
            let problem = problem.at(fragment.document.span(&path).as_ref(), "set here").with_help(help);
            render.out.diagnostics.push(problem.at(&fragment.span, "in this fragment"));
        }
        let why = Why { subject: Subject::setting(name), asked_by: Some(fragment.span.clone()) };
        let entry = (if is_member { Render::member } else { Render::key })(render, target, path, value.clone(), why);
        entries.push(Entry { copy_of: Some(fragment.document.source().name.clone()), ..entry });
    }
    entries
}

fn is_empty_list(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
}

/// Whether an empty list at `path` has nothing to say. Elsewhere it means "none", as in `allowedMcpServers`.
fn is_idle(render: &Render, path: &[String], objection: Objection) -> bool {
    let fills_it = |fragment: &Arc<Fragment>| {
        fragment.client == render.client && fragment.document.get(path).is_some_and(|it| !is_empty_list(it))
    };
    !is_sequence(path)
        && (path.first().is_none_or(|section| ADDED_UP.contains(&section.as_str()))
            || objection(path, &Value::Array(Vec::new())).is_some()
            || render.view.context.fragments.iter().any(fills_it))
}

fn is_sequence(path: &[String]) -> bool {
    path.last().is_some_and(|key| SEQUENCES.contains(&key.as_str()))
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
        Value::Array(members) if !members.is_empty() && !is_sequence(&path) => {
            leaves.extend(members.iter().map(|value| Leaf { path: path.clone(), value, is_member: true }))
        }
        _ => leaves.push(Leaf { path, value, is_member: false }),
    }
}
