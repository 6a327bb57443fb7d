//! Copies of skills and of memory, for the clients that take them alike.

use crate::clients::flaw::Flaw;
use crate::clients::generated::{always_loaded, provenance};
use crate::clients::spec;
use crate::clients::{Holds, Render, Why, surfaces};
use crate::context::Item;
use crate::files::{Project, join, relative, slashed};
use crate::model::{Code, Found, Kind, Origin, Subject, Target, Verb};
use crate::sources::{Body, Definition, SKILL_FILE, Skill};

/// Stands for `../` in the path of a copy.
const UP: &str = "_up/";

/// `judge` gets the text of its main file, and says why the client would pass it over.
pub fn skill(
    render: &mut Render,
    item: &Item,
    definition: &Definition,
    skill: &Skill,
    judge: fn(&str) -> Option<Flaw>,
) {
    let (project, folder) = (render.view.project, render.folder_for(item));
    let target = |path: &str| folder.target(project, &format!("{}/{path}", item.name));
    let text = definition.file.blob.text().unwrap_or_default().trim_start_matches('\u{feff}');
    if let Some(flaw) = judge(text) {
        render.reject(item, Code::InvalidSkill, &target(SKILL_FILE), &flaw);
    }
    for (path, file) in skill.files.iter().take(if render.is_served(item) { 1 } else { usize::MAX }) {
        render.copy(item, target(path), file, || without_mark(path, &file.blob.bytes));
    }
}

/// Some clients skip a skill that starts with a byte order mark.
pub fn without_mark(path: &str, bytes: &std::sync::Arc<Vec<u8>>) -> std::sync::Arc<Vec<u8>> {
    let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).filter(|_| path == SKILL_FILE);
    unmarked.map_or_else(|| bytes.clone(), |rest| rest.to_vec().into())
}

/// The path of the copy of the memory file `name` in its folder. `ending` takes the place of `.md`.
pub fn memory_path(name: &str, ending: &str) -> String {
    [name.strip_suffix(".md").unwrap_or(name), ending].concat().replace("../", UP)
}

/// Calls each copy of a memory file what its source is called.
pub fn name_after_sources(project: &Project, items: &mut [Found], ending: &str) {
    let folders = surfaces().map(|(_, it)| it).filter(|it| it.is_governed_by(project) || it.home.is_some());
    let folders: Vec<_> = folders.filter(|it| it.holds == [Holds::Memory] && it.path.ends_with("ctx/")).collect();
    for found in items.iter_mut().filter(|found| found.kind == Kind::Memory) {
        let split = |surface: &&crate::clients::Surface| match surface.home {
            Some(_) => found
                .key
                .strip_prefix(&slashed(&project.locate(&surface.target(project, ""))))
                .map(|it| ("", it.trim_start_matches('/'))),
            None => found.key.split_once(surface.path),
        };
        let Some((surface, (outer, copy))) = folders.iter().find_map(|it| Some((it, split(it)?))) else { continue };
        // Another client's copies keep their sources' ending.
        let is_own = spec(found.client).writes.iter().any(|it| std::ptr::eq(*it, *surface));
        let ending = if is_own { ending } else { ".md" };
        let name = copy.strip_suffix(ending).map_or(copy.to_owned(), |stem| format!("{stem}.md")).replace(UP, "../");
        found.name =
            if found.origin == Origin::Parent { relative(&slashed(&project.root), &join(outer, &name)) } else { name };
    }
}

/// One memory file that needs a copy.
pub struct Memory<'a> {
    pub item: &'a Item,
    pub definition: &'a Definition,
    /// With its imports in place.
    pub text: String,
    pub when: &'a [String],
}

/// They come all together, because a file that several import is taken in once.
pub fn memory<'a>(render: &mut Render<'a>) -> Vec<Memory<'a>> {
    let (mut loaded, mut all) = (always_loaded(render), Vec::new());
    for item in render.items().filter(|item| item.is_enabled_by_profile() && !item.in_place) {
        let Some(definition @ Definition { body: Body::Memory { memory, when }, .. }) = item.definition() else {
            continue;
        };
        let loaded = if when.is_empty() { &mut loaded } else { &mut loaded.clone() };
        let text =
            if render.is_served(item) { String::new() } else { memory.inlined(loaded, &mut render.out.diagnostics) };
        all.push(Memory { item, definition, text, when });
    }
    all
}

impl Memory<'_> {
    /// Writes `text` below `front` matter, and returns where.
    pub fn copy(&self, render: &mut Render, path: &str, front: &str, text: &str) -> Target {
        let (target, file) = (render.folder_for(self.item).target(render.view.project, path), &self.definition.file);
        render.copy(self.item, target.clone(), file, || {
            format!("{front}<!-- {} -->\n\n{text}\n", provenance(file)).into_bytes()
        });
        target
    }

    /// For a client that loads the files on a list, and knows no conditions: the model is told when to read the text.
    /// Returns the file for that list.
    pub fn copy_for_list(&self, render: &mut Render) -> Target {
        let (path, file) = (memory_path(&self.item.name, ".md"), &self.definition.file);
        if self.when.is_empty() {
            return self.copy(render, &path, "", &self.text);
        }
        // The model cannot read a preset's file, so it is pointed to a copy.
        let full = (!file.in_repository).then(|| self.copy(render, &format!("{path}.txt"), "", &self.text));
        let name = full.map_or_else(|| file.name.clone(), |target| render.view.project.name(&target));
        self.copy(render, &path, "", &pointer(&name, self.when))
    }

    pub fn why(&self) -> Why {
        Why {
            subject: Subject::item(Verb::Define, Kind::Memory, &self.item.name),
            asked_by: Some(self.definition.span.clone()),
        }
    }
}

pub fn pointer(path: &str, when: &[String]) -> String {
    format!("Before you work on files that match `{}`, read `{path}`.", when.join("` or `"))
}
