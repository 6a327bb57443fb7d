//! Keeping personal and `untracked` outputs out of git.

use foldhash::HashSet;
use serde_json::json;

use super::Resolution;
use crate::clients::Rendered;
use crate::files::{EXCLUDE_FILE, Git, LOCAL_PROFILE, Pattern, Project, exclude_line, real_path};
use crate::model::{Address, Content, Diagnostic, Entry, Scope, Slot, Spanned, Subject, Target, Verb};
use crate::plan::{Action, Plan};
use crate::presets::Program;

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
    fn covering(&self, path: &str) -> Option<&Spanned<String>> {
        let folders = || path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        self.0.iter().find(|(pattern, _)| folders().any(|it| pattern.matches(it))).map(|(_, written)| written)
    }

    /// An untracked output takes one person's choices, so git must not track it.
    pub fn tracked_by_git(&self, project: &Project, git: &Git) -> Option<Diagnostic> {
        if self.0.is_empty() {
            return None;
        }
        let listed = [".mcp.json", ".claude", ".codex", ".agents"].map(|it| git.tracked_below(&project.root.join(it)));
        let listed: Vec<_> = listed.iter().flatten().flatten().map(|path| project.display(path)).collect();
        let is_output = |path: &&str| crate::clients::owner_of(project, &Target::Project((*path).to_owned())).is_some();
        let (path, written) =
            listed.iter().map(String::as_str).filter(is_output).find_map(|path| Some((path, self.covering(path)?)))?;
        let problem =
            Diagnostic::error("tracked_output", format!("git tracks {path}, which the profile calls untracked"));
        Some(
            problem
                .at(&written.span, "matches it")
                .with_help(format!("run `git rm --cached {path}`, or narrow the pattern")),
        )
    }
}

impl Resolution<'_> {
    /// Lines for git's `info/exclude` that keep the personal files out of every commit.
    pub(super) fn ignore_entries(&self, personal: &Rendered, program: &Program) -> Vec<Entry> {
        let project = &self.snapshot.project;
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
            Some((relative, exclude_line(checkout, &path).filter(|_| !self.git.team_ignores(&in_this_checkout))?))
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

    /// A committed output that git ignores is missing from every fresh clone.
    pub fn ignored_outputs(&self, plan: &Plan) -> Vec<Diagnostic> {
        let project = &self.snapshot.project;
        let created = plan.changes.iter().filter(|it| it.scope == Scope::Shared && it.action == Action::Create);
        let ignored = created.filter(|it| it.client.is_some() && self.git.ignores(&project.locate(&it.slot.target)));
        let mut seen = HashSet::default();
        let hints = ignored.filter_map(|change| {
            let folders = change.file.match_indices('/').map(|(at, _)| &change.file[..at]);
            let mut folders = folders.filter(|folder| self.git.ignores(&project.root.join(folder).join("any")));
            let pattern = folders.next().map_or(change.file.clone(), |folder| format!("{folder}/**"));
            let message = format!("git ignores {}, so a fresh clone lacks it and fails `ctx check`", change.file);
            let help = format!("add `untracked {pattern:?}` to ctx.kdl, or stop ignoring it");
            seen.insert(pattern)
                .then(|| Diagnostic::warning("ignored_output", message).in_file(&change.file).with_help(help))
        });
        hints.collect()
    }

    /// Where the disk's executable bits mean nothing, git has to be told of a copy's.
    pub fn unmarked_executables(&self) -> Vec<Diagnostic> {
        let project = &self.snapshot.project;
        let entries = self.shared_entries.entries.values().filter(|_| project.repository.is_some());
        let copies = entries.filter(|entry| matches!(&entry.content, Content::File(blob) if blob.executable));
        let is_unmarked = |entry: &&Entry| {
            real_path(&project.locate(&entry.slot.target)).is_ok_and(|real| !self.git.is_executable(&real, true))
        };
        let note = |entry: &Entry| {
            let name = project.name(&entry.slot.target);
            Diagnostic::note("unmarked_executable", format!("git will not commit {name} as executable from this disk"))
                .with_help(format!("run `git add --chmod=+x {name}`, or `ctx check` fails for your teammates"))
                .in_file(name)
        };
        copies.filter(|_| !self.git.trusts_modes()).filter(is_unmarked).map(note).collect()
    }
}
