//! Profile edits that are not written yet.

use crate::context::Decision;
use crate::files::{LOCAL_PROFILE, Privacy, Project, to_source};
use crate::model::{Blob, Diagnostics, Result, Source, Target, Write, limits};
use crate::presets::Layer;
use crate::profile::edit;

/// New text for `ctx.kdl` or `ctx.local.kdl`.
#[derive(Clone, Debug)]
pub struct Draft {
    pub file: &'static str,
    /// The file that the text was made from.
    pub before: Option<Blob>,
    /// What counts while there is no file: nothing, or in a worktree the main checkout's text.
    pub lent: String,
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
        let lender = (file == LOCAL_PROFILE).then(|| project.lender_of(file)).flatten();
        let lent = lender.map(|main| Self::of(&main, file)).transpose()?.map(|it| it.text).unwrap_or_default();
        let text = source.map_or(lent.clone(), |source| source.text.clone());
        let is_closed = before.as_ref().map_or(file == LOCAL_PROFILE, |before| before.private);
        Ok(Self { file, before, lent, text, is_private: Privacy::of(project).covers(&path), is_closed })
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
        decision.layer.rank() > if self.file == LOCAL_PROFILE { Layer::Local } else { Layer::Shared }.rank()
    }

    pub fn write(&self, project: &Project) -> Result<Write> {
        let (before, path) = (self.before.clone(), project.tree().resolve(self.file)?);
        let executable = before.as_ref().is_some_and(|before| before.executable);
        let after = Blob { executable, private: self.is_closed, ..Blob::new(self.text.as_str()) };
        Ok(Write::whole(Target::Project(self.file.into()), path, before, Some(after)))
    }

    pub fn is_changed(&self) -> bool {
        self.before.as_ref().map_or(Some(self.lent.as_str()), Blob::text) != Some(&self.text)
    }
}
