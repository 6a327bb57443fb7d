//! A submodule's commit stands in its parent's folder, so the parent's pin covers it. Only its address is looked up.

use std::sync::Arc;

use gix_hash::ObjectId;

use super::commit::Commit;
use crate::model::{Code, Diagnostic, Result};

const FILE: &str = ".gitmodules";

/// The submodule at `path` in `parent`, at the commit `id`.
pub fn open(parent: &Arc<Commit>, path: &str, id: ObjectId) -> Result<Commit> {
    let listed = parent.listing(parent.root()?)?.get(FILE).map(|&(_, file)| parent.file(file, FILE)).transpose()?;
    let address = listed.and_then(|(_, text)| address(&String::from_utf8_lossy(&text), path));
    let address = address.ok_or_else(|| Diagnostic::error(Code::BadGitUrl, format!("{FILE} has no `url` for it")))?;
    let url = parent.repository.url.join(&address)?;
    Ok(Commit::new(parent.repository.beside(url), id, parent.backlog.clone()))
}

fn address(text: &str, path: &str) -> Option<String> {
    let config: gix_config::File = text.parse().ok()?;
    let mut sections = config.sections_by_name("submodule")?;
    let section =
        sections.find(|it| it.value("path").is_some_and(|it| it.to_string().trim_end_matches('/') == path))?;
    section.value("url").map(|url| url.to_string())
}

/// Why the submodule called `name` cannot be read.
pub fn failure(name: &str, cause: &Diagnostic) -> Diagnostic {
    let is_ours = matches!(cause.code, Code::NotCached | Code::CacheTampered | Code::IoError);
    let help =
        cause.help.clone().filter(|_| is_ours).unwrap_or("leave it out with `except=`, or get access to it".into());
    Diagnostic::error(cause.code, format!("{name} is a submodule: {}", cause.message)).with_help(help)
}
