//! Random sequences of edits, applies, crashes and undos, against a model of what was written by hand.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::{Run, Sandbox};

const DOCUMENTS: [&str; 5] =
    [".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", "~/.claude.json"];
const STATEMENTS: [&str; 7] = [
    "server a { command one; }",
    "server a { command two; env A \"${A}\"; }",
    "server b { url \"https://example.com/b\"; }",
    "skills \"ai/s\"",
    "agents \"ai/*.md\"",
    "disable agent Explore",
    "disable server other",
];
const COPIES: [&str; 3] = [".claude/agents/a.md", ".claude/skills/s/SKILL.md", ".agents/skills/s/notes.md"];

struct Model {
    sandbox: Sandbox,
    random: fastrand::Rng,
    /// The text that each file must hold, whatever else happens.
    by_hand: BTreeMap<&'static str, BTreeSet<String>>,
    log: Vec<String>,
}

impl Model {
    fn new(seed: u64) -> Self {
        let sandbox = Sandbox::with_profile("version 1\n");
        sandbox.write("ai/s/SKILL.md", "---\nname: s\ndescription: d\n---\n");
        sandbox.write("ai/a.md", "---\nname: a\ndescription: d\n---\n");
        Self {
            sandbox,
            random: fastrand::Rng::with_seed(seed),
            by_hand: BTreeMap::new(),
            log: vec![format!("seed {seed}")],
        }
    }

    fn step(&mut self, crash: Option<Crash>) {
        let command = *self
            .random
            .choice(&["apply --yes", "apply --yes", "apply --yes", "undo --yes", "undo --yes", "destroy --yes"])
            .unwrap();
        match (self.random.u8(..10), crash) {
            (0..3, _) => self.edit_profile(),
            (3..5, _) => self.edit_by_hand(),
            (5..7, Some(crash)) => {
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
        if run.code == Some(0) && command.starts_with("apply") {
            let check = self.sandbox.ctx("check --personal");
            assert_eq!(check.code, Some(0), "{}\n{check}", self.log.join("\n"));
        }
    }

    fn edit_profile(&mut self) {
        let (file, statements) = match self.random.u8(..3) {
            0 => (
                "ctx.local.kdl",
                &["server own client=claude { command own; }", "disable agent Plan", "disable server b"][..],
            ),
            _ => ("ctx.kdl", &STATEMENTS[..]),
        };
        let mut chosen: Vec<_> = statements.iter().filter(|_| self.random.bool()).copied().collect();
        chosen.dedup_by(|a, b| a.starts_with("server a") && b.starts_with("server a"));
        self.log.push(format!("{file}: {chosen:?}"));
        self.sandbox.write(file, format!("version 1\n{}\n", chosen.join("\n")));
        self.sandbox.write("ai/s/notes.md", self.random.u8(..2).to_string());
    }

    fn edit_by_hand(&mut self) {
        let file =
            if self.random.u8(..6) == 0 { self.random.choice(COPIES) } else { self.random.choice(DOCUMENTS) }.unwrap();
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
        model.sandbox.ctx("apply --yes --force").exits(0);
        model.sandbox.ctx("check --personal").exits(0);
    }
}

#[test]
fn nothing_written_by_hand_is_lost() {
    explore(0..8, None);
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
