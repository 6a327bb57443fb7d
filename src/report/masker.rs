//! Masks what a plan shows of each file. A private file hides every value that is not public anyway; a committed one
//! hides credentials, and the `env` and header values that no profile spells out.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::public::PublicValues;
use super::quotes::secrets_in_private_file;
use crate::context::Item;
use crate::engine::Resolution;
use crate::files::{Privacy, Project};
use crate::model::secrets::{
    Purpose, mask, mask_document, mask_file, mask_private, mask_value, secrets_in_lines, united,
};
use crate::model::{Address, Blob, Client, Content, Scope, Slot, Target, Verb, Write};
use crate::plan::Plan;

/// The arguments with which a client starts ctx.
const OWN_COMMANDS: [&str; 2] = ["wrap", "serve"];

/// Most plans show no value, so it looks at nothing until one does.
pub struct Masker<'a> {
    pub(super) project: &'a Project,
    planned: Option<(&'a Resolution<'a>, &'a Plan)>,
    privacy: Privacy<'a>,
    private: OnceLock<HashSet<&'a Target>>,
    public: OnceLock<PublicValues<'a>>,
    public_lines: OnceLock<HashSet<&'a str>>,
}

impl<'a> Masker<'a> {
    pub fn of(resolution: &'a Resolution, plan: &'a Plan) -> Self {
        Self { planned: Some((resolution, plan)), ..Self::without_plan(&resolution.snapshot.project) }
    }

    pub fn without_plan(project: &'a Project) -> Self {
        let (private, public, public_lines) = Default::default();
        Self { project, planned: None, privacy: Privacy::of(project), private, public, public_lines }
    }

    /// The `value` at `path`, which is that of the entry in `slot` or of one of its fields.
    pub fn value(&self, slot: &Slot, path: &[String], value: &Value) -> Value {
        let is_known = |text: &str| self.public().holds(Purpose::Opaque, text);
        if !self.private().contains(&slot.target) {
            return mask_value(path, value, &is_known);
        }
        mask_value(path, &mask_private(path, value, &|purpose, text| self.public().holds(purpose, text)), &is_known)
    }

    /// Git's own list of what to ignore holds only paths.
    pub fn is_private(&self, write: &Write) -> bool {
        !matches!(write.target, Target::Git(_))
            && (self.private().contains(&write.target) || self.privacy.covers(&write.path))
    }

    /// The `text` of the file `name`, before or after `write`. It keeps its lines.
    pub fn file(&self, name: &str, write: &Write, text: &str) -> String {
        let is_document = !write.edits.is_empty() && !matches!(write.target, Target::Git(_));
        let is_public = |purpose, text: &str| self.public().holds(purpose, text) || self.public_lines().contains(text);
        let secrets = match (self.is_private(write), is_document) {
            (false, true) => return mask_document(text, &|text| self.public().holds(Purpose::Opaque, text)),
            (false, false) => return mask_file(name, text).into_owned(),
            (true, _) if is_document || name.ends_with(".kdl") => secrets_in_private_file(name, text, &is_public),
            (true, _) => secrets_in_lines(text, &is_public),
        };
        let masked = mask(text, &united(secrets));
        if is_document { masked.into_owned() } else { mask_file(name, &masked).into_owned() }
    }

    /// The files that get personal entries, which git may not ignore yet, and the documents that it does ignore.
    fn private(&self) -> &HashSet<&'a Target> {
        self.private.get_or_init(|| {
            let changes = || self.planned.iter().flat_map(|(_, plan)| &plan.changes);
            let documents = changes().filter(|it| it.slot.address != Address::File).map(|it| &it.slot.target);
            let mut private: HashSet<_> = documents.collect();
            private.retain(|target| self.privacy.covers(&self.project.locate(target)));
            private.extend(changes().filter(|it| it.scope == Scope::Personal).map(|it| &it.slot.target));
            private
        })
    }

    fn public(&self) -> &PublicValues<'a> {
        self.public.get_or_init(|| {
            let mut public = PublicValues::new(self.project);
            let Some((resolution, plan)) = self.planned else { return public };
            public.add_names(OWN_COMMANDS.into_iter().chain(Client::WORDS.iter().copied()));
            let personal = resolution.personal.iter().flat_map(|context| &context.items);
            resolution.shared.items.iter().chain(personal).for_each(|item| public.add_item(item));
            let fragments = resolution.context().fragments.iter();
            let open = fragments.filter(|it| !it.span.source.is_private() && !it.document.source().is_private());
            open.for_each(|fragment| public.add_value(fragment.document.value()));
            // Switches and integrations are in ctx's own words, and hold only names.
            let entries = resolution.personal_entries.entries.values();
            let own =
                entries.filter(|it| it.subject.verb != Verb::Define || (it.subject.kind, &it.copy_of) == (None, &None));
            let leaving = plan.changes.iter().filter(|it| it.subject.verb != Verb::Define);
            for content in own.map(|entry| &entry.content).chain(leaving.filter_map(|it| it.before.as_ref())) {
                if let Content::Value(value) = content {
                    public.add_value(value);
                }
            }
            public
        })
    }

    /// Those of the team's sources and of their copies, wherever these lie.
    fn public_lines(&self) -> &HashSet<&'a str> {
        self.public_lines.get_or_init(|| {
            let Some((resolution, _)) = self.planned else { return HashSet::default() };
            let is_teams = |item: &&Item| {
                let mut definitions = item.decisions.iter().filter(|it| it.rule.is_none());
                definitions.all(|it| it.layer.scope() == Scope::Shared && !it.span.source.is_private())
            };
            let definitions = resolution.context().items.iter().filter(is_teams).filter_map(Item::definition);
            let files: HashMap<_, _> = definitions.flat_map(|it| it.files()).map(|it| (&it.name, &it.blob)).collect();
            let copies = resolution.personal_entries.entries.values().filter_map(|entry| match &entry.content {
                Content::File(blob) if entry.copy_of.as_ref().is_some_and(|it| files.contains_key(it)) => Some(blob),
                _ => None,
            });
            let texts = files.values().copied().chain(copies).filter_map(Blob::text);
            texts.flat_map(str::lines).map(str::trim_end).collect()
        })
    }
}
