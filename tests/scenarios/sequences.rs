//! Whatever a team does to a project, `check` passes exactly when `apply --shared` would change nothing.

use std::fs;

use fastrand::Rng;

use crate::support::Sandbox;

/// The lines that a profile may hold. `#` stands for a digit.
const LINES: [&str; 11] = [
    "server a { command tool \"#\"; }",
    "server b { url \"https://example.com/#\"; deny-tools drop#; }",
    "server c { command tool; env KEY \"${KEY}\"; timeout startup=1#; }",
    "memory \"ai/memory/*.md\"",
    "agents \"ai/agents/*.md\"",
    "skills \"ai/skills/*\"",
    "settings claude \"ai/claude.json\"",
    "use \"./ai/preset.kdl\"",
    "disable server a",
    "disable agent Explore#",
    "disable skill s#",
];

const SOURCES: [(&str, &str); 6] = [
    ("ai/memory/m#.md", "Rule #.\n"),
    ("ai/agents/a.md", "---\nname: a\ndescription: Agent #\n---\nBody\n"),
    ("ai/skills/s1/SKILL.md", "---\nname: s1\ndescription: Skill #\n---\nBody\n"),
    ("ai/skills/s1/notes#.txt", "Note #\n"),
    ("ai/claude.json", "{ \"permissions\": { \"allow\": [\"Bash(make#)\"] } }\n"),
    ("ai/preset.kdl", "version 1\nserver p# { command preset; }\n"),
];

struct Team {
    sandbox: Sandbox,
    random: Rng,
    history: Vec<String>,
    branches: usize,
}

impl Team {
    fn new(seed: u64) -> Self {
        let sandbox = Sandbox::with_profile(&format!("version 1\n{}", "\n".repeat(2 * LINES.len())));
        let mut team = Self { sandbox, random: Rng::with_seed(seed), history: Vec::new(), branches: 0 };
        (0..SOURCES.len()).for_each(|source| team.edit_source(source));
        (0..6).for_each(|_| team.edit_profile());
        team
    }

    fn vary(&mut self, text: &str) -> String {
        text.replace('#', &self.random.u8(0..3).to_string())
    }

    fn step(&mut self) {
        match self.random.u8(0..10) {
            0..5 => self.edit(),
            5..8 => self.edit_by_hand(),
            _ => self.merge(),
        }
    }

    fn edit(&mut self) {
        match self.random.usize(..3 * SOURCES.len()) {
            source if source < SOURCES.len() => self.edit_source(source),
            _ => self.edit_profile(),
        }
    }

    /// Each line has a place of its own, so that git merges edits of different ones.
    fn edit_profile(&mut self) {
        let index = self.random.usize(..LINES.len());
        let line = if self.random.u8(0..3) == 0 { String::new() } else { self.vary(LINES[index]) };
        let profile = self.sandbox.read("ctx.kdl");
        let mut lines: Vec<_> = profile.lines().collect();
        lines[1 + 2 * index] = &line;
        self.sandbox.write("ctx.kdl", lines.join("\n") + "\n");
        self.history.push(format!("set line {index} to `{line}`"));
    }

    fn edit_source(&mut self, index: usize) {
        let (path, text) = (self.vary(SOURCES[index].0), self.vary(SOURCES[index].1));
        self.sandbox.write(&path, text);
        self.history.push(format!("write {path}"));
    }

    fn edit_by_hand(&mut self) {
        let outputs: Vec<_> =
            self.sandbox.tree().into_keys().filter(|it| it.starts_with('.') || it == "ctx.lock").collect();
        let Some(path) = self.random.choice(outputs) else { return };
        let text = self.sandbox.read(&path);
        let (how, edited) = match self.random.u8(0..5) {
            0 => ("delete", None),
            1 => ("use CRLF in", Some(text.replace("\r\n", "\n").replace('\n', "\r\n"))),
            2 => ("add a blank line to", Some(text + "\n")),
            3 => (
                "add a server to",
                Some(text.replace("\"mcpServers\": {\n", "\"mcpServers\": {\"x\": {\"command\": \"x\"},")),
            ),
            _ => (
                "change words in",
                Some(text.replace("\"tool\"", "\"mine\"").replace("Rule", "Law").replace("Body", "Text")),
            ),
        };
        match edited {
            Some(text) => fs::write(self.sandbox.path(&path), text).unwrap(),
            None => fs::remove_file(self.sandbox.path(&path)).unwrap(),
        }
        self.history.push(format!("{how} {path}"));
    }

    /// Two branches edit and apply. Conflict markers stay in the lock; in other files one side wins.
    fn merge(&mut self) {
        self.branches += 1;
        let branch = format!("side{}", self.branches);
        self.sandbox.commit();
        for checkout in [&["checkout", "-qb", &branch][..], &["checkout", "-q", "main"]] {
            self.sandbox.git(checkout);
            self.history.push(checkout.join(" "));
            self.edit();
            self.sandbox.ctx("apply --shared --yes --force").exits(0);
            self.sandbox.commit();
        }
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        self.sandbox.run(self.sandbox.command("git").args(identity).args(["merge", "--no-commit", &branch]));
        let side = if self.random.bool() { "--ours" } else { "--theirs" };
        for path in self.sandbox.git(&["diff", "--name-only", "--diff-filter=U"]).lines().filter(|&it| it != "ctx.lock")
        {
            self.sandbox.run(self.sandbox.command("git").args(["checkout", side, path]));
        }
        self.sandbox.commit();
        self.history.push(format!("merge {branch}, taking {side}"));
    }

    /// Compares `check` with an apply, which is kept or taken back. Tells whether the check passed.
    fn compare(&mut self) -> bool {
        let before = self.sandbox.tree();
        let check = self.sandbox.ctx("check");
        assert!(self.sandbox.tree() == before, "check wrote a file");
        let apply = self.sandbox.ctx("apply --shared --yes");
        let idle = apply.code == Some(0) && self.sandbox.tree() == before;
        let story = format!("{}\n{check}\n{apply}", self.history.join("\n"));
        assert_eq!(check.code, Some(i32::from(!idle)), "{story}");
        if apply.code != Some(0) {
            assert!(apply.code == Some(1) && self.sandbox.tree() == before, "{story}");
            self.sandbox.ctx("apply --shared --yes --force").exits(0);
        }
        let again = self.sandbox.ctx("check");
        assert_eq!(again.code, Some(0), "{story}\n{again}");
        if self.random.bool() {
            self.history.push("apply".into());
        } else {
            self.sandbox.tree().keys().for_each(|path| fs::remove_file(self.sandbox.path(path)).unwrap());
            for (path, bytes) in before {
                self.sandbox.write(&path, bytes);
            }
        }
        idle
    }
}

/// `CTX_SEEDS=200` runs more of them.
#[test]
fn check_passes_exactly_when_an_apply_would_change_nothing() {
    let seeds = std::env::var("CTX_SEEDS").map_or(6, |count| count.parse().unwrap());
    let mut verdicts = Vec::new();
    for seed in 0..seeds {
        let mut team = Team::new(seed);
        team.history.push(format!("seed {seed}"));
        for _ in 0..15 {
            verdicts.push(team.compare());
            team.step();
        }
    }
    let passed = verdicts.iter().filter(|&&passed| passed).count();
    println!("{passed} of {} checks passed", verdicts.len());
    assert!(0 < passed && passed < verdicts.len());
}
