//! Making a change for the model: plan, ask the user about whatever would start, and apply.

use serde_json::Value;

use super::edit::Edit;
use crate::apply::Session;
use crate::engine::{Draft, Request, Resolution, Snapshot, Startable};
use crate::files::{LOCAL_PROFILE, PROFILE, Project};
use crate::model::secrets::MASK;
use crate::model::{Diagnostic, Diagnostics, Kind, Scope, Subject, Verb};
use crate::plan::{Action, Goal, Plan};
use crate::report::style::uncoloured;
use crate::report::terminal::one_line;
use crate::report::{self, notes, runs};

/// Puts a question to the user. Nothing if the client cannot ask.
pub type AskUser<'a> = &'a dyn Fn(&str) -> Option<bool>;

pub enum Change {
    Edit(Edit),
    Switch(Option<String>),
}

/// A change that is not written yet.
struct Proposal<'a> {
    change: &'a Change,
    snapshot: Snapshot,
    request: Request,
    /// The names and digests of what could start before the change.
    known: Vec<(String, String)>,
}

/// `call` is the tool call that asks for `change`.
pub fn make(project: &Project, change: &Change, call: &Value, ask_user: AskUser) -> Result<String, Diagnostics> {
    // The user may take minutes, so the project is not locked yet, and the change is worked out again afterwards.
    let approved = Proposal::new(project, change)?.ask(call, ask_user)?;
    let session = Session::begin(project)?;
    let mut proposal = Proposal::new(project, change)?;
    proposal.snapshot.saved.approvals.extend(approved);
    let unapproved = identities(proposal.needing_approval(&proposal.resolve()?)?);
    unapproved.iter().for_each(|(name, _)| proposal.snapshot.saved.withhold(name.clone()));

    let resolution = proposal.resolve()?;
    let plan = personal_plan(&resolution)?;
    let mut text = report::plan::with_notes(&resolution, &plan, Goal::Converge) + notes::reload(&plan);
    if let Change::Switch(name) = change {
        text += &format!("Profile: {}\n", name.as_deref().unwrap_or("none"));
    }
    for (name, _) in unapproved {
        text += &format!("`{name}` is saved but not approved. It runs once the user approves it with `ctx apply`.\n");
    }
    resolution.commit(&session, plan)?;
    Ok(uncoloured(&text) + "This is saved and applied.")
}

impl<'a> Proposal<'a> {
    fn new(project: &Project, change: &'a Change) -> Result<Self, Diagnostics> {
        let (mut snapshot, mut request) =
            (Snapshot::take(project.clone(), Scope::Personal)?, Request::without_fetching());
        let now = snapshot.resolve(&request)?;
        let known = identities(now.startables());
        match change {
            Change::Switch(name) => snapshot.switch_to(name.as_deref(), &request)?,
            Change::Edit(edit) => {
                let draft = Draft::of(project, if project.global { PROFILE } else { LOCAL_PROFILE })?;
                request.drafts.extend(Some(edit.apply(&now, draft)?).filter(Draft::is_changed));
            }
        }
        Ok(Self { change, snapshot, request, known })
    }

    fn resolve(&self) -> Result<Resolution<'_>, Diagnostics> {
        self.snapshot.resolve(&self.request)
    }

    /// A client starts a personal definition unasked, so writing one counts as starting it.
    fn needing_approval<'r>(&self, after: &'r Resolution) -> Result<Vec<Startable<'r>>, Diagnostics> {
        let plan = personal_plan(after)?;
        let mut unapproved = after.unapproved();
        unapproved.retain(|startable @ Startable { name, .. }| {
            let subject = Subject::item(Verb::Define, Kind::Server, *name);
            let mut writes = plan.changes.iter().filter(|it| matches!(it.action, Action::Create | Action::Update));
            writes.any(|change| change.subject == subject)
                || matches!(self.change, Change::Edit(edit) if edit.defines() == Some(name))
                || !self.known.iter().any(|known| known.0 == *name && known.1 == startable.digest())
        });
        Ok(unapproved)
    }

    /// The approvals that the user gives. A refusal ends the change.
    fn ask(&self, call: &Value, ask_user: AskUser) -> Result<Vec<(String, String)>, Diagnostics> {
        let after = self.resolve()?;
        let pending = self.needing_approval(&after)?;
        if pending.is_empty() {
            return Ok(Vec::new());
        }
        let commands = runs::to_approve(&self.snapshot.project, &pending);
        let mut question = format!("The model asks ctx to run this on your machine.\n\n{commands}");
        // What the model wrote is no secret from the user, and must not hide behind a mask.
        if question.contains(MASK) {
            question += &format!("\nIts request in full: {}", one_line(&call.to_string()));
        }
        match ask_user(&uncoloured(&question)) {
            Some(true) => Ok(identities(pending)),
            Some(false) => {
                Err(Diagnostic::error("declined", "the user has not approved it, so nothing was changed").into())
            }
            None => Ok(Vec::new()),
        }
    }
}

/// What the team shares, and what somebody has edited by hand, is for the user to settle.
fn personal_plan(resolution: &Resolution) -> Result<Plan, Diagnostics> {
    let plan = resolution.plan(Goal::Converge, false)?;
    match plan.changes.iter().find(|change| change.scope == Scope::Shared || change.action == Action::Conflict) {
        Some(change) => Err(Diagnostic::error("apply_first", format!("{} differs from the profile", change.file))
            .with_help("nothing was changed; the user has to run `ctx apply` first")
            .into()),
        None => Ok(plan),
    }
}

fn identities(startables: Vec<Startable>) -> Vec<(String, String)> {
    startables.into_iter().map(|startable| (startable.name.to_owned(), startable.digest())).collect()
}
