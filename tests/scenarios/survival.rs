//! Random sequences of edits, applies, crashes and undos, against a model of what was written by hand.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::{Run, Sandbox};

const DOCUMENTS: [&str; 5] =
    [".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", "~/.claude.json"];
const STATEMENTS: [&str; 11] = [
    "server a { command one; }",
    "server a { command two; env A \"${A}\"; }",
    "server b { url \"https://example.com/b\"; }",
    "skills \"ai/skills/*\"",
    "skills \".agents/skills/*\"",
    "use \"./ai/preset.kdl\"",
    "settings claude \"ai/fragment.json\"",
    "disable agent Plan",
    "agents \"ai/*.md\"",
    "disable agent Explore",
    "disable server other",
];
/// Every profile has it, so that it can always be chosen.
const BLOCK: &str = "profile careful { settings claude \"ai/fragment.json\"; disable agent Plan; }";
const PRESET: [&str; 2] = ["server p { command preset; }", "disable agent claude"];
const PERSONAL: [&str; 3] = ["server own client=claude { command own; }", "disable agent Plan", "disable server b"];
/// Files that may be there first, with the part that equals what a preset, a block, a fragment or a repetition wants.
const EQUALS: [(&str, &str, &str); 3] = [
    (".mcp.json", r#"{"mcpServers": {"p": {"command": "preset"}}}"#, r#""p": {"command": "preset"}"#),
    (
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Read(a)", "Agent(claude)"]}}"#,
        r#""Read(a)", "Agent(claude)""#,
    ),
    (
        ".claude/settings.local.json",
        r#"{"permissions": {"deny": ["Read(a)", "Agent(Explore)"]}}"#,
        r#""Read(a)", "Agent(Explore)""#,
    ),
];
const SOURCES: [(&str, &str); 3] = [
    ("ai/skills/s/SKILL.md", "---\nname: s\ndescription: d\n---\n"),
    (".agents/skills/own/SKILL.md", "---\nname: own\ndescription: d\n---\n"),
    ("ai/a.md", "---\nname: a\ndescription: d\n---\n"),
];
const COPIES: [&str; 3] = [".claude/agents/a.md", ".claude/skills/s/SKILL.md", ".agents/skills/s/notes.md"];

struct Model {
    sandbox: Sandbox,
    random: fastrand::Rng,
    /// The text that each file must hold, whatever else happens.
    by_hand: BTreeMap<&'static str, BTreeSet<String>>,
    /// Whether the other worktree has applied its profile, so that nothing done in this one may undo that.
    other_is_applied: bool,
    log: Vec<String>,
}

impl Model {
    fn new(seed: u64) -> Self {
        let (sandbox, mut random) = (Sandbox::with_nodes(BLOCK), fastrand::Rng::with_seed(seed));
        sandbox.write("ai/fragment.json", r#"{"permissions": {"deny": ["Read(a)", "Read(b)"]}}"#).commit();
        sandbox.git(&["worktree", "add", "-q", "../other"]);
        let first = EQUALS.into_iter().filter(|_| random.bool()).chain(SOURCES.map(|(file, text)| (file, text, text)));
        let by_hand = first.map(|(file, text, part)| {
            sandbox.write(file, text);
            (file, BTreeSet::from([part.to_owned()]))
        });
        Self { by_hand: by_hand.collect(), sandbox, random, other_is_applied: false, log: vec![format!("seed {seed}")] }
    }

    fn step(&mut self, crash: Option<Crash>) {
        let usual = ["apply --yes", "undo --yes"].repeat(3);
        let rare = ["apply --yes", "destroy --yes", "switch careful --yes", "switch --none --yes"];
        let command = self.random.choice([&usual[..], &rare].concat()).unwrap();
        match (self.random.u8(..13), crash) {
            (0..3, _) => self.edit_profile(),
            (3..5, _) => self.edit_by_hand(),
            (5, _) => self.work_in_other_worktree(),
            #[cfg(unix)]
            (6, _) => self.replace_copies_by_link(),
            (7..9, Some(crash)) => {
                let run = crash(&self.sandbox, command, &mut self.random);
                self.log.push(format!("crashing {command}\n{run}"));
            }
            _ => self.run(command),
        }
        for (file, texts) in &self.by_hand {
            let content = fs::read_to_string(self.sandbox.path(file)).unwrap_or_default();
            assert!(
                texts.iter().all(|text| content.contains(text)),
                "{file} lost one of {texts:?}:\n{}",
                self.log.join("\n")
            );
        }
    }

    fn run(&mut self, command: &str) {
        let run = self.sandbox.ctx(command);
        self.log.push(format!("{command}\n{run}"));
        assert!(matches!(run.code, Some(0 | 1)), "{}", self.log.join("\n"));
        assert!(self.sandbox.tree().keys().all(|file| !file.ends_with(".tmp")), "{}", self.log.join("\n"));
        let has_applied = run.code == Some(0) && (command.starts_with("apply") || command.starts_with("switch"));
        for (folder, _) in [(".", has_applied), ("../other", self.other_is_applied)].iter().filter(|it| it.1) {
            let check = self.sandbox.ctx(&format!("-C {folder} check --personal"));
            assert_eq!(check.code, Some(0), "{}\nin {folder}: {check}", self.log.join("\n"));
        }
    }

    fn edit_profile(&mut self) {
        match self.random.u8(..3) {
            0 => self.write_some("ctx.local.kdl", &PERSONAL, ""),
            _ => self.write_some("ctx.kdl", &STATEMENTS, BLOCK),
        }
        self.write_some("ai/preset.kdl", &PRESET, "");
        self.sandbox.write("ai/skills/s/notes.md", self.random.u8(..2).to_string());
    }

    fn write_some(&mut self, file: &str, statements: &[&str], rest: &str) {
        let mut chosen: Vec<_> = statements.iter().filter(|_| self.random.bool()).copied().collect();
        chosen.dedup_by(|a, b| a.starts_with("server a") && b.starts_with("server a"));
        self.log.push(format!("{file}: {chosen:?}"));
        self.sandbox.write_nodes(file, format!("{}\n{rest}\n", chosen.join("\n")));
    }

    fn work_in_other_worktree(&mut self) {
        self.write_some("../other/ctx.local.kdl", &PERSONAL, "");
        let run = self.sandbox.ctx("-C ../other apply --yes").exits(0);
        self.log.push(format!("in the other worktree: apply\n{run}"));
        self.other_is_applied = true;
    }

    #[cfg(unix)]
    fn replace_copies_by_link(&mut self) {
        let target = self.random.choice(["../ai/skills", "../.agents/skills"]).unwrap();
        if self.sandbox.exists(".claude/skills") && !self.by_hand.contains_key(COPIES[1]) {
            fs::remove_dir_all(self.sandbox.path(".claude/skills")).unwrap();
            self.sandbox.link(".claude/skills", target);
            self.log.push(format!(".claude/skills becomes a link to {target}"));
        }
    }

    fn edit_by_hand(&mut self) {
        let file =
            if self.random.u8(..6) == 0 { self.random.choice(COPIES) } else { self.random.choice(DOCUMENTS) }.unwrap();
        if file == COPIES[1] && self.sandbox.path(".claude/skills").is_symlink() {
            return;
        }
        let (old, mark) = (fs::read_to_string(self.sandbox.path(file)).ok(), format!("hand{}", self.log.len()));
        let (text, new) = if file.ends_with(".json") {
            let (text, old) = (format!("\"{mark}\" :  1.0e3"), old.unwrap_or("{}".into()));
            let comma = if old.contains('"') { "," } else { "" };
            (text.clone(), old.replacen('{', &format!("{{{text}{comma}"), 1))
        } else {
            let (text, old) = (format!("# {mark}  \n"), old.unwrap_or_default());
            (text.clone(), if self.random.bool() { text + "\n" + &old } else { old + "\n" + &text })
        };
        self.log.push(format!("by hand in {file}:\n{new}"));
        self.sandbox.write(file, new);
        self.by_hand.entry(file).or_default().insert(text);
    }
}

type Crash = fn(&Sandbox, &str, &mut fastrand::Rng) -> Run;

fn explore(seeds: std::ops::Range<u64>, crash: Option<Crash>) {
    for seed in seeds {
        let mut model = Model::new(seed);
        (0..40).for_each(|_| model.step(crash));
        let (sandbox, story) = (&model.sandbox, model.log.join("\n"));
        for command in ["import --yes", "apply --yes --force"] {
            let (first, tree) = (sandbox.ctx(command), sandbox.tree());
            let second = sandbox.ctx(command);
            assert!(first.code != Some(0) || sandbox.tree() == tree, "{story}\n{command}\n{first}\nagain:\n{second}");
        }
        let check = sandbox.ctx("check --personal");
        assert_eq!(check.code, Some(0), "{story}\n{check}");
    }
}

/// `CTX_SEEDS=200` runs more of them.
#[test]
fn nothing_written_by_hand_is_lost() {
    explore(0..std::env::var("CTX_SEEDS").map_or(8, |count| count.parse().unwrap()), None);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn nothing_written_by_hand_is_lost_in_crashes() {
    let crash: Crash = |sandbox, command, random| {
        let call = random.choice(["/^rename", "/^rename", "/^unlink", "fdatasync", "fsync"]).unwrap();
        crate::faults::inject(
            sandbox,
            command,
            (call, random.usize(1..4)),
            random.choice(["signal=KILL", "error=EIO"]).unwrap(),
        )
    };
    explore(100..160, Some(crash));
}
