//! Where a person's variables come from, besides the environment: the `variable` and `variables` lines of their profiles.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::context::{Context, Item};
use crate::document::env_file;
use crate::files::{self, LOCAL_PROFILE, PROFILE, Privacy, Project};
use crate::model::{Code, Diagnostic, Diagnostics, Enforcement, Result, Shortfall, Span, limits, variables};
use crate::profile::{self, Inputs, Role, Supply};

/// One place that may have a variable. Its JSON is part of an approval.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Provider {
    pub variable: String,
    pub means: Means,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Means {
    Command {
        words: Vec<String>,
        /// The file that names it, as users see it.
        profile: String,
        /// That file's folder.
        #[serde(skip)]
        folder: PathBuf,
    },
    File {
        /// With links resolved, so that an approval shows what is read.
        name: String,
        #[serde(skip)]
        path: PathBuf,
    },
}

impl Provider {
    /// What its file says of the variable. Nothing for a command, or if the file or its line is missing.
    pub fn stored(&self) -> Result<Option<String>, String> {
        let Means::File { name, path } = &self.means else { return Ok(None) };
        let source = files::read_source(path, name, limits::PROFILE_BYTES).map_err(|it| it.message.clone())?;
        let value = source.and_then(|source| env_file::value(&source.text, &self.variable));
        value.transpose().map_err(|fault| format!("its line in {name} {fault}"))
    }

    /// Whether the search for the variable ends here.
    pub fn has_it(&self) -> bool {
        matches!(self.means, Means::Command { .. })
            || self.stored().map_or(true, |it| it.is_some_and(|it| !it.is_empty()))
    }
}

/// Those that hold for one project's servers, the strongest first. No project's hold for the global profile's servers.
#[derive(Default)]
pub struct Supplies(Vec<Line>);

struct Line {
    /// Nothing for a file, which may have any.
    variable: Option<String>,
    means: Means,
    span: Span,
}

impl Supplies {
    /// What is wrong in a profile is reported where that profile is loaded.
    pub fn of(project: &Project) -> Self {
        let own = [project.clone()].into_iter().chain(project.outer()).filter(|_| !project.global);
        let owners =
            own.map(|it| it.lender_of(LOCAL_PROFILE).unwrap_or(it)).chain([Project::global(project.machine.clone())]);
        Self(owners.flat_map(|owner| lines(project, &owner).unwrap_or_default().into_iter().rev()).collect())
    }

    /// For each variable in `templates`, the places to look, in order.
    pub fn providers<'a>(&self, templates: impl IntoIterator<Item = &'a str>) -> Vec<Provider> {
        let names: BTreeSet<_> =
            templates.into_iter().filter(|_| !self.0.is_empty()).flat_map(variables::names).collect();
        let mut providers = Vec::new();
        for name in names {
            for line in self.0.iter().filter(|line| line.variable.as_ref().is_none_or(|own| own == name)) {
                providers.push(Provider { variable: name.to_owned(), means: line.means.clone() });
                if line.variable.is_some() {
                    break;
                }
            }
        }
        providers
    }

    /// `context` with a shortfall for each server that a client starts itself, and that so misses a variable.
    pub(super) fn judged(&self, project: &Project, mut context: Context) -> Context {
        for item in context.items.iter_mut().filter(|item| item.wanted && !self.0.is_empty()) {
            let known = item.shortfall.as_ref().map(|it| it.enforcement);
            if let Some(shortfall) = self.shortfall(project, item).filter(|it| known < Some(it.enforcement)) {
                item.shortfall = Some(shortfall);
            }
        }
        context
    }

    /// What is wrong with the files.
    pub(super) fn faults(&self, project: &Project) -> Diagnostics {
        self.0.iter().filter_map(|line| line.fault(project)).collect()
    }

    fn shortfall(&self, project: &Project, item: &Item) -> Option<Shortfall> {
        let server = &item.server().filter(|it| !it.server.wrap && !it.server.on_demand)?.server;
        let mut missed = self.providers(server.templates());
        missed.retain(|it| project.machine.variable(&it.variable).is_none() && it.has_it());
        let names: BTreeSet<_> = missed.iter().map(|it| it.variable.as_str()).collect();
        (!names.is_empty()).then(|| {
            let reason = format!("the client starts it, and only ctx has {}", Vec::from_iter(names).join(", "));
            Shortfall::new(Enforcement::Partial, reason, "add `wrap` to the server")
        })
    }
}

impl Line {
    fn fault(&self, project: &Project) -> Option<Diagnostic> {
        let Means::File { name, path } = &self.means else { return None };
        let problem = match files::read_source(path, name, limits::PROFILE_BYTES) {
            Err(problem) => Diagnostic::warning(Code::UnreadableVariables, problem.message.clone()),
            Ok(None) => Diagnostic::note(Code::MissingVariables, format!("{name} does not exist, so it sets nothing")),
            Ok(Some(_)) if project.repository.is_some() && !Privacy::of(project).covers(path) => {
                Diagnostic::warning(Code::ExposedVariables, format!("git does not ignore {name}"))
                    .with_help("add it to .gitignore, so that its values are never committed")
            }
            Ok(Some(_)) => return None,
        };
        Some(problem.at(&self.span, "named here"))
    }
}

/// Those in the personal profile of `owner`, with paths as `project` shows them.
fn lines(project: &Project, owner: &Project) -> Option<Vec<Line>> {
    let (file, role) = if owner.global { (PROFILE, Role::Global) } else { (LOCAL_PROFILE, Role::Local) };
    let profile = shown(project, &owner.root.join(file));
    let source = owner.tree().read_source(file, limits::PROFILE_BYTES).ok()??;
    let source = source.text.contains("variable").then(|| source.revised(&profile, &source.text))?;
    let supplies = profile::parse(&source, role, &Inputs::default(), &mut Diagnostics::default()).supplies;
    let lines = supplies.into_iter().map(|supply| {
        let (variable, means) = match supply.value {
            Supply::Command { name, words } => {
                (Some(name), Means::Command { words, profile: profile.clone(), folder: owner.root.clone() })
            }
            Supply::File(written) => {
                let in_home = written.strip_prefix("~/").map(|rest| owner.machine.home.join(rest));
                let path = in_home.unwrap_or_else(|| owner.root.join(&written));
                let path = files::real_path(&path).unwrap_or(path);
                (None, Means::File { name: shown(project, &path), path })
            }
        };
        Line { variable, means, span: supply.span }
    });
    Some(lines.collect())
}

/// From the project's root wherever that works, so that an approval follows a checkout that moves.
fn shown(project: &Project, path: &Path) -> String {
    match !project.global && path.starts_with(project.checkout()) {
        true => files::relative(&files::slashed(&project.root), &files::slashed(path)),
        false => project.display(path),
    }
}
