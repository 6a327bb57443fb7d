//! From the patterns of `memory`, `agents`, `skills`, `commands` and `settings` to what their files define.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::{HashMap, HashMapExt};

use super::folder::{Folder, clean_text};
use super::{Agent, Body, Definition, File, Fragment, MEMORY_COPIES, Memory, SKILL_FILE, Skill, namesakes};
use crate::document::markdown::Markdown;
use crate::document::{Document, Format};
use crate::files::{Git, Match, Pattern, Project, join, map_in_parallel, map_side_by_side, to_source};
use crate::model::{Client, Diagnostic, Diagnostics, Kind, Result, Source, Spanned, Write, limits, nearest};
use crate::presets::{Layer, Step};
use crate::profile::{self, SourceKind, What};
use crate::state::Record;

/// What each step defines, in the order of the steps.
#[derive(Default)]
pub struct Sources {
    pub definitions: Vec<Vec<Arc<Definition>>>,
    pub fragments: Vec<Option<Arc<Fragment>>>,
}

impl Sources {
    /// For so many `steps` that define nothing.
    pub fn none(steps: usize) -> Self {
        Self { definitions: vec![Vec::new(); steps], fragments: vec![None; steps] }
    }

    /// Each source file by its real path, with its name.
    pub fn paths(&self) -> HashMap<&Path, &str> {
        let files = self.definitions.iter().flatten().flat_map(|definition| definition.files());
        let mut paths = HashMap::with_capacity(self.definitions.iter().map(Vec::len).sum());
        paths.extend(files.filter_map(|file| Some((file.real.as_deref()?, file.name.as_str()))));
        paths
    }
}

pub struct Reader<'a> {
    pub project: &'a Project,
    pub git: &'a Git,
    /// Whether a path from the project's root is an output that the team does not commit.
    pub is_untracked: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether a path from the project's root is a copy of ctx's for this person alone.
    pub is_personal_copy: &'a (dyn Fn(&str) -> bool + Sync),
    /// The whole files that ctx owns, by their real paths.
    pub copies: &'a HashMap<PathBuf, &'a Record>,
    /// Files that count as written already.
    pub rewrites: &'a [Write],
    pub bytes_read: AtomicU64,
}

/// One pattern of one step.
struct Job<'a> {
    folder: &'a Folder<'a>,
    node: &'a profile::Sources,
    written: &'a Spanned<String>,
    pattern: Pattern,
    client: Option<Client>,
}

impl Reader<'_> {
    pub fn read(&self, steps: &[&Step], diagnostics: &mut Diagnostics) -> Sources {
        let mut sources = Sources::none(steps.len());
        let names_files =
            |(_, step): &(usize, &&Step)| matches!(step.statement.what, What::Sources(_) | What::Settings(_));
        let reading: Vec<_> = steps.iter().enumerate().filter(names_files).collect();
        let read = map_side_by_side(steps.len(), &reading, |(_, step)| self.read_step(step));
        for (&(number, _), (definitions, fragment, problems)) in reading.iter().zip(read) {
            (sources.definitions[number], sources.fragments[number]) = (definitions, fragment.map(Arc::new));
            diagnostics.extend(problems);
        }
        namesakes::settle(&mut sources.definitions, self.copies, diagnostics);
        sources
    }

    fn read_step(&self, step: &Step) -> (Vec<Arc<Definition>>, Option<Fragment>, Diagnostics) {
        // A person's own files are ignored by git as a rule.
        let committed = matches!(step.layer, Layer::Shared | Layer::Block { local: false, .. });
        let folder = &Folder::new(self.project, &step.base, self.git, committed, self.rewrites);
        let (mut definitions, mut fragment, mut diagnostics) = (Vec::new(), None, Diagnostics::default());
        match (&step.statement.what, step.statement.client) {
            (What::Sources(node), client) => {
                for written in &node.patterns {
                    let job = Job { folder, node, written, pattern: folder.pattern(written), client };
                    definitions.extend(self.expand(&job, &mut diagnostics));
                    diagnostics.extend(self.hidden_by_user(&job));
                }
            }
            (What::Settings(path), Some(client)) => fragment = diagnostics.keep(read_fragment(folder, path, client)),
            _ => {}
        }
        (definitions, fragment, diagnostics)
    }

    fn expand(&self, job: &Job, diagnostics: &mut Diagnostics) -> Vec<Arc<Definition>> {
        let blame = |problem: Diagnostic| problem.at(&job.written.span, "named here");
        let Some(mut matches) = diagnostics.keep(job.folder.matching(&job.pattern).map_err(blame)) else {
            return vec![];
        };
        if !job.pattern.is_literal() && job.folder.is_project() {
            matches.retain(|it| !it.path.contains(MEMORY_COPIES) && !(self.is_untracked)(&it.path));
        } else if let Some(ignored) = matches.iter().find(|it| job.folder.is_ignored(&it.path)) {
            diagnostics.push(blame(ignored_source(&ignored.path)));
            return Vec::new();
        }
        let results = map_in_parallel(&matches, |it| Some(self.define(job, it).transpose()?.map(Arc::new)));
        let results: Vec<_> = results.into_iter().flatten().collect();
        if results.is_empty() {
            diagnostics.push(nothing_matches(job, &matches));
        }
        results.into_iter().filter_map(|result| diagnostics.keep(result.map_err(blame))).collect()
    }

    fn hidden_by_user(&self, job: &Job) -> Option<Diagnostic> {
        let mut paths = job.folder.take_hidden();
        paths.retain(|path| !(self.is_personal_copy)(path) && !(self.is_untracked)(path));
        let message = format!("left out, since only your own git ignore files hide it: {}", paths.join(", "));
        let note = Diagnostic::note("personally_ignored", message).at(&job.written.span, "would reach it");
        (!paths.is_empty())
            .then(|| note.with_help("`git add --force` makes it the team's, and .gitignore ends this note"))
    }

    /// Nothing for a match that is not meant as a source, such as a README among agents.
    fn define(&self, job: &Job, found: &Match) -> Result<Option<Definition>> {
        let path = found.path.as_str();
        let is_readme = !job.pattern.is_literal() && last_part(path).eq_ignore_ascii_case("README.md");
        match job.node.kind {
            SourceKind::Skills if found.is_folder => self.skill(job, path),
            SourceKind::Skills if last_part(path) == SKILL_FILE => self.skill(job, &join(path, "..")),
            SourceKind::Skills => job.folder.read_listed(path).map(|_| None),
            _ if found.is_folder => Ok(None),
            SourceKind::Agents | SourceKind::Commands if is_readme => Ok(None),
            SourceKind::Memory => memory(job, path, self.file(job, path)?).map(Some),
            SourceKind::Agents if path.ends_with(".toml") => native_agent(job, self.file(job, path)?).map(Some),
            SourceKind::Agents => agent(job, self.file(job, path)?).map(Some),
            SourceKind::Commands => command(job, path, self.file(job, path)?).map(Some),
        }
    }

    fn file(&self, job: &Job, path: &str) -> Result<File> {
        let too_much = self.bytes_read.load(Ordering::Relaxed) > limits::SOURCE_BYTES;
        if too_much {
            let message = format!("the sources hold more than the limit of {} MiB", limits::SOURCE_BYTES >> 20);
            return Err(Diagnostic::error("too_large", message).with_help("leave the large files out"));
        }
        let file = job.folder.read_listed(path)?;
        self.bytes_read.fetch_add(file.blob.bytes.len() as u64, Ordering::Relaxed);
        Ok(file)
    }

    fn skill(&self, job: &Job, folder: &str) -> Result<Option<Definition>> {
        let listed = job.folder.files_below(folder)?;
        let inner = |it: &Match| it.path[folder.len()..].trim_start_matches('/').to_owned();
        let Some(main) = listed.iter().position(|it| inner(it) == SKILL_FILE) else { return Ok(None) };
        if job.folder.is_project() && (self.is_untracked)(&listed[main].path) {
            return Ok(None);
        }
        if job.folder.holds_project(folder) {
            return Err(Diagnostic::error(
                "skill_holds_outputs",
                "this skill is the whole project, so it would hold its own copies",
            )
            .with_help(format!("move {SKILL_FILE} and its files into a folder of their own")));
        }
        let files = listed.iter().map(|it| Ok((inner(it), self.file(job, &it.path)?))).collect::<Result<Vec<_>>>()?;
        let file = files[main].1.clone();
        let markdown = Markdown::parse(&clean_text(&file)?);
        let name = match last_part(job.folder.name(folder).trim_end_matches('/')) {
            "" => markdown.text("name").unwrap_or_else(|| "skill".to_owned()),
            name => name.to_owned(),
        };
        let description = markdown.text("description").unwrap_or_default();
        let body = Body::Skill(Skill { fields: markdown.fields, files });
        Ok(Some(job.definition(Kind::Skill, name, description, file, body)))
    }
}

impl Job<'_> {
    fn definition(&self, kind: Kind, name: String, description: String, file: File, body: Body) -> Definition {
        let client = match body {
            Body::Command { .. } => Some(Client::Claude),
            _ => self.client,
        };
        let (span, is_named) = (self.written.span.clone(), self.pattern.is_literal());
        Definition { kind, name, description, file, body, span, is_named, client }
    }
}

fn memory(job: &Job, path: &str, file: File) -> Result<Definition> {
    let memory = Memory::read(job.folder, path, &file)?;
    let when = job.node.when.as_ref().map_or_else(|| memory.paths.clone(), |when| vec![when.value.clone()]);
    let title = memory.text.lines().map(|line| line.trim_matches(['#', ' '])).find(|line| !line.is_empty());
    // Of a personal file only a heading is shown.
    let title = title.filter(|_| memory.text.trim_start().starts_with('#') || !job.written.span.source.is_private());
    let description = title.unwrap_or_default().to_owned();
    Ok(job.definition(Kind::Memory, job.folder.memory_name(path), description, file, Body::Memory { memory, when }))
}

fn agent(job: &Job, file: File) -> Result<Definition> {
    let text = clean_text(&file)?;
    let markdown = Markdown::parse(&text);
    let usual = "start the file with front matter: a line `---`, `name: …`, `description: …` and `---` again";
    let help = markdown.flaw(&text).map_or(usual, |(_, help)| help);
    let field = |key| required(markdown.text(key), key, &file, help);
    let (name, description) = (field("name")?, field("description")?);
    Ok(job.definition(Kind::Agent, name, description, file, Body::Agent(Agent { text, markdown })))
}

fn native_agent(job: &Job, file: File) -> Result<Definition> {
    if job.client.is_none() {
        return Err(Diagnostic::error("native_agent", format!("only Codex reads a TOML agent such as {}", file.name))
            .with_help("add `client=codex`; a second line with `client=claude` gives Claude Code a translation"));
    }
    let text = clean_text(&file)?;
    let document = Document::parse(Format::Toml, job.folder.judged(Source::new(&file.name, file.real.clone(), &text)))?;
    let help = "Codex needs `name`, `description` and `developer_instructions`";
    let field = |key| required(document.value()[key].as_str().map(str::to_owned), key, &file, help);
    let (name, description, instructions) = (field("name")?, field("description")?, field("developer_instructions")?);
    let is_sandboxed = document.value()["sandbox_mode"] == "read-only";
    Ok(job.definition(Kind::Agent, name, description, file, Body::NativeAgent { text, instructions, is_sandboxed }))
}

fn required(value: Option<String>, key: &str, file: &File, help: &str) -> Result<String> {
    value.filter(|value| !value.trim().is_empty()).ok_or_else(|| {
        let message = format!("the agent in {} has no `{key}`, so no client would load it", file.name);
        Diagnostic::error("incomplete_agent", message).with_help(help)
    })
}

fn command(job: &Job, path: &str, file: File) -> Result<Definition> {
    let inner = match path.split_once(".claude/commands/") {
        Some((_, inner)) => inner,
        None if job.pattern.is_literal() => last_part(path),
        None => &path[job.pattern.folder().len()..],
    };
    let stem = inner.strip_suffix(".md").unwrap_or(inner);
    let text = clean_text(&file)?;
    let markdown = Markdown::parse(&text);
    let description = markdown.text("description").unwrap_or_default();
    let body = Body::Command { path: format!("{stem}.md"), text, markdown };
    Ok(job.definition(Kind::Skill, stem.replace('/', ":"), description, file, body))
}

fn read_fragment(folder: &Folder, written: &Spanned<String>, client: Client) -> Result<Fragment> {
    let path = folder.pattern(written).text();
    let blame = |problem: Diagnostic| problem.at(&written.span, "named here");
    if folder.is_ignored(&path) {
        return Err(blame(ignored_source(&path)));
    }
    let file = folder.read(&path).map_err(blame)?.ok_or_else(|| {
        blame(Diagnostic::error("file_missing", format!("{} does not exist", folder.name(&path))))
            .with_help("paths start at the folder of the file that holds them")
    })?;
    let source = folder.judged(to_source(file.blob, file.real.as_deref().unwrap_or(Path::new("")), &file.name)?);
    let format = if client == Client::Codex { Format::Toml } else { Format::Json };
    let document = Document::parse(format, source).map_err(blame)?;
    Ok(Fragment { client, document, in_repository: file.in_repository, span: written.span.clone() })
}

fn ignored_source(path: &str) -> Diagnostic {
    Diagnostic::error("ignored_source", format!("git ignores {path}, so your teammates do not have it"))
        .with_help("commit it, or move this line to ctx.local.kdl")
}

fn nothing_matches(job: &Job, matches: &[Match]) -> Diagnostic {
    let (kind, written, path) = (job.node.kind, &job.written.value, job.pattern.text());
    let problem = Diagnostic::error("no_match", format!("`{kind} {written:?}` matches nothing"));
    let everything = job.folder.with_ignored();
    let list = |pattern: &Pattern| everything.matching(pattern).unwrap_or_default();
    let help = if kind == SourceKind::Skills && !matches.is_empty() {
        format!("a skill is a folder that holds a {SKILL_FILE}; for a folder of skills, add `/*`")
    } else if matches.iter().any(|it| it.is_folder) {
        format!("this is a folder; for the files in it, write \"{}/*.md\"", written.trim_end_matches('/'))
    } else if matches.is_empty() && !list(&job.pattern).is_empty() {
        "git ignores what it would match, or those files are untracked outputs".to_owned()
    } else {
        let siblings = list(&Pattern::for_paths(&join(&path, ".."), "*"));
        match nearest(last_part(&path), siblings.iter().map(|it| last_part(&it.path))) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "paths start at the folder of the file that holds them".to_owned(),
        }
    };
    problem.at(&job.written.span, "no such source").with_help(help)
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
