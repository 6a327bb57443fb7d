//! The edits to the profile and its sources by which the clients' files win.

use std::collections::{HashMap, HashSet};

use super::edits::Edits;
use super::legacy::{self, Leftover};
use super::proposal::{Node, Proposal};
use super::survey::Survey;
use super::{Adopter, Notes, refusal, servers};
use crate::engine::{Draft, Request, Resolution, Snapshot, Toggle};
use crate::files::{LOCAL_PROFILE, PROFILE};
use crate::model::{Address, Diagnostics, Found, Kind, Origin, Place, Result, Scope, Slot, Subject, Verb};
use crate::plan::{Action, Change, Goal, Plan};
use crate::state::Record;

pub struct Import {
    /// Planned with `force`, it overwrites only what it has taken in.
    pub request: Request,
    pub notes: Notes,
    pub warnings: Diagnostics,
    /// Whether there was nothing to take.
    pub is_empty: bool,
}

/// All or nothing: one edit that cannot be taken fails it. `snapshot` comes to own the dead toggles of older tools,
/// so that a plan removes them.
pub fn import(snapshot: &mut Snapshot, request: Request, share: bool) -> Result<Import, Diagnostics> {
    let (mut import, leftovers) = gather(snapshot, request, share)?;
    for Leftover { scope, dead, .. } in leftovers {
        let Some(slot @ Slot { address: Address::Member(_, digest), .. }) = &dead else { continue };
        let subject = Subject::setting("permissions.deny");
        let record = Record { subject, digests: vec![*digest], adopted: false, executable: false, extra_keys: vec![] };
        let ledger = if scope == Scope::Shared { &mut snapshot.lock } else { &mut snapshot.saved.ledger };
        ledger.records.insert(slot.clone(), record);
        import.is_empty = false;
    }
    Ok(import)
}

fn gather(snapshot: &Snapshot, request: Request, share: bool) -> Result<(Import, Vec<Leftover>), Diagnostics> {
    let resolution = snapshot.resolve(&request)?.require_profile()?;
    let plan = resolution.plan(Goal::Converge, false)?;
    let edits = Edits::of(&resolution, &plan)?;
    let mut request = edits.settle(request)?;
    let (mut notes, mut warnings) = (Notes::default(), Diagnostics::default());
    let leftovers = legacy::find(&resolution, &mut warnings);
    let mut nodes = made_by_hand(&resolution, &plan, share, &mut notes)?;
    for Leftover { scope, node, .. } in &leftovers {
        nodes.entry(profile_of(snapshot, *scope)).or_default().extend(node.clone());
    }
    for file in [PROFILE, LOCAL_PROFILE] {
        let Some(mut nodes) = nodes.remove(file).filter(|nodes| !nodes.is_empty()) else { continue };
        let base = take_draft(snapshot, &mut request, file)?.edit(|_| Ok(()))?;
        nodes.retain(|node| !node.is_in(&base.text));
        let (draft, _) = Proposal { snapshot, base, commented: false, nodes }.settle(&request, &mut notes)?;
        request.drafts.push(draft);
    }
    request.drafts.retain(Draft::is_changed);
    let last = snapshot.resolve(&request)?.plan(Goal::Converge, false)?;
    let untaken = conflicts(&last).filter(|change| !edits.taken.contains(&change.slot));
    untaken.map(|change| refusal(change, "the profile has no words for it")).collect::<Diagnostics>().check()?;
    let is_empty = request.drafts.is_empty() && request.rewrites.is_empty() && edits.taken.is_empty();
    Ok((Import { request, notes, warnings, is_empty }, leftovers))
}

pub(super) fn conflicts(plan: &Plan) -> impl Iterator<Item = &Change> {
    plan.changes.iter().filter(|change| change.action == Action::Conflict)
}

pub(super) fn profile_of(snapshot: &Snapshot, scope: Scope) -> &'static str {
    if scope == Scope::Shared || snapshot.project.global { PROFILE } else { LOCAL_PROFILE }
}

/// Takes the draft of `file` out of `request`, or starts one.
pub(super) fn take_draft(snapshot: &Snapshot, request: &mut Request, file: &'static str) -> Result<Draft> {
    let earlier = request.drafts.iter().position(|draft| draft.file == file);
    earlier.map_or_else(|| Draft::of(&snapshot.project, file), |at| Ok(request.drafts.remove(at)))
}

/// The nodes for each profile: the team's, and the person's for the servers that only they have here.
fn made_by_hand(
    resolution: &Resolution,
    plan: &Plan,
    share: bool,
    notes: &mut Notes,
) -> Result<HashMap<&'static str, Vec<Node>>, Diagnostics> {
    let (snapshot, items) = (resolution.snapshot, &resolution.context().items);
    // What was edited after the profile let go of it counts as made by hand.
    let abandoned: HashSet<_> = conflicts(plan).filter(|it| it.after.is_none()).map(|it| &it.slot).collect();
    let records = snapshot.lock.records.iter().chain(&snapshot.saved.ledger.records);
    let owned: Vec<_> = records.filter(|(slot, _)| !abandoned.contains(slot)).collect();
    let place = |slot: &Slot| Place { file: snapshot.project.locate(&slot.target), address: slot.address.clone() };
    let named = items.iter().filter(|item| item.defined.is_some() || item.is_disabled_by_profile());
    let named = named.filter_map(|item| item.found()?.place.clone());
    let known: HashSet<_> = owned.iter().map(|(slot, _)| place(slot)).chain(named).collect();
    let is_new = |found: &Found| found.place.as_ref().is_some_and(|place| !known.contains(place));
    let ruled = items.iter().filter(|item| item.decision().is_some_and(|decision| decision.rule.is_some()));
    let switched = owned.iter().map(|(_, record)| &record.subject).filter(|it| it.verb != Verb::Define);
    let switched = switched.filter_map(|subject| Some((subject.kind?, subject.name.as_str())));
    let decided: HashSet<_> = ruled.map(|item| (item.kind, item.name.as_str())).chain(switched).collect();
    let is_new_switch = |toggle: &Toggle| !decided.contains(&(toggle.kind, toggle.name.as_str()));
    let clients = &resolution.program.clients;
    let survey = Survey::of(&snapshot.project, clients)?;
    let adopter = Adopter { survey: &survey, clients, share, is_new: &is_new, is_new_switch: &is_new_switch };
    let shared = adopter.nodes(notes);
    let local =
        items.iter().filter_map(|item| item.found()).filter(|it| it.kind == Kind::Server && it.origin == Origin::Local);
    let survey = &Survey::with(&snapshot.project, local.cloned().collect());
    Ok(HashMap::from([(PROFILE, shared), (LOCAL_PROFILE, servers::nodes(&Adopter { survey, ..adopter }, notes))]))
}
