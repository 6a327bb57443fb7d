//! Keeping a personal file out of git where no plan is applied.

use serde_json::Value;

use crate::document::{self, Format, Scaffolding};
use crate::engine::observe;
use crate::files::{EXCLUDE_FILE, Project, exclude_line};
use crate::model::{Address, Blob, Edit, Result, Target, Write};

/// The write that adds the project's `file` to git's `info/exclude`, unless it is there or there is no git.
pub fn exclusion(project: &Project, file: &str) -> Result<Option<Write>> {
    let line = exclude_line(project.checkout(), &project.root.join(file)).filter(|_| project.repository.is_some());
    let Some(line) = line.map(Value::from) else { return Ok(None) };
    let list = observe(project, &Target::Git(EXCLUDE_FILE.into()), true)?;
    let address = Address::member(Vec::new(), &line);
    if list.document.as_ref().is_some_and(|document| document.at(&address).is_some()) {
        return Ok(None);
    }
    let edits = vec![Edit::new(address, None, Some(line))];
    let text = document::edit(Format::Lines, &list.name, list.document.as_ref(), &edits, &mut Scaffolding::default())?;
    Ok(Some(Write { edits, ..Write::whole(list.target, list.path, list.blob, text.map(Blob::new)) }))
}
