//! Seeded random homes and projects. Names come from small pools, so that they collide across sources.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use std::path::{Path, PathBuf};

use ctx::files::{Machine, Project};
use fastrand::Rng;

use crate::harness::{Claude, Codex, Launch};
use crate::support::Sandbox;

pub const SERVERS: &[&str] = &["db", "docs", "web", "issues"];
pub const AGENTS: &[&str] = &["critic", "planner", "tester", "Explore", "worker"];
pub const SKILLS: &[&str] = &["pdf", "deploy", "lint", "init", "imagegen"];
pub const PLUGINS: &[&str] = &["kit@market", "ops@market", "extra@shop"];

pub struct World {
    /// Its `project` is where the client starts, and holds a `ctx.kdl`.
    pub sandbox: Sandbox,
    /// Variables that move a client's home. The client and ctx both need them.
    pub env: Vec<(&'static str, String)>,
    pub rng: Rng,
    /// The project and the folders near it that may hold configuration, the main checkout among them.
    folders: Vec<PathBuf>,
    main_checkout: PathBuf,
}

impl World {
    /// An empty project, in or beside the home: a repository, a folder in one, a worktree, or outside git.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut sandbox = Sandbox::without_git();
        let parent = if rng.bool() { sandbox.home.join("work") } else { sandbox.base.join("work") };
        let main = parent.join("app");
        std::fs::create_dir_all(&main).unwrap();
        sandbox.project.clone_from(&main);
        let layout = rng.usize(..8);
        if layout > 0 {
            sandbox.git(&["init", "-q", "-b", "main"]);
        }
        sandbox.project = match layout {
            1 | 2 => main.join("packages/api"),
            3 => add_worktree(&sandbox, &parent.join("fix")),
            4 => add_worktree(&sandbox, &main.join("trees/fix")),
            _ => main.clone(),
        };
        sandbox.write("ctx.kdl", "version 1\n");
        let mut folders = vec![parent, main.clone(), sandbox.project.clone()];
        folders.dedup();
        Self { sandbox, env: Vec::new(), rng, folders, main_checkout: main }
    }

    /// A world of exactly these files.
    pub fn of(sandbox: Sandbox) -> Self {
        let main_checkout = sandbox.project.clone();
        Self { sandbox, env: Vec::new(), rng: Rng::with_seed(0), folders: Vec::new(), main_checkout }
    }

    pub fn project(&self) -> Project {
        let variables = self.env.iter().map(|(name, value)| (name.into(), value.into()));
        Project::find(&self.sandbox.project, Machine::new(self.sandbox.home.clone(), variables)).unwrap()
    }

    pub fn claude(&self) -> Claude<'_> {
        self.env.iter().fold(Claude::new(&self.sandbox), |claude, (name, value)| claude.env(name, value))
    }

    pub fn codex(&self) -> Codex<'_> {
        self.env.iter().fold(Codex::new(&self.sandbox), |codex, (name, value)| codex.env(name, value))
    }

    /// Any client, with the variables that this world needs.
    pub fn launch(&self, client: &str) -> Launch<'_> {
        self.env.iter().fold(Launch::of(client, &self.sandbox), |launch, (name, value)| launch.env(name, value))
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, pool: &[T]) -> T {
        pool[self.rng.usize(..pool.len())].clone()
    }

    /// Each member of `pool`, with this chance.
    pub fn some<T: Clone>(&mut self, percent: u32, pool: &[T]) -> Vec<T> {
        pool.iter().filter(|_| self.chance(percent)).cloned().collect()
    }

    fn write(&self, path: &Path, text: &str) {
        self.sandbox.write(path.to_str().unwrap(), text);
    }

    /// A Markdown file with front matter, in one of the ways that people write and save them.
    fn markdown(&mut self, fields: &str) -> String {
        let description = self.pick(&[
            "description: Does the job",
            "description: Use when: tests fail",
            "description: \"Quoted: text\"",
            "description: >\n  Folded\n  text",
            "description: Fixes #12, or [others]",
            "description: Broken\nacross lines",
            "title: No description",
        ]);
        let text = format!("---\n{fields}{description}\n---\nThe body.\n");
        match self.rng.usize(..8) {
            0 => text.replace('\n', "\r\n"),
            1 => format!("\u{feff}{text}"),
            _ => text,
        }
    }

    /// Moves a client's folder in the home to where `variable` will point, if chance has it.
    fn relocate(&mut self, folder: &str, variable: &'static str) -> Option<PathBuf> {
        let (old, new) =
            (self.sandbox.path(folder), self.sandbox.path(&format!("~/moved-{}", variable.to_lowercase())));
        if !self.chance(25) {
            return None;
        }
        std::fs::create_dir_all(&old).and_then(|()| std::fs::rename(&old, &new)).unwrap();
        for entry in ignore::WalkBuilder::new(&self.sandbox.base).standard_filters(false).build().flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "json" || extension == "toml") {
                let text = std::fs::read_to_string(entry.path()).unwrap();
                self.write(entry.path(), &text.replace(old.to_str().unwrap(), new.to_str().unwrap()));
            }
        }
        self.env.push((variable, new.display().to_string()));
        Some(new)
    }
}

fn add_worktree(sandbox: &Sandbox, path: &Path) -> PathBuf {
    sandbox.commit();
    sandbox.git(&["worktree", "add", "-q", path.to_str().unwrap()]);
    path.to_owned()
}
