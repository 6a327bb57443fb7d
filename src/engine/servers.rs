//! The servers and toolboxes alone, which is all that the gateway needs. No source file is read, and nothing is rendered.

use super::resolution::inherit;
use super::{Request, Snapshot, approval};
use crate::clients::adapter;
use crate::context::{self, Context, World};
use crate::model::{Diagnostics, Kind};
use crate::presets::{self, Layer, Program, Step};
use crate::profile::What;
use crate::sources::Sources;

pub struct Servers {
    pub program: Program,
    pub context: Context,
    /// The names of those that may start.
    pub approved: Vec<String>,
}

impl Snapshot {
    pub fn resolve_servers(&self, request: &Request) -> Result<Servers, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        let program = presets::load(&self.project, &self.preset_options(request), &mut diagnostics);
        diagnostics.check()?;
        let steps: Vec<_> =
            program.steps.iter().filter(|step| self.is_active(step) && concerns_servers(step)).collect();
        // Looking at the clients' own files takes longer than all the rest.
        let may_inherit = steps.iter().any(|step| matches!(&step.statement.what, What::Server(node) if node.extend));
        let inherited = program.clients.iter().filter(|_| may_inherit).map(|&client| self.inherited(client));
        let sightings: Vec<_> = inherited.flat_map(|it| &it.sightings).cloned().collect();
        let world = World {
            project: &self.project,
            scope: self.scope,
            clients: &program.clients,
            steps: &steps,
            blocks: &[],
            sources: &Sources { definitions: vec![Vec::new(); steps.len()], fragments: vec![None; steps.len()] },
            sightings: &sightings,
            key_of: |client, definition| adapter(client).key_of(definition),
            inherit,
        };
        let context = context::resolve(&world, &mut diagnostics);
        diagnostics.check()?;
        Ok(Servers { approved: approval::approved(&context, &self.saved).into_iter().collect(), program, context })
    }

    /// Whether `step` counts with the `profile` block that is chosen.
    pub(super) fn is_active(&self, step: &Step) -> bool {
        match &step.layer {
            Layer::Shared | Layer::Local => true,
            Layer::Block { name, .. } => self.is_personal() && self.saved.active_profile.as_ref() == Some(name),
        }
    }
}

fn concerns_servers(step: &Step) -> bool {
    match &step.statement.what {
        What::Server(_) | What::Toolbox(_) => true,
        What::Rule(rule) => rule.kind == Kind::Server,
        What::Use(_) | What::Sources(_) | What::Settings(_) => false,
    }
}
