//! From a source that somebody names to the lines that take its skills, agents or presets.

use std::path::Path;

use crate::engine::resolve::preset_options;
use crate::engine::{Draft, Request, Snapshot};
use crate::files::{PROFILE, Pattern, join, relative, slashed};
use crate::model::{Clients, Code, Diagnostic, Diagnostics, Result, nearest, some_of};
use crate::presets::{self, Base, GitLocation, Location, builtin};
use crate::profile::edit::{self, Line};
use crate::sources::{Holding, HoldingKind, SKILL_FILE, Shelf};
use crate::state::PinKey;

/// What a source holds of one kind.
pub struct Offer<'a> {
    kind: HoldingKind,
    /// What messages call the source.
    title: String,
    shelf: Shelf<'a>,
    /// As a line is to spell them.
    remote: Option<PinKey>,
    /// The one file that the source names, if it names one.
    file: Option<String>,
    /// Advice, for a repository that is read at the pin which the project has already.
    if_newer: Option<String>,
}

/// What a new line says besides where its item is.
#[derive(Default)]
pub struct Terms {
    pub name: Option<String>,
    pub client: Option<Clients>,
    pub inputs: Vec<(String, String)>,
}

/// A source as it was typed.
pub struct Asked<'a> {
    pub kind: HoldingKind,
    pub source: &'a str,
    pub reference: Option<&'a str>,
    /// Where a path starts.
    pub directory: &'a Path,
}

/// `draft` is the file that is to get the lines. With the same `request`, a plan gets the commit that was seen here.
pub fn offer<'a>(
    snapshot: &'a Snapshot,
    asked: &Asked,
    draft: &Draft,
    request: &Request,
) -> Result<Offer<'a>, Diagnostics> {
    let (project, kind) = (&snapshot.project, asked.kind);
    let local = |base, title: String, file| {
        if asked.reference.is_some() {
            let problem = Diagnostic::error(Code::NeedsRepository, format!("{title} is not read from git"));
            return Err(problem.with_help("leave out `--ref`").into());
        }
        let shelf = Shelf { project, base, is_committed: !draft.is_private };
        Ok(Offer { kind, title, shelf, remote: None, file, if_newer: None })
    };
    match Location::parse(asked.source, asked.directory, &project.machine)? {
        Location::Builtin(name) => {
            let title = format!("builtin:{}", builtin::find(&name)?.name);
            local(Base::Builtin { files: &[] }, title, None)
        }
        Location::Local(path) if project.tree().holds(&path) => {
            let inner =
                if project.global { slashed(&path) } else { relative(&slashed(&project.root), &slashed(&path)) };
            let (folder, file) = folder_and_file(&inner, path.is_file());
            local(Base::Project { folder }, asked.source.to_owned(), file)
        }
        Location::Local(path) => {
            let location = GitLocation::around(&path).ok_or_else(|| {
                let message = format!("{} lies outside this repository, and in no other", asked.source);
                Diagnostic::error(Code::OutsideRepository, message)
                    .with_help("copy it into the project first, or add it for all your projects with `--global`")
            })?;
            remote_offer(snapshot, asked, &location, draft, request)
        }
        Location::Git(location) => remote_offer(snapshot, asked, &location, draft, request),
    }
}

fn remote_offer<'a>(
    snapshot: &'a Snapshot,
    asked: &Asked,
    location: &GitLocation,
    draft: &Draft,
    request: &Request,
) -> Result<Offer<'a>, Diagnostics> {
    if !draft.is_private && presets::public_url(&location.url) != location.url {
        let message = format!("the URL holds a credential, and everybody can read {PROFILE}");
        return Err(Diagnostic::error(Code::LiteralCredential, message)
            .with_help("leave it out: ctx uses git's own credential helpers")
            .into());
    }
    let mut options = preset_options(snapshot, request);
    options.personal_pins.retain(|_, _| draft.is_private);
    // One repository should have one pin, so a new line follows those that are there.
    let editor = draft.editor()?;
    let known = editor.repositories().find(|(url, _)| presets::is_same_repository(url, &location.url));
    let url = known.map_or(location.url.as_str(), |(url, _)| url);
    let attempts = location.readings().into_iter().map(|(in_address, within)| {
        let reference = asked.reference.or(in_address).or(known.and_then(|(_, reference)| reference));
        presets::open(&snapshot.project, url, reference, &options).map(|checkout| (checkout, reference, within))
    });
    let mut attempts = attempts.peekable();
    let first = attempts.peek().cloned();
    let opened = attempts.find(|it| !it.as_ref().is_err_and(|it| it.code == Code::UnknownRef)).or(first);
    let Some((checkout, reference, within)) = opened.transpose()? else { return Err(Diagnostics::default()) };
    let shape = checkout.backlog().settle(|| checkout.follow(within))?.map(|(shape, _)| shape);
    let (folder, file) = folder_and_file(within, shape == Some(presets::Shape::File));
    let pinned = PinKey { url: checkout.url().to_string(), reference: reference.map(str::to_owned) };
    let if_newer = snapshot.pins().contains_key(&pinned).then(|| {
        format!("it is pinned at {}; if that is too old, run `ctx update {}`", checkout.pin.short(), checkout.name)
    });
    Ok(Offer {
        kind: asked.kind,
        title: if within.is_empty() { pinned.to_string() } else { format!("{within} of {pinned}") },
        shelf: Shelf { project: &snapshot.project, base: Base::Checkout { checkout, folder }, is_committed: false },
        remote: Some(PinKey { url: url.to_owned(), ..pinned }),
        file,
        if_newer,
    })
}

fn folder_and_file(path: &str, is_file: bool) -> (String, Option<String>) {
    if is_file { (join(path, ".."), Some(path.to_owned())) } else { (path.to_owned(), None) }
}

impl Offer<'_> {
    /// Everything, sorted by name. It is an error if there is nothing.
    pub fn all(&self) -> Result<Vec<Holding>> {
        let all = self.holdings(&|_| true)?;
        if !all.is_empty() {
            return Ok(all);
        }
        let others = [HoldingKind::Skill, HoldingKind::Agent, HoldingKind::Preset].into_iter().filter_map(|kind| {
            let names = names_of(&self.shelf.holdings(kind, &|_| true).ok()?);
            (!names.is_empty()).then(|| format!("`ctx add {kind}` finds {}", some_of(&names)))
        });
        let help: Vec<_> = others.chain(self.if_newer.clone()).collect();
        let usual = format!("a skill is a folder with a {SKILL_FILE}, an agent has a `name` and a `description`");
        Err(Diagnostic::error(Code::NoMatch, format!("{} holds no {}", self.title, self.kind))
            .with_help(if help.is_empty() { usual } else { help.join("\n") }))
    }

    fn holdings(&self, is_meant: &dyn Fn(&str) -> bool) -> Result<Vec<Holding>> {
        if let (Base::Builtin { .. }, HoldingKind::Preset) = (&self.shelf.base, self.kind) {
            let (preset, path) = (builtin::find(&self.title)?, self.title.clone());
            let (name, description) = (preset.name.to_owned(), preset.summary().to_owned());
            return Ok(vec![Holding { kind: self.kind, name, path, description }]);
        }
        self.shelf.holdings(self.kind, &|path| self.file.as_ref().is_none_or(|file| file == path) && is_meant(path))
    }

    /// What is meant where nobody names anything: the only one, or a repository's main preset.
    pub fn obvious<'h>(&self, all: &'h [Holding]) -> Option<&'h Holding> {
        let only = all.first().filter(|first| all[1..].iter().all(|it| it.name == first.name && it.is_hidden()));
        only.or(all.iter().find(|it| it.path == PROFILE))
    }

    /// Each of `names` is a name, a glob over names, or a path.
    pub fn named(&self, names: &[String]) -> Result<Vec<Holding>> {
        let mut chosen = Vec::new();
        let mut rest = Vec::new();
        for name in names {
            let is_usual = self.kind == HoldingKind::Skill && self.file.is_none();
            match is_usual.then(|| self.shelf.usual_skill(name)).flatten() {
                Some(skill) => chosen.push(skill),
                None => rest.push(name.as_str()),
            }
        }
        if !rest.is_empty() {
            // Most are called after their path, and then the others need not be fetched.
            let likely = self.holdings(&|path| rest.iter().any(|name| path.contains(name)))?;
            let has_all = rest.iter().all(|name| likely.iter().any(|it| it.name == *name || it.path == *name));
            let all = if has_all { likely } else { self.all()? };
            for name in rest {
                chosen.extend(self.pick(&all, name)?.into_iter().cloned());
            }
        }
        Ok(chosen)
    }

    fn pick<'h>(&self, all: &'h [Holding], name: &str) -> Result<Vec<&'h Holding>> {
        let pattern = Pattern::for_names(name);
        let mut fitting: Vec<_> = all.iter().filter(|it| pattern.matches(&it.name) || it.path == name).collect();
        if let [first, second, ..] = fitting[..]
            && pattern.is_literal()
            && !second.is_hidden()
        {
            let paths: Vec<_> = fitting.iter().map(|it| &it.path).collect();
            let message = format!("{} holds more than one {} `{}`", self.title, self.kind, first.name);
            return Err(Diagnostic::error(Code::AmbiguousName, message)
                .with_help(format!("give its path in place of the name: {}", some_of(&paths))));
        }
        fitting.dedup_by_key(|it| &it.name);
        if !fitting.is_empty() {
            return Ok(fitting);
        }
        let names = names_of(all);
        let slip = nearest(name, names.iter().map(String::as_str));
        let near: Vec<_> = names.iter().filter(|it| Some(it.as_str()) == slip || it.contains(name)).collect();
        let near: Vec<_> = near.iter().map(|name| format!("`{name}`")).collect();
        let guess = (!near.is_empty()).then(|| format!("did you mean {}?", some_of(&near)));
        let help = guess.into_iter().chain([format!("it holds {}", some_of(&names))]).chain(self.if_newer.clone());
        Err(Diagnostic::error(Code::UnknownName, format!("{} holds no {} `{name}`", self.title, self.kind))
            .with_help(help.collect::<Vec<_>>().join("\n")))
    }

    /// Whether only this machine can follow the lines.
    pub fn is_on_this_machine(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.url.starts_with("file:"))
    }

    /// `draft` with a line for each of `chosen` that has none yet.
    pub fn add(&self, draft: Draft, chosen: &[Holding], terms: &Terms) -> Result<Draft, Diagnostics> {
        if terms.name.is_some() && chosen.len() > 1 {
            let problem = Diagnostic::error(Code::CannotRename, "`--as` names one item, and several are chosen");
            return Err(problem.with_help("add that one on its own").into());
        }
        let file = draft.file;
        draft.edit(|editor: &mut edit::Draft| {
            if let Some(key) = chosen.iter().find_map(|it| editor.differs_from_use(&self.line(it, terms))) {
                let message = format!("{file} uses that preset already, with another `{key}`");
                let help = if key == "ref" { "`ctx update --ref` moves it" } else { "change its `with` line there" };
                return Err(Diagnostic::error(Code::Duplicate, message).with_help(help).into());
            }
            let lines = chosen.iter().map(|it| self.line(it, terms)).filter(|line| !editor.has_line(line));
            let lines: indexmap::IndexSet<_> = lines.map(|line| line.to_string()).collect();
            match (Vec::from_iter(lines).join("\n"), self.kind) {
                (lines, _) if lines.is_empty() => Ok(()),
                (lines, HoldingKind::Preset) => editor.add_presets(&lines),
                (lines, _) => editor.append(&lines),
            }
        })
    }

    fn line<'t>(&self, holding: &Holding, terms: &'t Terms) -> Line<'t> {
        let project = self.shelf.project;
        let is_own = project.global && matches!(self.shelf.base, Base::Project { .. });
        let path = match self.kind {
            HoldingKind::Preset if is_own => relative(&slashed(&project.root), &holding.path),
            _ if is_own => project.machine.display(Path::new(&holding.path)),
            _ => holding.path.clone(),
        };
        let (url, reference) = self.remote.clone().map(|it| (it.url, it.reference)).unzip();
        let (word, argument, place) = match (self.kind, url) {
            (HoldingKind::Preset, Some(url)) => ("use", url, ("path", Some(path).filter(|it| it != PROFILE))),
            (HoldingKind::Preset, None) => ("use", path, ("path", None)),
            (HoldingKind::Skill, url) => ("skills", literal(&path), ("from", url)),
            (HoldingKind::Agent, url) => ("agents", literal(&path), ("from", url)),
        };
        let client = terms.client.map(|client| client.to_string());
        let all = [place, ("ref", reference.flatten()), ("as", terms.name.clone()), ("client", client)];
        let properties = all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        Line { word, argument, properties, inputs: &terms.inputs }
    }
}

/// A pattern that matches `path` alone.
pub(super) fn literal(path: &str) -> String {
    globset::escape(path)
}

fn names_of(holdings: &[Holding]) -> Vec<String> {
    let mut names: Vec<_> = holdings.iter().map(|it| it.name.clone()).collect();
    names.dedup();
    names
}
