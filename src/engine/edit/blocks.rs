//! The `profile` blocks, of which each person chooses one.

use crate::engine::resolution::no_profile;
use crate::engine::resolve::load;
use crate::engine::{Request, Snapshot};
use crate::files::PROFILE;
use crate::model::{Code, Diagnostic, Diagnostics, Spanned, nearest};

/// The names of the `profile` blocks.
pub fn blocks(snapshot: &Snapshot, request: &Request) -> Result<Vec<Spanned<String>>, Diagnostics> {
    let (program, mut diagnostics) = load(snapshot, request);
    diagnostics.check()?;
    if program.sources.is_empty() && program.blocks.is_empty() {
        Err(no_profile(&snapshot.project).into())
    } else {
        Ok(program.blocks)
    }
}

/// Makes the `profile` block called `name` the active one.
pub fn switch_to(snapshot: &mut Snapshot, name: Option<&str>, request: &Request) -> Result<(), Diagnostics> {
    snapshot.saved.active_profile = None;
    let Some(name) = name else { return Ok(()) };
    let blocks = blocks(snapshot, request)?;
    let names: Vec<_> = blocks.iter().map(|block| block.as_str()).collect();
    let help = match nearest(name, names.clone()) {
        _ if names.is_empty() => format!("add `profile {name} {{ … }}` to {PROFILE}"),
        Some(close) => format!("did you mean `{close}`?"),
        None => format!("choose one of: {}", names.join(", ")),
    };
    if !names.contains(&name) {
        return Err(Diagnostic::error(Code::UnknownProfile, format!("there is no profile `{name}`"))
            .with_help(help)
            .into());
    }
    snapshot.saved.active_profile = Some(name.to_owned());
    Ok(())
}
