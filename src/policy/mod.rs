//! Holds profiles and the clients' committed files against `policy` blocks. Each breach is an error at its line.

mod committed;
mod pinning;
mod required;
mod servers;

pub use committed::{Committed, File, Profile};
pub use required::{Mode, Required};
pub use servers::{in_context, in_file, refuses};

use std::sync::Arc;

use crate::model::{Code, Diagnostic, Diagnostics, Source};
use crate::profile::{self, Inputs, Policy, Preset, Role, Use, What};

/// Whether `problem` is a verdict, and not something that kept ctx from reaching one.
pub fn is_breach(problem: &Diagnostic) -> bool {
    matches!(problem.code, Code::PolicyServer | Code::PolicySource | Code::PolicyUnpinned | Code::PolicyRequire)
}

/// The blocks of a file that is given as a policy. One that would let through more than it seems to is an error.
pub fn parse(source: &Arc<Source>) -> Result<Vec<Policy>, Diagnostics> {
    let mut problems = Diagnostics::default();
    let profile = profile::parse(source, Role::Preset, &Inputs::default(), &mut problems);
    problems.check()?;
    let mut uses = profile
        .statements
        .iter()
        .filter(|it| matches!(it.what, What::Use(Use { preset: Preset::File(_) | Preset::Git { .. }, .. })));
    let problem = match uses.next() {
        Some(line) => Diagnostic::error(Code::InvalidPolicy, "a policy's file cannot use another")
            .at(&line.span, "would not be read")
            .with_help("give each file with a `--policy` of its own"),
        None if !profile.inputs.is_empty() => {
            Diagnostic::error(Code::InvalidPolicy, format!("{} has an `input`, which nothing fills", source.name))
                .with_help("write the value itself")
        }
        None if profile.policies.is_empty() => {
            Diagnostic::error(Code::InvalidPolicy, format!("{} holds no `policy` block", source.name))
                .with_help("write one, such as: policy { servers \"https://mcp.example.com/**\" }")
        }
        None => return Ok(profile.policies),
    };
    Err(problem.in_file(&source.name).into())
}
