//! A first profile, from whatever the clients' files hold.

use super::proposal::{Proposal, Section};
use super::survey::Survey;
use super::{Adopter, Notes};
use crate::clients::claude;
use crate::engine::{Draft, Request, Resolution, Snapshot, Toggle};
use crate::files::{PROFILE, Project};
use crate::model::{Client, Diagnostic, Diagnostics};
use crate::profile::edit::starting_text;

const EXAMPLES: &str = r#"
// Uncomment what you need.
//
// use "builtin:lean"                      // drops built-in context that is rarely used
//
// server github {
//     url "https://api.githubcopilot.com/mcp/"
//     header Authorization "Bearer ${GITHUB_TOKEN}"
// }
//
// memory "docs/conventions/*.md"          // always loaded
// agents "ai/agents/*.md"                 // Markdown with front matter
// skills "ai/skills/*"                    // folders that hold a SKILL.md
//
// disable server playwright               // wherever it comes from
"#;

pub struct Start<'a> {
    pub draft: Draft,
    /// What the draft resolves to.
    pub resolution: Resolution<'a>,
    pub notes: Notes,
    /// What the clients pass over.
    pub warnings: Diagnostics,
}

/// With `share`, each client is to get what the other has.
pub fn init<'a>(snapshot: &'a Snapshot, request: &Request, share: bool) -> Result<Start<'a>, Diagnostics> {
    let project = &snapshot.project;
    if project.root.join(PROFILE).symlink_metadata().is_ok() {
        let name = project.machine.display(&project.root.join(PROFILE));
        let help =
            format!("`ctx import{}` takes what was made by hand since", if project.global { " --global" } else { "" });
        return Err(Diagnostic::error("profile_exists", format!("{name} exists already"))
            .in_file(name)
            .with_help(help)
            .into());
    }
    let survey = Survey::of(project, Client::ALL)?;
    let clients = if share { Client::ALL.to_vec() } else { survey.clients() };
    // An apply repeats a rule in Claude Code's local settings, and the first one is to change no file.
    let has_local = !project.global && project.locate(&claude::settings::personal_file(project)).exists();
    let is_new_switch = |toggle: &Toggle| !has_local || toggle.client != Some(Client::Claude);
    let adopter =
        Adopter { survey: &survey, clients: &clients, share, is_new: &|_| true, is_new_switch: &is_new_switch };
    let mut notes = Notes::default();
    let mut nodes = adopter.nodes(&mut notes);
    let examples = if nodes.iter().all(|node| node.section == Section::Memory) { EXAMPLES } else { "" };
    nodes.extend(adopter.untracked());
    let base = Draft { file: PROFILE, before: None, text: heading(project, &clients) };
    let (mut draft, resolution) = Proposal { snapshot, base, commented: true, nodes }.settle(request, &mut notes)?;
    draft.text += examples;
    note_settings(project, &mut notes);
    Ok(Start { draft, resolution, notes, warnings: survey.warnings })
}

fn heading(project: &Project, clients: &[Client]) -> String {
    let purpose = if project.global {
        "// What your coding agents load everywhere. After an edit, run `ctx apply --global`."
    } else {
        "// What coding agents load in this project. After an edit, run `ctx apply`."
    };
    let clients: String = clients.iter().map(|client| format!(" {client}")).collect();
    format!("{purpose}\n{}clients{clients}\n", starting_text())
}

fn note_settings(project: &Project, notes: &mut Notes) {
    let exists = |name: &&str| !project.global && project.root.join(name).exists();
    for name in [claude::settings::SHARED].into_iter().filter(exists) {
        notes.leave(name, "permissions, hooks and plugins work where they are");
    }
    for name in ["CLAUDE.local.md", claude::settings::LOCAL].into_iter().filter(exists) {
        notes.leave(name, "personal files are not the team's");
    }
}
