//! The words of a change that the model asks for: the question to the user, and the answer to the model.

use serde_json::Value;

use crate::engine::{self, Resolution, Startable, Wish};
use crate::files::Project;
use crate::model::Diagnostics;
use crate::model::secrets::MASK;
use crate::plan::Plan;
use crate::report::style::uncoloured;
use crate::report::terminal::one_line;
use crate::report::{self, notes, runs};

/// Puts a question to the user. Nothing if the client cannot ask.
pub type AskUser<'a> = &'a dyn Fn(&str) -> Option<bool>;

/// `call` is the tool call that asks for it.
pub fn make(project: &Project, wish: &Wish, call: &Value, ask_user: AskUser) -> Result<String, Diagnostics> {
    let approves = |pending: &[Startable]| {
        let mut question =
            format!("The model asks ctx to run this on your machine.\n\n{}", runs::to_approve(project, pending));
        // What the model wrote is no secret from the user, and must not hide behind a mask.
        if question.contains(MASK) {
            question += &format!("\nIts request in full: {}", one_line(&call.to_string()));
        }
        ask_user(&uncoloured(&question))
    };
    let describe = |resolution: &Resolution, plan: &Plan, unapproved: &[String]| {
        let mut text = report::plan::with_notes(resolution, plan) + notes::reload(plan);
        if let Wish::Switch(name) = wish {
            text += &format!("Profile: {}\n", name.as_deref().unwrap_or("none"));
        }
        for name in unapproved {
            text +=
                &format!("`{name}` is saved but not approved. It runs once the user approves it with `ctx apply`.\n");
        }
        uncoloured(&text) + "This is saved and applied."
    };
    engine::grant(project, wish, approves, describe)
}
