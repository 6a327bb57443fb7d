//! The servers and toolboxes alone, which is all that the gateway needs. No source file is read, and nothing is rendered.

use super::{Request, Snapshot, approval};

use crate::context::{self, Context, World};
use crate::model::{Diagnostics, Kind};
use crate::presets::{Program, Step};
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
        let (program, mut diagnostics) = self.load(request);
        diagnostics.check()?;
        let steps: Vec<_> = self.active_steps(&program).filter(|step| concerns_servers(step)).collect();
        // Looking at the clients' own files takes longer than all the rest.
        let may_inherit = steps.iter().any(|step| matches!(&step.statement.what, What::Server(node) if node.extend));
        let inherited = program.clients.iter().filter(|_| may_inherit).map(|&client| self.inherited(client));
        let sightings: Vec<_> = inherited.flat_map(|it| &it.sightings).cloned().collect();
        let sources = Sources::none(steps.len());
        let world = World { scope: self.scope, sightings: &sightings, ..self.world(&program, &steps, &sources) };
        let context = context::resolve(&world, &mut diagnostics);
        diagnostics.check()?;
        Ok(Servers { approved: approval::approved(&context, &self.saved).into_iter().collect(), program, context })
    }
}

fn concerns_servers(step: &Step) -> bool {
    match &step.statement.what {
        What::Server(_) | What::Toolbox(_) => true,
        What::Rule(rule) => rule.kind == Kind::Server,
        What::Use(_) | What::Sources(_) | What::Settings(_) => false,
    }
}
