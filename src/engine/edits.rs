//! Profile edits that are not written yet. Every front end switches and prunes through these.

use super::Resolution;
use crate::context::{Decision, Item};
use crate::files::{LOCAL_PROFILE, Privacy, Project, to_source};
use crate::model::{Blob, Client, Diagnostics, Kind, Result, Source, Target, Write, limits};
use crate::presets::Layer;
use crate::profile::edit;

/// New text for `ctx.kdl` or `ctx.local.kdl`.
#[derive(Clone, Debug)]
pub struct Draft {
    pub file: &'static str,
    /// The file that the text was made from.
    pub before: Option<Blob>,
    pub text: String,
    pub is_private: bool,
    /// Whether it is written so that only its owner can read it.
    pub is_closed: bool,
}

impl Draft {
    /// The file as it is, or an empty text if there is none.
    pub fn of(project: &Project, file: &'static str) -> Result<Self> {
        let (path, before) = project.tree().read(file, limits::PROFILE_BYTES)?;
        let source = before.clone().map(|blob| to_source(blob, &path, file)).transpose()?;
        let text = source.map(|source| source.text.clone()).unwrap_or_default();
        let is_closed = before.as_ref().map_or(file == LOCAL_PROFILE, |before| before.private);
        Ok(Self { file, before, text, is_private: Privacy::of(project).covers(&path), is_closed })
    }

    /// A profile that does not exist yet is started.
    pub(super) fn editor(&self) -> Result<edit::Draft, Diagnostics> {
        let (is_new, is_private) = (self.text.trim_start_matches('\u{feff}').trim().is_empty(), self.is_private);
        let text = if is_new { edit::starting_text() } else { self.text.clone() };
        edit::Draft::open(&Source::new(self.file, None, text).private_if(move || is_private))
    }

    pub fn edit(self, change: impl FnOnce(&mut edit::Draft) -> Result<(), Diagnostics>) -> Result<Self, Diagnostics> {
        let mut editor = self.editor()?;
        change(&mut editor)?;
        Ok(Self { text: editor.source().text.clone(), ..self })
    }

    /// Whether `decision` comes after anything that this file can say.
    pub fn is_overruled_by(&self, decision: &Decision) -> bool {
        decision.layer != Layer::Shared && self.file != LOCAL_PROFILE
    }

    pub fn write(&self, project: &Project) -> Result<Write> {
        let (before, path) = (self.before.clone(), project.tree().resolve(self.file)?);
        let executable = before.as_ref().is_some_and(|before| before.executable);
        let after = Blob { executable, private: self.is_closed, ..Blob::new(self.text.as_str()) };
        Ok(Write::whole(Target::Project(self.file.into()), path, before, Some(after)))
    }

    pub fn is_changed(&self) -> bool {
        self.before.as_ref().map_or(Some(""), Blob::text) != Some(&self.text)
    }
}

/// One item to turn on or off.
#[derive(Clone, Debug, PartialEq)]
pub struct Toggle {
    pub kind: Kind,
    /// A whole name, or a glob.
    pub name: String,
    pub on: bool,
    /// Nothing for all clients.
    pub client: Option<Client>,
}

impl Resolution<'_> {
    /// Makes `toggle` the last word in `draft`, which this resolution must have read. The name leaves the rules that
    /// said otherwise, and gets a new one only if it needs one, so that switching back restores the text.
    pub fn toggle(&self, draft: Draft, toggle: &Toggle) -> Result<Draft, Diagnostics> {
        let Toggle { kind, name, on, client } = toggle;
        let context = self.context();
        let is_named =
            |item: &&Item| item.kind == *kind && item.name == *name && client.is_none_or(|it| it == item.client);
        let items: Vec<_> = context.items.iter().filter(is_named).collect();
        let counts = |it: &&Decision| !draft.is_overruled_by(it);
        let is_dropped = |decision: &Decision| {
            let is_own =
                decision.span.source.name.ends_with(draft.file) && !matches!(decision.layer, Layer::Block { .. });
            let rule = decision.rule.map(|rule| &context.rules[rule]);
            is_own && rule.is_some_and(|rule| *rule.written == *name && (client.is_none() || rule.client == *client))
        };
        let holds = |skips: &dyn Fn(&Decision) -> bool| {
            !items.is_empty()
                && items.iter().all(|item| {
                    let last = item.decisions.iter().filter(counts).rfind(|decision| !skips(decision));
                    let by_itself = item.sighting.as_ref().is_none_or(|sighting| sighting.is_unopposed());
                    match last {
                        Some(decision) if decision.rule.is_some() => decision.on == *on,
                        _ => *on && by_itself,
                    }
                })
        };
        if holds(&|_| false) {
            return Ok(draft);
        }
        let needs_rule = !holds(&is_dropped);
        draft.edit(|it| if needs_rule { it.switch(*on, *kind, name, *client) } else { it.forget(*kind, name, *client) })
    }

    /// `draft` without its rules that match nothing on this machine.
    pub fn prune(&self, draft: Draft) -> Result<Draft, Diagnostics> {
        let path = self.snapshot.project.tree().name(draft.file);
        let stale = self.stale_rules().into_iter().map(|stale| &stale.rule.written.span);
        let spans: Vec<_> = stale.filter(|span| span.source.name == path).cloned().collect();
        if spans.is_empty() { Ok(draft) } else { draft.edit(|editor| editor.remove_patterns(&spans)) }
    }
}
