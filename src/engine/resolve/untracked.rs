//! Keeping personal and `untracked` outputs out of git.

use serde_json::json;

use super::Reading;
use crate::clients::{Rendered, output_roots, surface_of};
use crate::files::{EXCLUDE_FILE, Git, LOCAL_PROFILE, Pattern, Project, exclude_line, real_path};
use crate::model::{Address, Code, Content, Diagnostic, Entry, Slot, Spanned, Subject, Target, Verb};

/// The outputs that a team does not commit.
pub struct Untracked(Vec<(Pattern, Spanned<String>)>);

impl Untracked {
    pub fn new(written: &[Spanned<String>]) -> Self {
        Self(written.iter().map(|it| (Pattern::for_paths("", it), it.clone())).collect())
    }

    pub fn covers(&self, path: &str) -> bool {
        self.covering(path).is_some()
    }

    /// A folder covers what lies in it, as in a `.gitignore`.
    pub fn covering(&self, path: &str) -> Option<&Spanned<String>> {
        let folders = || path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        self.0.iter().find(|(pattern, _)| folders().any(|it| pattern.matches(it))).map(|(_, written)| written)
    }

    /// An untracked output takes one person's choices, so git must not track it.
    pub fn tracked_by_git(&self, project: &Project, git: &Git) -> Option<Diagnostic> {
        if self.0.is_empty() {
            return None;
        }
        let listed = output_roots().into_iter().filter_map(|it| git.tracked_below(&project.root.join(it)).ok());
        let listed: Vec<_> = listed.flatten().map(|path| project.display(&path)).collect();
        let is_output = |path: &&str| surface_of(project, &Target::Project((*path).to_owned())).is_some();
        let (path, written) =
            listed.iter().map(String::as_str).filter(is_output).find_map(|path| Some((path, self.covering(path)?)))?;
        let problem =
            Diagnostic::error(Code::TrackedOutput, format!("git tracks {path}, which the profile calls untracked"));
        Some(
            problem
                .at(&written.span, "matches it")
                .with_help(format!("run `git rm --cached {path}`, or narrow the pattern")),
        )
    }
}

/// Lines for git's `info/exclude` that keep the personal files out of every commit.
pub fn ignore_entries(Reading { snapshot, program, git, .. }: &Reading, personal: &Rendered) -> Vec<Entry> {
    let project = &snapshot.project;
    if project.repository.is_none() {
        return Vec::new();
    }
    let local_profile = Target::Project(LOCAL_PROFILE.into());
    let has_local = program.sources.iter().any(|source| source.name == LOCAL_PROFILE);
    let targets = personal.entries.keys().map(|slot| &slot.target).chain(has_local.then_some(&local_profile));
    let lines = targets.collect::<indexmap::IndexSet<_>>().into_iter().filter_map(|target| {
        let (checkout, relative) = match target {
            Target::Project(path) => (project.checkout(), path),
            Target::Repository(path) => (project.main_checkout(), path),
            Target::Git(_) | Target::User(_) => return None,
        };
        let path = real_path(&project.locate(target)).ok()?;
        let in_this_checkout = project.checkout().join(path.strip_prefix(checkout).ok()?);
        Some((relative, exclude_line(checkout, &path).filter(|_| !git.team_ignores(&in_this_checkout))?))
    });
    let entry = |(name, line): (&String, String)| Entry {
        slot: Slot { target: Target::Git(EXCLUDE_FILE.into()), address: Address::member(Vec::new(), &json!(line)) },
        content: Content::Value(json!(line)),
        subject: Subject { verb: Verb::Ignore, kind: None, name: name.clone() },
        client: None,
        asked_by: None,
        copy_of: None,
    };
    lines.map(entry).collect()
}
