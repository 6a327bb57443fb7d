//! Permissions in the files of Cursor's CLI. Its editor reads none of them.

use serde_json::json;

use crate::clients::{Guardrails, Holds, Render, Why};
use crate::model::permission::{Anchor, PathGlob};
use crate::model::{Activity, Enforcement, Permission, Verdict, key_path};

pub fn add(render: &mut Render, all: &Guardrails) {
    let target = render.usual_target(Holds::Settings, "");
    for &(item, permission) in &all.permissions {
        let obstacle = match permission.verdict {
            Verdict::Ask => Some("has no list of what to ask about"),
            _ if render.is_behind_gateway(permission) && render.is_withheld_by_server(permission) => continue,
            _ if render.is_behind_gateway(permission) => Some("sees only the gateway"),
            Verdict::Allow if render.is_contested(permission, |it| it.verdict == Verdict::Ask) => {
                Some("would let it beat an `ask`")
            }
            // The brackets of a rule have no escape.
            _ if permission.pattern.contains(['(', ')']) => Some("cannot spell this rule"),
            _ => None,
        };
        let list = key_path(&["permissions", permission.verdict.into()]);
        let entry = |render: &Render, rule| render.member(&target, list.clone(), json!(rule), Why::define(item));
        if let Some(obstacle) = obstacle {
            render.lacks_lever(item, obstacle);
        } else if rules(render, permission).into_iter().filter_map(|rule| render.offer(entry(render, rule))).count() > 0
        {
            render.lacks_lever(item, "has no file for one person's rules in one project");
        } else if permission.verdict == Verdict::Deny {
            render.leaks(item, "the editor, which reads no such rule, and in the CLI whatever a script does");
        } else {
            render.fall_short(
                item,
                Enforcement::Partial,
                "only Cursor's CLI reads it",
                "add it to the editor's own allow-list",
            );
        }
    }
}

fn rules(render: &Render, permission: &Permission) -> Vec<String> {
    let pattern = &permission.pattern;
    let (tool, patterns) = match permission.activity {
        Activity::Shell => match pattern.split_once(' ') {
            Some((program, rest)) => ("Shell", vec![format!("{program}:{rest}"), format!("{program}:{rest} *")]),
            None => ("Shell", vec![pattern.clone()]),
        },
        Activity::Read => ("Read", paths(&permission.path())),
        Activity::Edit => ("Write", paths(&permission.path())),
        Activity::Fetch => ("WebFetch", vec![pattern.clone(), format!("*.{pattern}")]),
        Activity::Tool => {
            let (server, tool) = render.tool_of(permission);
            ("Mcp", vec![format!("{server}:{tool}")])
        }
    };
    patterns.iter().map(|pattern| format!("{tool}({pattern})")).collect()
}

/// A glob matches no more than it says, so a name that may be a folder's takes two.
fn paths(path: &PathGlob) -> Vec<String> {
    let start = match path.anchor {
        Anchor::Project => "",
        Anchor::Home => "~/",
        Anchor::Root => "/",
    };
    let inside = (!path.glob.ends_with("**")).then(|| format!("{start}{}/**", path.glob));
    [format!("{start}{}", path.glob)].into_iter().chain(inside).collect()
}
