//! A first profile, from whatever the clients' files hold.

use super::drafts::append;
use super::node::{Node, Section};
use super::proposal::Proposal;
use super::survey::Survey;
use super::{Adopter, Notes, settings, untracked};
use crate::clients::claude::settings::{LOCAL, personal_file};
use crate::engine::{Draft, Request, Resolution, Snapshot, exclusion};
use crate::files::{LOCAL_PROFILE, LOCK, PROFILE, Project};
use crate::model::{Client, Diagnostic, Diagnostics, Result, Scope, Write};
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
    /// In order: git is told to ignore `ctx.local.kdl` before that is written.
    pub writes: Vec<Write>,
    /// What the team's profile resolves to.
    pub resolution: Resolution<'a>,
    pub notes: Notes,
    /// What the clients pass over.
    pub warnings: Diagnostics,
}

/// With `share`, each client is to get what the other has.
pub fn init<'a>(snapshot: &'a Snapshot, request: &Request, share: bool) -> Result<Start<'a>, Diagnostics> {
    let project = &snapshot.project;
    require_fresh_start(snapshot)?;
    let survey = Survey::of(snapshot, Client::ALL)?;
    let clients = if share { Client::ALL.to_vec() } else { survey.clients() };
    // The first apply is to change no byte that exists.
    let may_repeat = project.global || !project.locate(&personal_file(project)).exists();
    let adopter =
        Adopter { survey: &survey, clients: &clients, share, is_new: &|_| true, is_new_switch: &|_| true, may_repeat };
    let mut notes = Notes::default();
    let mut nodes = adopter.nodes(&mut notes);
    let examples = if nodes.iter().all(|node| node.section == Section::Memory) { EXAMPLES } else { "" };
    let personal: Vec<_> = nodes.extract_if(.., |node| node.scope == Scope::Personal).collect();
    nodes.extend(untracked::nodes(project, &clients));
    let base = Draft { text: heading(project, &clients), ..Draft::of(project, PROFILE)? };
    let (mut draft, resolution) = Proposal { snapshot, base, commented: true, nodes }.settle(request, &mut notes)?;
    draft.text += examples;
    let mut writes = Vec::new();
    if let Some(local) = local_draft(project, &draft, personal, request, &mut notes) {
        writes.extend(exclusion(project, LOCAL_PROFILE)?.into_iter().chain([local.write(project)?]));
        notes.remarks.insert(format!("{LOCAL_PROFILE} got what is in files that git ignores. It is yours alone."));
    }
    writes.push(draft.write(project)?);
    clients.iter().for_each(|&client| settings::note_rest(&survey, client, &mut notes));
    for name in ["CLAUDE.local.md", LOCAL].into_iter().filter(|it| !project.global && project.root.join(it).exists()) {
        notes.leave(name, "personal files are not the team's");
    }
    Ok(Start { writes, resolution, notes, warnings: survey.warnings })
}

/// `ctx.local.kdl` with `nodes`, beside the `team`'s profile. A fault in one person's files does not hold that up.
fn local_draft(
    project: &Project,
    team: &Draft,
    nodes: Vec<Node>,
    request: &Request,
    notes: &mut Notes,
) -> Option<Draft> {
    if nodes.is_empty() {
        return None;
    }
    let mut request = Request { drafts: vec![team.clone()], ..request.clone() };
    let outcome = Snapshot::take(project.clone(), Scope::Personal)
        .and_then(|snapshot| append(&snapshot, &mut request, LOCAL_PROFILE, nodes, notes));
    if outcome.is_err() {
        let why = "your own files have an error, which `ctx plan` shows; mend it, then run `ctx import`";
        notes.leave("what the files that git ignores hold", why);
    }
    request.drafts.into_iter().find(|draft| draft.file == LOCAL_PROFILE && draft.is_changed())
}

fn require_fresh_start(Snapshot { project, lock, saved, .. }: &Snapshot) -> Result<()> {
    let (path, flag) = (project.root.join(PROFILE), project.flag());
    let name = project.machine.display(&path);
    if path.symlink_metadata().is_ok() {
        let nested = if project.global { "" } else { "; `ctx init --here` gives a subfolder a profile of its own" };
        return Err(Diagnostic::error("profile_exists", format!("{name} exists already"))
            .in_file(name)
            .with_help(format!("`ctx import{flag}` takes what was made by hand since{nested}")));
    }
    // A new profile would take those outputs for sources, or delete them.
    if lock.records.values().chain(saved.ledger.records.values()).any(|record| !record.adopted) {
        let keeper = if project.global { "ctx" } else { LOCK };
        let help = format!("restore {name}, or remove them with `ctx destroy{flag}`; with `--keep` they become yours");
        let message = format!("{keeper} still holds the outputs of an earlier profile");
        return Err(Diagnostic::error("outputs_remain", message).with_help(help));
    }
    Ok(())
}

fn heading(project: &Project, clients: &[Client]) -> String {
    let reach =
        if project.global { "your coding agents load everywhere" } else { "coding agents load in this project" };
    let purpose = format!("// What {reach}. After an edit, run `ctx apply{}`.", project.flag());
    let names: String = clients.iter().map(|client| format!(" {client}")).collect();
    let rule =
        if clients.len() > 1 { "// Both clients get each line below, unless it names one of them.\n" } else { "" };
    format!("{purpose}\n{}clients{names}\n{rule}", starting_text())
}
