//! Where older tools kept their files, and what rules call the items in them.

use std::path::{Path, PathBuf};

use crate::clients::claude::Home;
use crate::document::markdown::Markdown;
use crate::files::{Pattern, Project, Walk, slashed};
use crate::model::{Kind, Target, limits};

const BLOCKED: &str = "blocked";

pub struct Files<'a> {
    pub project: &'a Project,
    /// The project's `.claude`, or the user's for the global profile.
    pub dir: PathBuf,
    pub home: PathBuf,
}

/// `NAME.blocked`: the item renamed, or a marker beside it.
pub struct Blocked {
    pub file: PathBuf,
    pub kind: Kind,
    pub name: String,
}

impl Blocked {
    /// Whether Claude Code cannot find the item under this name. It does find a renamed skill's folder.
    pub fn hides_item(&self) -> bool {
        !self.file.is_dir() && !self.file.with_extension("").exists()
    }
}

impl<'a> Files<'a> {
    pub fn of(project: &'a Project) -> Self {
        let home = Home::of(&project.machine).dir;
        Self { project, dir: if project.global { home.clone() } else { project.root.join(".claude") }, home }
    }

    pub fn blocked(&self) -> Vec<Blocked> {
        let folders =
            [("memories", Kind::Memory), ("rules", Kind::Memory), ("agents", Kind::Agent), ("commands", Kind::Skill)];
        let mut blocked = Vec::new();
        for (name, kind) in folders {
            let folder = self.dir.join(name);
            blocked.extend(self.matching(&folder, "**/*.blocked").into_iter().map(|it| self.item(kind, &folder, it)));
        }
        let skills = self.dir.join("skills");
        for entry in self.matching(&skills, "*") {
            let is_renamed = entry.extension().is_some_and(|it| it == BLOCKED);
            let file = if is_renamed { entry } else { entry.join("SKILL.md.blocked") };
            blocked.extend(file.exists().then(|| self.item(Kind::Skill, &skills, file)));
        }
        for folder in [&self.dir].into_iter().chain((!self.project.global).then_some(&self.project.root)) {
            let file = folder.join("CLAUDE.md.blocked");
            blocked.extend(file.exists().then(|| self.item(Kind::Memory, folder, file)));
        }
        blocked
    }

    fn item(&self, kind: Kind, folder: &Path, file: PathBuf) -> Blocked {
        let original = if file.is_dir() { file.clone() } else { file.with_extension("") };
        let name = match kind {
            Kind::Memory => self.project.display(&original),
            _ => self.name_for(kind, &slashed(original.strip_prefix(folder).unwrap_or(&original))),
        };
        Blocked { file, kind, name }
    }

    /// What rules call the item that an older tool knew by its file.
    pub fn name_for(&self, kind: Kind, pattern: &str) -> String {
        let stem = pattern.trim_end_matches("/SKILL.md").trim_end_matches(".md");
        match kind {
            Kind::Memory if pattern.starts_with(".claude/") || pattern.starts_with(['~', '/']) => pattern.to_owned(),
            Kind::Memory => {
                let folders = [self.dir.join("memories"), self.project.root.clone(), self.home.join("memories")];
                let files = folders.map(|folder| folder.join(pattern));
                self.project.display(files.iter().find(|file| file.exists()).unwrap_or(&files[0]))
            }
            Kind::Agent => {
                let files = [&self.dir, &self.home].map(|dir| dir.join("agents").join(format!("{stem}.md")));
                let mut files = files.iter().flat_map(|file| [file.clone(), file.with_added_extension(BLOCKED)]);
                let own_name = files.find_map(|file| {
                    let (tree, relative) = self.project.tree_of(&self.target(&file));
                    Markdown::parse(&tree.read_source(&relative, limits::FILE_BYTES).ok()??.text).text("name")
                });
                own_name.unwrap_or_else(|| stem.rsplit('/').next().unwrap_or(stem).to_owned())
            }
            Kind::Skill => stem.replace('/', ":"),
            Kind::Server | Kind::Plugin | Kind::Hook | Kind::Permission => pattern.to_owned(),
        }
    }

    /// A path in the project is reached through it, so that no link leads out of the repository.
    pub fn target(&self, path: &Path) -> Target {
        let inner = path.strip_prefix(&self.project.root).ok().filter(|_| !path.starts_with(&self.home));
        inner.map_or_else(|| Target::User(path.to_owned()), |inner| Target::Project(slashed(inner)))
    }

    pub fn matching(&self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        let (tree, relative) = self.project.tree_of(&self.target(folder));
        let walk = || Walk { tree: &tree, git: None }.matching(&Pattern::for_paths(&relative, pattern)).ok();
        folder.is_dir().then(walk).flatten().into_iter().flatten().map(|found| tree.locate(&found.path)).collect()
    }
}
