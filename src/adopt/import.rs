//! The edits to the profile and its sources by which the clients' files win.

use std::sync::Arc;

use foldhash::HashSet;

use super::drafts::{append, profile_of};
use super::edits::Edits;
use super::legacy::{self, Leftover};
use super::node::Node;
use super::survey::Survey;
use super::{Adopter, NO_WORDS, Notes, conflicts, refusal, servers};
use crate::engine::{Draft, Request, Resolution, Snapshot, Toggle};
use crate::files::{LOCAL_PROFILE, PROFILE};
use crate::model::{Address, Client, Diagnostics, Found, Kind, Origin, Place, Result, Scope, Slot, Subject, Verb};
use crate::plan::{Action, Goal, Plan};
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
        let record = Record::new(subject, *digest);
        let ledger = if scope == Scope::Shared { &mut snapshot.lock } else { &mut snapshot.saved.ledger };
        ledger.records.insert(slot.clone(), record);
        import.is_empty = false;
    }
    Ok(import)
}

fn gather(snapshot: &Snapshot, request: Request, share: bool) -> Result<(Import, Vec<Leftover>), Diagnostics> {
    let resolution = snapshot.resolve(&request)?.require_profile()?;
    let plan = resolution.plan(Goal::Converge, false)?;
    let (mut notes, mut warnings) = (Notes::default(), Diagnostics::default());
    let edits = Edits::of(&resolution, &plan, &mut notes)?;
    let mut request = edits.settle(request)?;
    note_other_clients(&resolution, &mut notes);
    let leftovers = legacy::find(&resolution, &mut warnings);
    let mut nodes = made_by_hand(&resolution, &plan, share, &mut notes)?;
    nodes.extend(leftovers.iter().filter_map(|it| Some(Node { scope: it.scope, ..it.node.clone()? })));
    for file in [PROFILE, LOCAL_PROFILE] {
        let own = nodes.extract_if(.., |node| profile_of(snapshot, node.scope) == file).collect();
        append(snapshot, &mut request, file, own, &mut notes)?;
    }
    request.drafts.retain(Draft::is_changed);
    let is_edited = !request.drafts.is_empty() || !request.rewrites.is_empty();
    let last = if is_edited { &snapshot.resolve(&request)?.plan(Goal::Converge, false)? } else { &plan };
    let untaken = conflicts(last).filter(|change| !edits.taken.contains(&change.slot));
    untaken.map(|change| refusal(change, NO_WORDS)).collect::<Diagnostics>().check()?;
    Ok((Import { request, notes, warnings, is_empty: !is_edited && edits.taken.is_empty() }, leftovers))
}

fn note_other_clients(Resolution { snapshot, program, .. }: &Resolution, notes: &mut Notes) {
    for &client in Client::ALL.iter().filter(|client| !program.clients.contains(client)) {
        let is_own_server = |found: &&Arc<Found>| found.kind == Kind::Server && found.origin != Origin::Parent;
        for server in snapshot.census(client).items.iter().filter(is_own_server) {
            notes.leave(server.label(), format!("`clients` in the profile leaves out {}", client.title()));
        }
    }
}

/// The nodes for the project's own files, and for the servers that only this person has here.
fn made_by_hand(
    resolution: &Resolution,
    plan: &Plan,
    share: bool,
    notes: &mut Notes,
) -> Result<Vec<Node>, Diagnostics> {
    let (snapshot, items) = (resolution.snapshot, &resolution.context().items);
    // What stays after the profile has let go of it counts as made by hand.
    let staying = plan.changes.iter().filter(|it| matches!(it.action, Action::Conflict | Action::Forget));
    let (abandoned, let_go): (HashSet<_>, HashSet<_>) =
        staying.filter(|it| it.after.is_none()).map(|it| (&it.slot, &it.subject)).unzip();
    let records = snapshot.lock.records.iter().chain(&snapshot.saved.ledger.records);
    let owned: Vec<_> = records.filter(|(slot, _)| !abandoned.contains(slot)).collect();
    let place = |slot: &Slot| Place { file: snapshot.project.locate(&slot.target), address: slot.address.clone() };
    let named = items.iter().filter(|item| item.defined.is_some() || item.is_disabled_by_profile());
    let named = named.filter_map(|item| item.found()?.place.clone());
    let known: HashSet<_> = owned.iter().map(|(slot, _)| place(slot)).chain(named).collect();
    // A client that passes over a source gets a copy, so the source itself is not among what it finds.
    let sources = items.iter().filter_map(|item| Some((item.client, item.definition()?.file.real.as_deref()?)));
    let sources: HashSet<_> = sources.collect();
    let is_new = |found: &Found| {
        found.place.as_ref().is_some_and(|place| !known.contains(place))
            && found.real_path().is_none_or(|file| !sources.contains(&(found.client, file)))
    };
    let ruled = items.iter().filter(|item| item.decision().is_some_and(|decision| decision.rule.is_some()));
    let switched =
        owned.iter().map(|(_, record)| &record.subject).filter(|it| it.verb != Verb::Define && !let_go.contains(it));
    let switched = switched.filter_map(|subject| Some((subject.kind?, subject.name.as_str())));
    let decided: HashSet<_> = ruled.map(|item| (item.kind, item.name.as_str())).chain(switched).collect();
    let is_new_switch = |toggle: &Toggle| !decided.contains(&(toggle.kind, toggle.name.as_str()));
    let clients = &resolution.program.clients;
    let mut survey = Survey::of(snapshot, clients)?;
    let (is_new, is_new_switch, may_repeat) = (&is_new, &is_new_switch, true);
    let own = Adopter { survey: &survey, clients, share, is_new, is_new_switch, may_repeat }.nodes(notes);
    let is_local = |found: &&Found| found.kind == Kind::Server && found.origin == Origin::Local;
    survey.items = items.iter().filter_map(|item| item.found()).filter(is_local).collect();
    let local = servers::nodes(&Adopter { survey: &survey, clients, share, is_new, is_new_switch, may_repeat }, notes);
    Ok([own, local].concat())
}
