//! Taking the edits of generated files back into their sources.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::transfer::{Hunk, lines, patched, transfer};
use super::{Notes, refusal};
use crate::clients::{Form, adapter, format_of, restate, surface_of};
use crate::document::markdown::Markdown;
use crate::document::{self, Document, Format, Scaffolding};
use crate::engine::Resolution;
use crate::files::{self, Privacy, Project, Walk, slashed, to_source};
use crate::model::{
    Address, Blob, Client, Code, Diagnostic, Edit, Kind, Result, Slot, Source, Target, Write, limits, secrets,
};
use crate::plan::Change;
use crate::profile::SourceKind;
use crate::sources::{Agent, Body, Definition, File, Import, Memory, SKILL_FILE};

const DROP_CREDENTIAL: &str = "take the credential out, then run `ctx import` again";
/// What a file manager or a skill's own scripts leave in its copy.
const LITTER: [&str; 5] = [".DS_Store", "Thumbs.db", "__pycache__", "node_modules", ".venv"];

/// The source files as they are to become.
pub struct Rewrites<'a> {
    resolution: &'a Resolution<'a>,
    project: &'a Project,
    privacy: Privacy<'a>,
    /// Each source file by its name, with the definition that it is part of.
    sources: HashMap<&'a str, (&'a Definition, &'a File)>,
    hunks: BTreeMap<PathBuf, Vec<Hunk>>,
    whole: BTreeMap<PathBuf, Blob>,
}

impl<'a> Rewrites<'a> {
    pub fn new(resolution: &'a Resolution<'a>) -> Self {
        let definitions = resolution.context().items.iter().filter_map(|item| item.definition());
        let sources =
            definitions.flat_map(|it| it.files().into_iter().map(move |file| (file.name.as_str(), (it, file))));
        let project = &resolution.snapshot.project;
        let (privacy, sources) = (Privacy::of(project), sources.collect());
        Self { resolution, project, privacy, sources, hunks: BTreeMap::new(), whole: BTreeMap::new() }
    }

    /// Takes the edits of a whole file.
    pub fn take_copy(&mut self, change: &Change, generated: &Blob, edited: &Blob) -> Result<()> {
        let source = change.copy_of.as_deref().and_then(|name| self.sources.get(name).copied());
        let (definition, file) = source.ok_or_else(|| refusal(change, "it has no source file"))?;
        let path = editable(change, file)?;
        let is_renamed = definition.renamed_at.is_some() && file.name == definition.file.name;
        if matches!(definition.body, Body::Skill(_)) && !is_renamed {
            self.keep_private(change, path)?;
            return self.replace(path, Blob { private: file.blob.private, ..edited.clone() });
        }
        let text = |blob: &Blob| to_source(blob.clone(), path, &change.file);
        let (generated, edited) = (text(generated)?, text(edited)?);
        let Some((client, surface)) = surface_of(self.project, &change.slot.target) else {
            return self.take_text(change, definition, &generated.text, &edited.text);
        };
        if matches!(definition.body, Body::Command { .. }) && file.name.ends_with(".toml") {
            return Err(in_own_words(change, file));
        }
        let as_source = |text: &str| adapter(client).source_text(surface.holds[0], text);
        let read = |source: Arc<Source>| match surface.form {
            Form::Toml(body) => Document::parse(Format::Toml, source).map(|it| Translation::of(it.value(), body)),
            _ => Translation::of_markdown(&source.text).ok_or_else(|| refusal(change, "its front matter is broken")),
        };
        match (&definition.body, surface.form) {
            (
                Body::Agent(Agent { markdown, .. }) | Body::Command { markdown, .. },
                Form::Toml(_) | Form::Translations,
            ) => {
                let [old, new] = [read(generated)?, read(edited)?].map(|it| it.with_body(as_source));
                self.take_translation(change, client, definition, markdown, old, new)
            }
            _ => self.take_text(change, definition, &as_source(&generated.text), &as_source(&edited.text)),
        }
    }

    /// Takes the edits of a setting that has a section for each memory file.
    pub fn take_instructions(&mut self, change: &Change, generated: &str, edited: &str) -> Result<()> {
        let edited = edited.replace("\r\n", "\n");
        let client = adapter(change.client.ok_or_else(|| refusal(change, super::NO_WORDS))?);
        let (old, new) = (client.sections(generated), client.sections(&edited));
        let names = |sections: &[(&str, &str)]| sections.iter().map(|it| it.0.to_owned()).collect::<Vec<_>>();
        if names(&old) != names(&new) || old[0].1.trim() != new[0].1.trim() {
            let help = "move that text into a file that a `memory` line names, then run `ctx apply --force`";
            return Err(refusal(change, "it holds text that belongs to no memory file").with_help(help));
        }
        for ((name, old), (_, new)) in old.into_iter().zip(new).filter(|(old, new)| old.1.trim() != new.1.trim()) {
            let &(definition, _) = self.sources.get(name).ok_or_else(|| from_preset(change))?;
            self.take_text(change, definition, old, new)?;
        }
        Ok(())
    }

    /// Takes the new `value` of a key that a `settings` fragment sets.
    pub fn take_setting(&mut self, change: &Change, value: &Value) -> Result<()> {
        let mut fragments = self.resolution.context().fragments.iter().map(|fragment| fragment.document.source());
        let source = fragments.find(|source| Some(&source.name) == change.copy_of.as_ref());
        let is_ours = |path: &&Path| path.starts_with(self.project.checkout());
        let path =
            source.and_then(|source| source.path.as_deref()).filter(is_ours).ok_or_else(|| from_preset(change))?;
        self.keep_private(change, path)?;
        let is_secret = change.slot.address.path().last().is_some_and(|key| secrets::is_secret_name(key));
        if (is_secret && value.is_string()) || !secrets::credentials(&value.to_string()).is_empty() {
            return Err(refusal(change, "the edit holds a credential").with_help(DROP_CREDENTIAL));
        }
        let (old, name) = (self.whole.remove(path).map_or_else(|| self.read(path), Ok)?, self.project.display(path));
        let format = format_of(self.project, &change.slot.target);
        let document = Document::parse(format, to_source(old.clone(), path, &name)?)?;
        let address = change.slot.address.clone();
        let edit = Edit::new(address.clone(), document.at(&address).cloned(), Some(value.clone()));
        let text = document::edit(format, &name, Some(&document), &[edit], &mut Scaffolding::default())?;
        self.replace(path, Blob { bytes: text.unwrap_or_default().into_bytes().into(), ..old })
    }

    /// Takes the files that were added to the copies of skills.
    pub fn take_added_files(&mut self, notes: &mut Notes) -> Result<()> {
        let resolution = self.resolution;
        let is_owned = |slot: &_| resolution.snapshot.record(slot).is_some();
        for entry in resolution.entries() {
            let Some(&(definition, file)) = entry.copy_of.as_deref().and_then(|name| self.sources.get(name)) else {
                continue;
            };
            let is_main = matches!(definition.body, Body::Skill(_)) && file.name == definition.file.name;
            let source = file.real.as_deref().and_then(Path::parent).filter(|_| is_main && file.in_repository);
            let Some(source) = source.filter(|_| is_owned(&entry.slot)) else { continue };
            let (tree, main) = self.project.tree_of(&entry.slot.target);
            let folder = files::join(&main, "..");
            for found in (Walk { tree: &tree, git: None }).files_below(&folder)? {
                let path = source.join(found.path[folder.len()..].trim_start_matches('/'));
                let target = if self.project.global {
                    Target::User(tree.locate(&found.path))
                } else {
                    Target::Project(found.path.clone())
                };
                let is_taken = is_owned(&Slot { target, address: Address::File }) || path.exists();
                let is_litter = found.path.split('/').any(|part| LITTER.contains(&part));
                if is_taken || is_litter || self.privacy.would_publish(&path, &source.join(SKILL_FILE)) {
                    continue;
                }
                if [&found.path, &main].iter().any(|copy| self.privacy.would_publish(&tree.locate(copy), &path)) {
                    notes.leave(tree.name(&found.path), "it is private, and the folder of its skill is not");
                } else {
                    tree.read(&found.path, limits::FILE_BYTES)?.1.map_or(Ok(()), |blob| self.replace(&path, blob))?;
                }
            }
        }
        Ok(())
    }

    pub fn into_writes(mut self) -> Result<Vec<Write>> {
        for (path, hunks) in std::mem::take(&mut self.hunks) {
            let old = self.read(&path)?;
            let text = patched(old.text().unwrap_or_default(), hunks).ok_or_else(|| self.collision(&path))?;
            self.replace(&path, Blob { bytes: text.into_bytes().into(), ..old })?;
        }
        let write = |(path, after): (&PathBuf, &Blob)| {
            let before = files::read(path, &self.project.display(path), limits::FILE_BYTES)?;
            refuse_new_token(&self.project.display(path), before.as_ref(), after)?;
            let inner = path.strip_prefix(&self.project.root).map(slashed);
            let target = inner.map_or_else(|_| Target::User(path.clone()), Target::Project);
            Ok(Write::whole(target, path.clone(), before, Some(after.clone())))
        };
        self.whole.iter().map(write).collect()
    }

    fn take_text(&mut self, change: &Change, definition: &Definition, generated: &str, edited: &str) -> Result<()> {
        let mut paths = vec![editable(change, &definition.file)?];
        if let Body::Memory { memory, .. } = &definition.body {
            add_imports(memory, &mut paths);
        }
        let blobs = paths.iter().map(|path| self.read(path)).collect::<Result<Vec<_>>>()?;
        let texts: Vec<_> = blobs.iter().map(|blob| blob.text().unwrap_or_default()).collect();
        let hunks = transfer(generated, edited, &texts)
            .ok_or_else(|| refusal(change, &format!("it changes lines that {} does not have", definition.file.name)))?;
        for (at, hunk) in hunks {
            self.add_hunk(change, paths[at], hunk)?;
        }
        Ok(())
    }

    /// Takes the edits of a copy that was translated for `client`. Its own keys go under its name in the front matter.
    fn take_translation(
        &mut self,
        change: &Change,
        client: Client,
        definition: &Definition,
        markdown: &Markdown,
        old: Translation,
        new: Translation,
    ) -> Result<()> {
        let client: &str = client.into();
        let was = markdown.fields.get(client).and_then(Value::as_object).cloned().unwrap_or_default();
        let differs = |key: &str| old.fields.get(key) != new.fields.get(key) && !was.contains_key(key);
        let is_common = |key: &str| ["name", "description", new.body_key].contains(&key);
        let own = new.fields.iter().filter(|(key, _)| was.contains_key(*key) || (differs(key) && !is_common(key)));
        let own: Map<_, _> = own.map(|(key, it)| (key.clone(), it.clone())).collect();
        if differs("name") {
            return Err(refusal(change, "it renames the agent"));
        }
        if let Some(key) = old.fields.keys().find(|key| !new.fields.contains_key(*key) && !was.contains_key(*key)) {
            let help = format!("change {}, then run `ctx apply --force`", definition.file.name);
            return Err(refusal(change, &format!("it drops `{key}`, which the source gives it")).with_help(help));
        }
        let mut entries = Vec::new();
        if let Some(description) = new.fields.get("description").filter(|_| differs("description")) {
            entries.push(("description", vec![format!("description: {description}")]));
        }
        if own != was {
            let keys = own.iter().map(|(key, value)| format!("  {key}: {value}"));
            entries.push((client, (!own.is_empty()).then(|| format!("{client}:")).into_iter().chain(keys).collect()));
        }
        let (path, source) = (editable(change, &definition.file)?, definition.file.blob.text().unwrap_or_default());
        let kind = if definition.kind == Kind::Agent { SourceKind::Agents } else { SourceKind::Commands };
        if own != was && restate(kind, &definition.file.name, source).is_some() {
            return Err(in_own_words(change, &definition.file));
        }
        if Markdown::parse(source).front.is_none() && !entries.is_empty() {
            let fence = || ["---".to_owned()].into_iter();
            let lines = fence().chain(entries.drain(..).flat_map(|(_, lines)| lines)).chain(fence()).collect();
            self.add_hunk(change, path, Hunk { range: 0..0, lines })?;
        }
        for (key, lines) in entries {
            self.add_hunk(change, path, front_matter_entry(source, key, lines))?;
        }
        if differs(new.body_key) { self.take_text(change, definition, old.body(), new.body()) } else { Ok(()) }
    }

    fn add_hunk(&mut self, change: &Change, source: &Path, hunk: Hunk) -> Result<()> {
        self.keep_private(change, source)?;
        self.hunks.entry(source.to_owned()).or_default().push(hunk);
        Ok(())
    }

    /// Fails if the edit in `change` would go from a private file into one that is not.
    fn keep_private(&self, change: &Change, source: &Path) -> Result<()> {
        if !self.privacy.would_publish(&self.project.locate(&change.slot.target), source) {
            return Ok(());
        }
        let name = self.project.display(source);
        let help = format!("to share the edit, make it in {name}, then run `ctx apply --force`");
        Err(refusal(change, &format!("that file is private, and {name} is not")).with_help(help))
    }

    fn replace(&mut self, path: &Path, blob: Blob) -> Result<()> {
        let earlier = self.whole.insert(path.to_owned(), blob.clone());
        if earlier.is_some_and(|it| it.digest() != blob.digest()) { Err(self.collision(path)) } else { Ok(()) }
    }

    fn read(&self, path: &Path) -> Result<Blob> {
        Ok(files::read(path, &self.project.display(path), limits::FILE_BYTES)?.unwrap_or(Blob::new([])))
    }

    fn collision(&self, path: &Path) -> Diagnostic {
        let name = self.project.display(path);
        Diagnostic::error(Code::CannotImport, format!("two copies of {name} were edited in different ways"))
            .in_file(&name)
            .with_help(format!("put what you want into {name}, then run `ctx apply --force`"))
    }
}

/// A copy in a client's own words.
struct Translation {
    fields: Map<String, Value>,
    /// The field that holds its text.
    body_key: &'static str,
}

impl Translation {
    fn of(table: &Value, body_key: &'static str) -> Self {
        Self { fields: table.as_object().cloned().unwrap_or_default(), body_key }
    }

    fn of_markdown(text: &str) -> Option<Self> {
        let Markdown { mut fields, body, front, malformed } = Markdown::parse(text);
        fields.insert(String::new(), text[body..].trim_start().into());
        (front.is_some() && !malformed).then_some(Self { fields, body_key: "" })
    }

    fn with_body(mut self, change: impl Fn(&str) -> String) -> Self {
        if let Some(Value::String(body)) = self.fields.get_mut(self.body_key) {
            *body = change(body);
        }
        self
    }

    fn body(&self) -> &str {
        self.fields.get(self.body_key).and_then(Value::as_str).unwrap_or_default()
    }
}

fn editable<'a>(change: &Change, file: &'a File) -> Result<&'a Path> {
    file.real.as_deref().filter(|_| file.in_repository).ok_or_else(|| from_preset(change))
}

fn in_own_words(change: &Change, source: &File) -> Diagnostic {
    refusal(change, &format!("{} is in another client's own format", source.name))
        .with_help("make the edit there, then run `ctx apply --force`")
}

fn from_preset(change: &Change) -> Diagnostic {
    refusal(change, "it comes from a preset outside this repository")
        .with_help("change the preset, or define your own in ctx.kdl; `ctx apply --force` drops the edit")
}

/// Sources are committed, so no edit may bring a token into the one called `name`.
fn refuse_new_token(name: &str, before: Option<&Blob>, after: &Blob) -> Result<()> {
    let old = before.and_then(Blob::text).unwrap_or_default();
    let is_new_token = |line: &str| secrets::find_token(line).is_some_and(|token| !old.contains(&line[token]));
    if !after.text().unwrap_or_default().lines().any(is_new_token) {
        return Ok(());
    }
    let message = format!("the edit of a copy would put a credential into {name}");
    Err(Diagnostic::error(Code::CannotImport, message).in_file(name).with_help(DROP_CREDENTIAL))
}

fn add_imports<'a>(memory: &'a Memory, paths: &mut Vec<&'a Path>) {
    for (_, import) in &memory.imports {
        if let Import::File(imported) = import {
            paths.extend(imported.real.as_deref());
            add_imports(imported, paths);
        }
    }
}

/// Puts `new` in place of the entry `key` of the front matter of `source`, or else at its end. Comments stay.
fn front_matter_entry(source: &str, key: &str, mut new: Vec<String>) -> Hunk {
    let lines = lines(source);
    let fence = (1..lines.len()).find(|&at| lines[at].trim_end() == "---").unwrap_or(lines.len());
    let start = (1..fence).find(|&at| lines[at].split_once(':').is_some_and(|it| it.0 == key)).unwrap_or(fence);
    let end = (start + 1..fence).find(|&at| lines[at].starts_with(|c: char| !c.is_whitespace())).unwrap_or(fence);
    new.extend(
        lines[start..end].iter().filter(|line| line.trim_start().starts_with("# ")).map(|&line| line.to_owned()),
    );
    Hunk { range: start..end, lines: new }
}
