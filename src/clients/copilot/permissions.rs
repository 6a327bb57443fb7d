//! Copilot has no file for a project's permissions, so nearly all of them are left to the guard.

use crate::clients::{Guardrails, Render};
use crate::model::permission::Anchor;
use crate::model::{Activity, Origin, Verdict};

pub fn add(render: &mut Render, all: &Guardrails) {
    for &(item, permission) in &all.permissions {
        match (permission.verdict, permission.activity) {
            (Verdict::Allow, Activity::Read) if permission.path().anchor == Anchor::Project => {}
            _ if render.is_withheld_by_server(permission) && item.origin != Origin::Local => {}
            _ => render.lacks_lever(item, "has no file for a project's permissions"),
        }
    }
}
