//! Making entries, and giving each to the world that writes its file.

use std::sync::Arc;

use serde_json::Value;

use super::Render;
use crate::clients::sharing::{self, servers_surface};
use crate::clients::{Holds, Surface, spec};
use crate::context::{DefinedServer, Item};
use crate::model::{Address, Blob, Code, Content, Diagnostic, Entry, KeyPath, Kind, Slot, Span, Subject, Target, Verb};
use crate::sources::{Body, File};

impl Render<'_> {
    /// Where the client usually gets such things. It is asked only about what it has a place for.
    pub fn usual_surface(&self, holds: Holds) -> &'static Surface {
        let (project, spec) = (self.view.project, spec(self.client));
        let usual = if holds == Holds::Servers {
            servers_surface(project, self.view.clients, self.client)
        } else {
            spec.usual(project, holds)
        };
        usual.unwrap_or(spec.writes[0])
    }

    /// The folder from which the client gets its copy of `item`.
    pub fn folder_for(&self, item: &Item) -> &'static Surface {
        let chosen = self.view.placement.destinations.get(&item.id).map(|destination| destination.surface);
        chosen.unwrap_or_else(|| self.usual_surface(sharing::holds(item).unwrap_or(Holds::Skills)))
    }

    /// Whether an earlier client's copy of `item` serves this one too.
    pub fn is_served(&self, item: &Item) -> bool {
        self.view.placement.destinations.get(&item.id).is_some_and(|destination| !destination.is_writer)
    }

    /// The usual document if `inner` is empty, or else that file in the usual folder.
    pub fn usual_target(&self, holds: Holds, inner: &str) -> Target {
        self.usual_surface(holds).target(self.view.project, inner)
    }

    /// Whether this world writes `target`. The personal one leaves committed files alone.
    pub fn writes(&self, target: &Target) -> bool {
        match target {
            Target::Project(path) => (self.view.is_untracked)(path) == self.is_personal(),
            _ => true,
        }
    }

    /// Takes `entry` if this world writes its file. If not, it hands it back unless another world sees to it.
    pub fn offer(&mut self, entry: Entry) -> Option<Entry> {
        if self.writes(&entry.slot.target) {
            self.put(entry);
            return None;
        }
        let is_committed =
            || self.view.committed.entries.get(&entry.slot).is_some_and(|it| it.content == entry.content);
        (self.is_personal() && !is_committed()).then_some(entry)
    }

    /// Like [`Self::offer`], but what is left over goes into the `personal` file. Without one, it is handed back.
    pub fn offer_or(&mut self, entry: Entry, personal: Option<Target>) -> Option<Entry> {
        match (self.offer(entry), personal) {
            (Some(entry), Some(target)) => self.put(Entry { slot: Slot { target, ..entry.slot }, ..entry }),
            (left, _) => return left,
        }
        None
    }

    pub fn put(&mut self, entry: Entry) {
        self.note(entry.subject.clone());
        self.out.entries.insert(entry.slot.clone(), entry);
    }

    /// Records that this world's entries do `subject`, for the other world to ask.
    pub fn note(&mut self, subject: Subject) {
        if !self.is_personal() {
            self.out.subjects.insert((self.client, subject));
        }
    }

    /// A whole file made from `source`. One that the team does not have is personal, wherever it lies.
    pub fn copy<B: Into<Arc<Vec<u8>>>>(
        &mut self,
        item: &Item,
        target: Target,
        source: &File,
        make: impl FnOnce() -> B,
    ) {
        if !self.writes(&target) && (!self.is_personal() || self.is_committed(Verb::Define, item)) {
            return;
        }
        if self.is_served(item) {
            return self.note(Subject::item(Verb::Define, item.kind, &item.name));
        }
        let bytes = make().into();
        let private = match item.definition().map(|definition| &definition.body) {
            Some(Body::Memory { memory, .. }) => memory.private,
            _ => source.blob.private,
        };
        let blob = Blob { bytes, executable: source.blob.executable && item.kind == Kind::Skill, private };
        let entry = Entry {
            slot: Slot { target, address: Address::File },
            content: Content::File(blob),
            subject: Subject::item(Verb::Define, item.kind, &item.name),
            client: Some(self.client),
            asked_by: item.definition().map(|definition| definition.span.clone()),
            copy_of: Some(source.name.clone()),
        };
        if let Some(other) = self.out.entries.get(&entry.slot) {
            let (file, first) = (self.view.project.name(&entry.slot.target), &other.subject);
            let problem =
                Diagnostic::error(Code::DuplicateName, format!("{first} and {} both go to {file}", entry.subject));
            let problem = problem.at(entry.asked_by.as_ref(), "defined here");
            self.out.diagnostics.push(problem.with_help("rename one of them"));
        } else {
            self.put(entry);
        }
    }

    pub fn key(&self, target: &Target, path: KeyPath, value: Value, why: Why) -> Entry {
        self.entry(target, Address::Key(path), value, why)
    }

    pub fn member(&self, target: &Target, path: KeyPath, value: Value, why: Why) -> Entry {
        self.entry(target, Address::member(path, &value), value, why)
    }

    fn entry(&self, target: &Target, address: Address, value: Value, Why { subject, asked_by }: Why) -> Entry {
        let slot = Slot { target: target.clone(), address };
        Entry { slot, content: Content::Value(value), subject, client: Some(self.client), asked_by, copy_of: None }
    }
}

/// What an entry is about, and which line asked for it.
#[derive(Clone)]
pub struct Why {
    pub subject: Subject,
    pub asked_by: Option<Span>,
}

impl Why {
    pub fn switch(item: &Item, on: bool) -> Self {
        let subject = Subject::item(if on { Verb::Enable } else { Verb::Disable }, item.kind, &item.name);
        Self { subject, asked_by: item.decision().map(|decision| decision.span.clone()) }
    }

    pub fn server(verb: Verb, defined: &DefinedServer, item: Option<&Item>) -> Self {
        let name = item.map_or(&defined.server.name, |item| &item.name);
        Self { subject: Subject::item(verb, Kind::Server, name), asked_by: Some(defined.span.clone()) }
    }
}
