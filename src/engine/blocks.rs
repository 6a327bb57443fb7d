//! The `profile` blocks, of which each person chooses one.

use super::resolution::no_profile;
use super::{Request, Snapshot};
use crate::files::PROFILE;
use crate::model::{Diagnostic, Diagnostics, Spanned, nearest};
use crate::presets::{Layer, Program, Step};

impl Snapshot {
    /// The names of the `profile` blocks.
    pub fn blocks(&self, request: &Request) -> Result<Vec<Spanned<String>>, Diagnostics> {
        let (program, mut diagnostics) = self.load(request);
        diagnostics.check()?;
        if program.sources.is_empty() { Err(no_profile(&self.project).into()) } else { Ok(program.blocks) }
    }

    /// Makes the `profile` block called `name` the active one.
    pub fn switch_to(&mut self, name: Option<&str>, request: &Request) -> Result<(), Diagnostics> {
        self.saved.active_profile = None;
        let Some(name) = name else { return Ok(()) };
        let blocks = self.blocks(request)?;
        let names: Vec<_> = blocks.iter().map(|block| block.as_str()).collect();
        let help = match nearest(name, names.clone()) {
            _ if names.is_empty() => format!("add `profile {name} {{ … }}` to {PROFILE}"),
            Some(close) => format!("did you mean `{close}`?"),
            None => format!("choose one of: {}", names.join(", ")),
        };
        if !names.contains(&name) {
            return Err(Diagnostic::error("unknown_profile", format!("there is no profile `{name}`"))
                .with_help(help)
                .into());
        }
        self.saved.active_profile = Some(name.to_owned());
        Ok(())
    }

    /// Whether `step` counts with the `profile` block that is chosen.
    pub(super) fn is_active(&self, step: &Step) -> bool {
        match &step.layer {
            Layer::Shared | Layer::Local => true,
            Layer::Block { name, .. } => self.is_personal() && self.saved.active_profile.as_ref() == Some(name),
        }
    }

    pub(super) fn active_steps<'p>(&self, program: &'p Program) -> impl Iterator<Item = &'p Step> {
        program.steps.iter().filter(|step| self.is_active(step))
    }
}
