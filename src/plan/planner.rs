//! The three-way planner.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::compare::{Comparison, wanted_digest};
use super::{Action, Change, Part};
use crate::clients;
use crate::document::{self, Document, Format, Scaffolding};
use crate::files::{LOCAL_PROFILE, map_in_parallel};
use crate::model::{Address, Blob, Client, Content, Edit, Entry, Kind, Result, Scope, Slot, Target, Verb, Write};
use crate::platform;
use crate::state::{Ledger, Record};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// Make the files match the profile.
    Converge,
    /// Remove what ctx created, and leave what it adopted.
    Destroy,
    /// Give up all ownership, and change no client file.
    Release,
}

/// A file as it is now.
pub struct Observed {
    pub target: Target,
    pub name: String,
    pub client: Option<Client>,
    /// With links resolved.
    pub path: PathBuf,
    /// Whether the file itself, and not only a folder above it, is a link.
    pub is_link: bool,
    pub blob: Option<Blob>,
    pub document: Option<Document>,
    pub client_lock: Option<PathBuf>,
}

pub struct Planner<'a> {
    pub goal: Goal,
    /// The profile wins every conflict.
    pub force: bool,
    pub shared: &'a Ledger,
    pub personal: &'a Ledger,
    /// The personal ledgers of other checkouts, which share some files with this one.
    pub others: &'a [Ledger],
    /// Files that are never deleted or overwritten, by their real paths, with their names.
    pub sources: &'a HashMap<&'a Path, &'a str>,
}

/// One slot's part in the plan of its file.
struct Case<'a> {
    scope: Scope,
    slot: &'a Slot,
    entry: Option<&'a Entry>,
    /// The scope of the ledger that holds the record now.
    owner: Option<Scope>,
    states: Comparison<'a>,
}

impl Planner<'_> {
    /// The plan for one file, given all the entries that are wanted in it.
    pub fn plan(&self, file: &Observed, wanted: &[(Scope, &Entry)]) -> Result<Part> {
        let mut plan = Part { records: Vec::with_capacity(wanted.len()), ..Part::default() };
        let (mut edits, mut replacement) = (Vec::new(), None);
        let cases = self.cases(file, wanted);
        let verdicts = map_in_parallel(&cases, |case| {
            let fresh = case.entry.map(|entry| self.record(case, entry));
            (self.action(file, case, fresh.as_ref()), fresh)
        });
        plan.changes.reserve_exact(verdicts.iter().filter(|(action, _)| action.is_some()).count());
        for (case, (action, fresh)) in cases.iter().zip(verdicts) {
            if matches!(action, Some(Action::Create | Action::Update | Action::Delete)) {
                match case.slot.address {
                    Address::File => replacement = Some(case.entry.and_then(|entry| replace(file, entry))),
                    _ => edits.extend(case.states.edits(&case.slot.address)),
                }
            }

            let record = if action == Some(Action::Conflict) { case.states.record.cloned() } else { fresh };
            plan.records.extend(record.map(|record| (case.scope, case.slot.clone(), record)));
            plan.changes.extend(action.and_then(|action| change(file, case, action)));
        }
        let mut scaffolding = self.scaffolding(&file.target);
        if !edits.is_empty() {
            let format = Format::of(&file.target);
            let text = document::edit(format, &file.name, file.document.as_ref(), &edits, &mut scaffolding)?;
            replacement = Some(text.map(|text| Blob {
                bytes: text.into_bytes().into(),
                ..file.blob.clone().unwrap_or_else(|| new_file(file, wanted))
            }));
        }
        let keeper = plan.records.iter().map(|(scope, ..)| *scope).min().filter(|_| !scaffolding.is_empty());
        plan.scaffolding = keeper.map(|scope| (scope, file.target.clone(), scaffolding));
        plan.write = replacement.map(|after| Box::new(write(file, after, edits)));
        Ok(plan)
    }

    /// What is no longer wanted comes first, so that its removal cannot take away something new.
    fn cases<'a>(&'a self, file: &Observed, wanted: &[(Scope, &'a Entry)]) -> Vec<Case<'a>> {
        let ledgers = [(Scope::Shared, self.shared), (Scope::Personal, self.personal)];
        let case = |scope, slot: &'a Slot, entry: Option<&'a Entry>| {
            let owned = ledgers.iter().find_map(|(scope, ledger)| Some((*scope, ledger.records.get(slot)?)));
            let actual = match &slot.address {
                Address::File => file.blob.clone().map(Content::File),
                address => file.document.as_ref().and_then(|it| it.at(address)).cloned().map(Content::Value),
            };
            let (wanted, record) = (entry.map(|entry| &entry.content), owned.map(|(_, record)| record));
            let states = Comparison { wanted, record, actual, shape: clients::table_shape(slot) };
            Case { scope, slot, entry, owner: owned.map(|(scope, _)| scope), states }
        };
        let mut seen: HashSet<_> = wanted.iter().map(|(_, entry)| &entry.slot.address).collect();
        let first = Slot { target: file.target.clone(), address: Address::File };
        let mut cases = Vec::new();
        for (scope, ledger) in ledgers {
            let slots = ledger.records.range(&first..).map(|(slot, _)| slot).take_while(|it| it.target == file.target);
            cases.extend(slots.filter(|slot| seen.insert(&slot.address)).map(|slot| case(scope, slot, None)));
        }
        let leaving: Vec<_> = cases.iter().map(|case| case.slot).collect();
        cases.extend(map_in_parallel(wanted, |&(scope, entry)| {
            let mut case = case(scope, &entry.slot, Some(entry));
            case.states.overlook(&entry.slot.address, leaving.iter().map(|slot| &slot.address));
            case
        }));
        cases
    }

    fn action(&self, file: &Observed, case: &Case, fresh: Option<&Record>) -> Option<Action> {
        let states = &case.states;
        let is_source = case.slot.address == Address::File && self.sources.contains_key(file.path.as_path());
        let settled = |action| if states.is_as_last_applied() || self.force { action } else { Action::Conflict };
        if case.entry.is_none() {
            let kept =
                self.goal == Goal::Release || (self.goal == Goal::Destroy && states.record.is_some_and(outlasts_ctx));
            let taken_over = clients::is_status_line(case.slot) && !states.is_as_last_applied();
            // ctx makes no links, and a lock must not get at another file through one.
            let is_foreign = is_source || taken_over || (case.slot.address == Address::File && file.is_link);
            let stays = kept || is_foreign || states.actual.is_none() || self.held_elsewhere(case.slot).is_some();
            return Some(if stays { Action::Forget } else { settled(Action::Delete) });
        }
        if states.actual.is_none() {
            Some(Action::Create)
        } else if clients::is_hook(case.slot) && is_repeated(file, &case.slot.address) {
            Some(Action::Update)
        } else if states.is_as_wanted() {
            Some(Action::Adopt).filter(|_| case.owner != Some(case.scope) || fresh != states.record)
        } else if is_source {
            Some(Action::Conflict)
        } else {
            Some(settled(Action::Update))
        }
    }

    /// What the ledger is to say of `entry` once it is applied.
    fn record(&self, case: &Case, entry: &Entry) -> Record {
        let old = case.states.record;
        let known = old.or_else(|| self.held_elsewhere(case.slot));
        Record {
            subject: entry.subject.clone(),
            digests: vec![wanted_digest(entry)],
            adopted: known.map_or(case.states.actual.is_some(), |record| record.adopted),
            executable: match &entry.content {
                Content::File(blob) if platform::HAS_MODES => blob.executable,
                _ => old.is_some_and(|record| record.executable),
            },
            extra_keys: case.states.extra_keys(),
        }
    }

    fn held_elsewhere(&self, slot: &Slot) -> Option<&Record> {
        self.sharing(&slot.target).find_map(|ledger| ledger.records.get(slot))
    }

    fn sharing(&self, target: &Target) -> impl Iterator<Item = &Ledger> {
        let is_own = target.is_in_project();
        self.others.iter().filter(move |_| !is_own)
    }

    fn scaffolding(&self, target: &Target) -> Scaffolding {
        let ledgers = self.sharing(target).chain([self.personal, self.shared]);
        ledgers.filter_map(|ledger| ledger.scaffolding.get(target)).flat_map(Clone::clone).collect()
    }
}

/// `destroy` leaves the personal profile, so git must go on ignoring it.
fn outlasts_ctx(record: &Record) -> bool {
    record.adopted || (record.subject.verb == Verb::Ignore && record.subject.name == LOCAL_PROFILE)
}

/// Whether an array holds this member more than once. Setting the member leaves one.
fn is_repeated(file: &Observed, address: &Address) -> bool {
    let members = file.document.as_ref().and_then(|it| it.get(address.path())?.as_array());
    members.into_iter().flatten().filter(|it| Address::member(address.path().to_vec(), it) == *address).count() > 1
}

/// The wanted file. Generated text takes the line ends of the file that it replaces; a skill stays an exact copy.
fn replace(file: &Observed, entry: &Entry) -> Option<Blob> {
    let Content::File(wanted) = &entry.content else { return None };
    let generated = wanted.text().filter(|_| entry.subject.kind != Some(Kind::Skill));
    Some(match generated.zip(file.blob.as_ref()) {
        Some((text, old)) => Blob { bytes: old.with_same_line_ends(text).into_bytes().into(), ..wanted.clone() },
        None => wanted.clone(),
    })
}

/// A client's file for one person may get that person's secrets.
fn new_file(file: &Observed, wanted: &[(Scope, &Entry)]) -> Blob {
    let is_personal = file.client.is_some() && wanted.iter().all(|(scope, _)| *scope == Scope::Personal);
    Blob { private: is_personal || matches!(file.target, Target::User(_)), ..Blob::new([]) }
}

fn write(file: &Observed, after: Option<Blob>, edits: Vec<Edit>) -> Write {
    let Observed { target, path, blob, client_lock, .. } = file;
    Write {
        target: target.clone(),
        path: path.clone(),
        before: blob.clone(),
        after,
        edits,
        client_lock: client_lock.clone(),
    }
}

fn change(file: &Observed, case: &Case, action: Action) -> Option<Change> {
    let subject = case.entry.map(|entry| &entry.subject).or(case.states.record.map(|record| &record.subject))?;
    let shown = matches!(action, Action::Update | Action::Delete | Action::Conflict);
    Some(Change {
        action,
        scope: case.scope,
        slot: case.slot.clone(),
        file: file.name.clone(),
        subject: subject.clone(),
        client: file.client,
        asked_by: case.entry.and_then(|entry| entry.asked_by.clone()),
        copy_of: case.entry.and_then(|entry| entry.copy_of.clone()),
        position: file.document.as_ref().filter(|_| shown).and_then(|it| it.span(case.slot.address.path())),
        owned: case.owner.is_some(),
        before: case.states.actual_view(),
        after: case.states.wanted_view(),
    })
}
