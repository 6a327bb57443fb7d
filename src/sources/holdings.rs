//! The skills, agents and presets that a repository or a folder holds, wherever they lie.

use std::collections::BTreeSet;
use std::path::Path;

use super::folder::{Folder, clean_text, last_part, parent};
use super::{SKILL_FILE, names};
use crate::document::kdl;
use crate::document::markdown::Markdown;
use crate::files::{Git, Project, join};
use crate::model::{Code, Diagnostic, Diagnostics, Result, Source, limits};
use crate::presets::{Base, Shape};
use crate::profile::vocabulary::{self, TOP};

/// Markdown in these folders has front matter too, and is no agent.
const NOT_AGENTS: [&str; 6] = ["commands", "prompts", "rules", "output-styles", "ISSUE_TEMPLATE", "node_modules"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum HoldingKind {
    Skill,
    Agent,
    Preset,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    pub kind: HoldingKind,
    /// What it would be called here. Two can have one name.
    pub name: String,
    /// As a pattern or `path=` takes it: from the repository's root, or from the project.
    pub path: String,
    pub description: String,
}

/// All of these `kinds` below `base`, which [`presets::open`](crate::presets::open) gives for a repository. It fetches
/// one file for each candidate, and opens only the submodules whose path speaks of skills. Of namesakes, one in a
/// hidden folder comes last, since it tends to be a client's copy.
pub fn holdings(project: &Project, base: &Base, kinds: &[HoldingKind]) -> Result<Vec<Holding>> {
    let git = Git::of(project);
    let folder = Folder::new(project, base, &git, true, &[]);
    let start = folder.pattern(".").text();
    let attempt = || {
        let opens = |path: &str| kinds.contains(&HoldingKind::Skill) && path.contains("skill");
        let skips = |path: &str, shape| match (shape, folder.checkout()) {
            (Shape::Submodule, Some(checkout)) => !opens(path) || checkout.list(path).is_err(),
            _ => shape == Shape::Link,
        };
        let files: Vec<_> = folder.files_below(&start, &skips)?.into_iter().map(|it| it.path).collect();
        let all = kinds.iter().flat_map(|&kind| candidates(&files, kind).into_iter().map(move |path| (kind, path)));
        // Each is tried before the first failure counts, so that all are fetched together.
        let read: Vec<_> = all.map(|(kind, path)| describe(&folder, kind, path)).collect();
        let is_flaw = |it: &Diagnostic| !matches!(it.code, Code::NotCached | Code::FetchFailed | Code::CacheTampered);
        read.into_iter().filter(|it| !it.as_ref().is_err_and(is_flaw)).filter_map(Result::transpose).collect()
    };
    let found: Result<Vec<Holding>> =
        folder.checkout().map_or_else(attempt, |checkout| checkout.backlog().settle(attempt));
    let is_hidden = |it: &Holding| it.path.split('/').any(|part| part.starts_with('.') && part.len() > 2);
    found.map(|mut found| {
        found.sort_by_cached_key(|it| (it.kind as u8, it.name.clone(), is_hidden(it), it.path.clone()));
        found
    })
}

/// The `files` that may define something of this `kind`, by their names alone.
pub(super) fn candidates(files: &[String], kind: HoldingKind) -> Vec<&str> {
    let files = files.iter().map(String::as_str);
    let mains = files.clone().filter(|path| last_part(path) == SKILL_FILE);
    let skills: BTreeSet<_> = mains.clone().map(|path| Path::new(parent(path))).filter(|it| *it != "").collect();
    let is_in_a_skill = |path: &str| Path::new(path).ancestors().any(|folder| skills.contains(folder));
    let may_be_agent = |path: &&str| {
        let is_shouted = !last_part(path).trim_end_matches(".md").contains(char::is_lowercase);
        path.ends_with(".md")
            && !is_shouted
            && !is_in_a_skill(path)
            && !path.split('/').any(|it| NOT_AGENTS.contains(&it))
    };
    match kind {
        HoldingKind::Skill => mains.collect(),
        HoldingKind::Agent => files.filter(may_be_agent).collect(),
        HoldingKind::Preset => files.filter(|path| path.ends_with(".kdl") && !path.ends_with(".local.kdl")).collect(),
    }
}

/// The pattern for the skill whose main file is at `path`.
pub(super) fn skill_folder(path: &str) -> String {
    Some(join(path, "..")).filter(|it| !it.is_empty()).unwrap_or(".".to_owned())
}

/// Nothing if the file at `path` turns out to be something else.
fn describe(folder: &Folder, kind: HoldingKind, path: &str) -> Result<Option<Holding>> {
    let text = clean_text(&folder.read_listed(path)?)?;
    let front = Markdown::parse(&text);
    let (name, description, path) = match kind {
        HoldingKind::Skill => {
            let description = front.text("description").unwrap_or_default();
            (Some(names::of_skill(folder, parent(path), &front)), Some(description), skill_folder(path))
        }
        HoldingKind::Agent => (front.text("name"), front.text("description"), path.to_owned()),
        HoldingKind::Preset => {
            let source = (text.len() as u64 <= limits::PROFILE_BYTES).then(|| Source::new(path, None, text.as_str()));
            let nodes = source.map(|source| kdl::read(&source, &mut Diagnostics::default())).unwrap_or_default();
            // Other programs keep KDL too.
            let is_preset =
                !nodes.is_empty() && nodes.iter().all(|node| vocabulary::find(TOP, &node.name.text).is_some());
            let name = match last_part(path).trim_end_matches(".kdl") {
                "ctx" => last_part(parent(&folder.name(path))).to_owned(),
                stem => stem.to_owned(),
            };
            let comment = text.lines().find_map(|line| line.strip_prefix("//")).unwrap_or_default().trim().to_owned();

            (is_preset.then_some(name), Some(comment), path.to_owned())
        }
    };
    Ok(name.zip(description).map(|(name, description)| Holding { kind, name, path, description }))
}
