//! The searches that several clients make alike.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::clients::finder::{Config, Finder, Text, heading, settle, tokens};
use crate::clients::flaw::Flaw;
use crate::clients::spec;
use crate::document::markdown::{self, Markdown};
use crate::files::{join, map_in_parallel, slashed};
use crate::model::{Absence, Code, Found, Kind, Origin};
use crate::sources::SKILL_FILE;

/// A folder to search, and whose it is.
pub type Folder = (PathBuf, Origin);

/// What a client brings along: each name, what it is for, and the bytes that it adds to a request.
pub type Builtins = [(&'static str, &'static str, usize)];

impl Finder<'_> {
    /// The project's root and the folders above it in its repository, nearest first. Outside git, the root alone.
    pub fn repository_folders(&self) -> impl Iterator<Item = (&Path, Origin)> {
        self.folders().take_while(|(folder, _)| folder.starts_with(self.project.checkout()))
    }

    /// Each of these `paths` in each of [`Self::repository_folders`].
    pub fn below_each(&self, paths: &[&str]) -> Vec<Folder> {
        self.repository_folders()
            .flat_map(|(folder, origin)| paths.iter().map(move |path| (folder.join(path), origin)))
            .collect()
    }

    /// Nothing where the user's own files do not count.
    pub fn of_user(&self, path: PathBuf) -> Option<Folder> {
        self.sees_home().then_some((path, Origin::User))
    }

    pub fn builtins(&self, kind: Kind, table: &Builtins) -> Vec<Found> {
        let item = |&(name, description, bytes): &(&str, &str, usize)| Found {
            description: description.to_owned(),
            tokens: tokens(bytes),
            ..self.item(kind, name, Origin::Builtin)
        };
        table.iter().filter(|_| self.is_personal()).map(item).collect()
    }

    /// The servers in the table at `key`, less those that `is_server` denies to be any.
    pub fn servers(&self, config: &Config, key: &str, is_server: fn(&Value) -> bool) -> Vec<Found> {
        let server = |(name, table): (&String, &Value)| Found {
            tokens: (spec(self.client).costs.server)(name),
            table: Some(table.clone()),
            ..self.item_at(config, &[key, name], Kind::Server, name)
        };
        config.entries(&[key]).filter(|(_, table)| is_server(table)).map(server).collect()
    }

    /// The skills up to `depth` folders below each of `folders`. They go by the name in their front matter.
    pub fn skills(&self, folders: &[Folder], depth: usize, judge: fn(&str) -> Option<Flaw>) -> Vec<Found> {
        let is_wanted = |it: &super::super::finder::Listed, level| match it.is_folder {
            true => level <= depth && !self.skips(&it.path.join(SKILL_FILE)),
            false => it.name == SKILL_FILE && level > 1,
        };
        let below = |(folder, origin): &Folder| {
            Vec::from_iter(self.walk(folder, &is_wanted).into_iter().map(|it| (it.path, *origin)))
        };
        let files: Vec<_> = folders.iter().flat_map(below).collect();
        let read = |(path, origin): &Folder| {
            let file = self.read(path)?;
            if let Some(flaw) = judge(&file.text) {
                self.reject(Code::InvalidSkill, path, &flaw);
                return None;
            }
            let (front, folder) = (Markdown::parse(&file.text), path.parent()?.file_name()?.to_str()?);
            let name = front.text("name").unwrap_or_else(|| folder.to_owned());
            let alias = (name != folder).then(|| folder.to_owned());
            Some(Found { alias, ..self.described(&file, Kind::Skill, name, front.text("description"), *origin) })
        };
        map_in_parallel(&files, read).into_iter().flatten().collect()
    }

    /// What `read` makes of each file below `folders` whose name has this `ending`. It gets the file's path from its
    /// folder, without that ending.
    pub fn each_file(
        &self,
        folders: &[Folder],
        ending: &str,
        read: impl Fn(&Text, &str, Origin) -> Option<Found> + Sync + Send,
    ) -> Vec<Found> {
        let files = folders
            .iter()
            .flat_map(|folder| self.files(&folder.0, ending).into_iter().map(move |it| (it.path, folder)));
        let one = |(path, (folder, origin)): &(PathBuf, &Folder)| {
            let inner = slashed(path.strip_prefix(folder).ok()?);
            read(&self.read(path)?, inner.strip_suffix(ending)?, *origin)
        };
        map_in_parallel(&Vec::from_iter(files), one).into_iter().flatten().collect()
    }

    /// An agent or a skill, with what it costs.
    pub fn described(
        &self,
        file: &Text,
        kind: Kind,
        name: String,
        description: Option<String>,
        origin: Origin,
    ) -> Found {
        let (costs, description) = (spec(self.client).costs, description.unwrap_or_default());
        let tokens = if kind == Kind::Agent { costs.agent } else { costs.skill }(&name, &description);
        Found { description, tokens, ..self.item_in(file, kind, name, origin) }
    }

    /// A command that only the user can call, so that it costs nothing.
    pub fn command(&self, file: &Text, path: &str, description: Option<String>, origin: Origin) -> Found {
        Found { tokens: 0, ..self.described(file, Kind::Skill, path.replace('/', ":"), description, origin) }
    }

    pub fn memory(&self, file: &Text, origin: Origin) -> Found {
        Found {
            key: slashed(&file.path),
            description: heading(&file.text[Markdown::parse(&file.text).body..]),
            tokens: (spec(self.client).costs.memory)(&file.text),
            absence: file.text.trim().is_empty().then(|| Absence::Skipped("it is empty".to_owned())),
            ..self.item_in(file, Kind::Memory, self.project.display(&file.path), origin)
        }
    }

    /// `file`, and what it imports with `@` from within `edge`. No file in `seen` comes again.
    pub fn memory_with_imports(
        &self,
        file: &Text,
        origin: Origin,
        edge: &Path,
        seen: &mut HashSet<PathBuf>,
    ) -> Vec<Found> {
        if !seen.insert(file.real.clone()) {
            return Vec::new();
        }
        let (mut items, folder) = (vec![self.memory(file, origin)], slashed(file.path.parent().unwrap_or(edge)));
        let paths = markdown::imports(&file.text).into_iter().map(|(_, path)| PathBuf::from(join(&folder, &path)));
        for import in paths.filter(|path| path.starts_with(edge) && path.is_file()).filter_map(|path| self.read(&path))
        {
            let mut imported = self.memory_with_imports(&import, origin, edge, seen);
            imported.iter_mut().take(1).for_each(|it| it.parent = Some(items[0].name.clone()));
            items.extend(imported);
        }
        items
    }
}

/// Of namesakes among `items`, the first that the client would load counts.
pub fn first_of_each_name(mut items: Vec<Found>) -> Vec<Found> {
    let mut winners = HashMap::default();
    for item in items.iter_mut().filter(|item| item.absence.is_none()) {
        match winners.get(&item.key) {
            Some(&origin) => item.absence = Some(Absence::Shadowed(origin)),
            None => drop(winners.insert(item.key.clone(), item.origin)),
        }
    }
    items
}

/// Gives each of `items` its `switches`, and decides whether it loads.
pub fn settled(mut items: Vec<Found>, switches: impl Fn(&Found) -> Vec<crate::model::Switch>) -> Vec<Found> {
    for item in &mut items {
        let own = switches(item);
        item.switches.extend(own);
        settle(item);
    }
    items
}

/// For a client that ignores what a project has until the user trusts it.
pub fn unless_trusted(mut items: Vec<Found>, is_trusted: bool) -> Vec<Found> {
    for item in items.iter_mut().filter(|it| !is_trusted && matches!(it.origin, Origin::Project | Origin::Parent)) {
        item.absence = Some(Absence::Untrusted);
    }
    items
}

/// Most clients need both of these in a skill's front matter.
pub fn needs_name_and_description(text: &str) -> Option<Flaw> {
    let front = Markdown::parse(text);
    let key = ["description", "name"].into_iter().find(|key| front.text(key).is_none())?;
    Some(Flaw::new(format!("it has no {key}"), format!("add `{key}:` to its front matter")))
}
