//! Definitions that one client or both would drop, refuse or double, among some that only look as if.

use super::Sandbox;

pub struct Oddity {
    /// A line for the profile.
    pub line: String,
    pub files: Vec<(String, String)>,
    /// A part of each warning that it earns.
    pub warnings: &'static [&'static str],
}

impl Oddity {
    pub fn write(&self, sandbox: &Sandbox) {
        for (path, text) in &self.files {
            sandbox.write(path, text);
        }
    }

    fn with(mut self, path: &str, text: impl Into<String>) -> Self {
        self.files.push((path.to_owned(), text.into()));
        self
    }
}

fn markdown(front: &str) -> String {
    format!("---\n{front}\n---\nGo.\n")
}

fn odd(word: &str, path: &str, warnings: &'static [&'static str]) -> Oddity {
    Oddity { line: format!("{word} {path:?}\n"), files: Vec::new(), warnings }
}

fn skill(name: &str, front: &str, warnings: &'static [&'static str]) -> Oddity {
    odd("skills", &format!("ai/{name}"), warnings).with(&format!("ai/{name}/SKILL.md"), markdown(front))
}

fn agent(file: &str, front: &str, warnings: &'static [&'static str]) -> Oddity {
    let path = format!("ai/agents/{file}.md");
    odd("agents", &path, warnings).with(&path, markdown(front))
}

fn server(name: &str, program: &str, fields: &str, warnings: &'static [&'static str]) -> Oddity {
    let line = format!("server {name:?} {{\n    command {program:?} {name:?}\n    {fields}\n}}\n");
    Oddity { line, files: Vec::new(), warnings }
}

/// Servers run `program`.
pub fn all(program: &str) -> Vec<Oddity> {
    let described = |rest: &str| format!("description: d\n{rest}");
    let named = |name: &str, rest: &str| format!("name: {name}\ndescription: d\n{rest}");
    let long = |bytes: usize| markdown(&named("long", "")) + &"word\n".repeat(bytes / 5);
    vec![
        skill(&"n".repeat(74), "description: d", &["its name is longer than 64 characters"]),
        skill(&"m".repeat(64), "description: d", &[]),
        skill("wordy", &named(&"w".repeat(65), ""), &["wordy/SKILL.md: its name is longer"]),
        skill("mute", "name: mute", &["mute/SKILL.md: it has no description"]),
        skill("broken", "description: Broken\nacross lines", &["Codex skips", "Claude Code ignores the front matter"]),
        skill("twice", &described("description: e"), &["has `description:` twice"]),
        skill("listed", &named("[a]", ""), &["its name or description is not text"]),
        skill("meta", &described("metadata: text"), &["its `metadata` is not a map"]),
        skill("tabs", &described("metadata:\n\tkey: value"), &["tabs/SKILL.md: its front matter is not YAML"]),
        skill("starred", "description: *very* good", &["starred/SKILL.md: its front matter is not YAML"]),
        skill("hinted", "description: Use when: tests fail\nargument-hint: [a] [b]", &[]),
        skill("numbered", &named("12", ""), &[]),
        skill("renamed", &named("\"other  name\"", ""), &[]),
        skill(".hidden", "description: d", &["its folder's name starts with a dot"]),
        skill("synced", "description: d", &["synced/SKILL.md: its name is reserved"]),
        skill("long", "", &["long/SKILL.md: it is larger"]).with("ai/long/SKILL.md", long(1_000_000)),
        skill("outer", "description: d", &["skill `outer` holds examples/inner/SKILL.md"])
            .with("ai/outer/examples/inner/SKILL.md", markdown("description: d")),
        skill("careful", "description: d", &["careful/template/SKILL.md: it has no description"])
            .with("ai/careful/template/SKILL.md", "No front matter."),
        Oddity {
            line: "skills \"ai/twins/*\"\n".into(),
            files: Vec::new(),
            warnings: &["both called `twin` in Codex"],
        }
        .with("ai/twins/one/SKILL.md", markdown(&named("twin", "")))
        .with("ai/twins/two/SKILL.md", markdown(&named("twin", ""))),
        skill("rival", "description: d", &["has skill `rival` too, and Codex shows both"])
            .with(".codex/skills/rival/SKILL.md", markdown("description: e")),
        agent("colon", &named("a:b", ""), &["its name holds a colon"]),
        agent("number", &named("34", ""), &["34.md: it has no name"]),
        agent("dashes", "description: a --- b\nname: dashes", &["dashes.md: it has no name"]),
        agent("loose", &named("loose", "more: Broken\nacross lines"), &["ignores the front matter of .claude/agents"]),
        agent("hooked", &named("hooked", "hooks:\n  PreToolUse: x"), &["its `hooks` are malformed"]),
        agent("typo", &named("typo", "codex:\n  modle: x"), &["it has `modle`, which Codex does not take"]),
        agent("mode", &named("mode", "codex:\n  sandbox_mode: none"), &["its `sandbox_mode` is not valid"]),
        agent("alias", &named("alias", "codex:\n  name: other\n  model: m"), &[]),
        agent("copy", &named("copy", ""), &["has agent `copy` too, and Claude Code takes only one"])
            .with(".claude/agents/team/mine.md", markdown(&named("copy", ""))),
        odd("commands", "ai/huge.md", &["huge.md: it is larger"]).with("ai/huge.md", long(1 << 20)),
        odd("commands", "ai/ship.md", &["has skill `ship` too, and Claude Code takes only one"])
            .with("ai/ship.md", "Ship it.")
            .with(".claude/skills/ship/SKILL.md", markdown("description: d")),
        odd("memory", "AGENTS.md", &["Codex cuts AGENTS.md short"]).with("AGENTS.md", "word\n".repeat(7000)),
        odd("memory", "ai/quoted.md", &[]).with("ai/quoted.md", "See:\n<!-- Generated by ctx from x -->\nThat.\n"),
        server("workspace", program, "", &["Claude Code skips the server `workspace`"]),
        server("codex_apps", program, "", &["Codex skips the server `codex_apps`"]),
        server("eager", program, "for claude { extra alwaysLoad yes; }", &["its `alwaysLoad` has the wrong type"]),
    ]
}
