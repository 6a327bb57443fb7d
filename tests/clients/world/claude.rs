//! A world for Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{AGENTS, PLUGINS, SERVERS, SKILLS, World};
use crate::harness::{install_claude_plugin, tiny_mcp};

const MEMORY: &[&str] = &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "docs/a.md", "docs/b.md"];
const RULES: &[&str] = &["rules/style.md", "rules/deep/sql.md", "rules/notes.txt"];

impl World {
    pub fn for_claude(seed: u64) -> Self {
        Self::with_claude(Self::new(seed))
    }

    pub fn with_claude(mut world: Self) -> Self {
        let user = world.sandbox.path("~/.claude");
        let mut memory = world.memory(&user, &["CLAUDE.md"]);
        memory.extend(world.claude_folder(&user));
        for folder in world.folders.clone() {
            memory.extend(world.memory(&folder, MEMORY));
            memory.extend(world.claude_folder(&folder.join(".claude")));
            let servers = world.claude_servers();
            world.write(&folder.join(".mcp.json"), &json!({ "mcpServers": servers }).to_string());
        }
        for folder in world.folders.clone() {
            for name in world.some(60, &["settings.json", "settings.local.json"]) {
                world.settings(&folder.join(".claude").join(name), &memory);
            }
        }
        world.settings(&user.join("settings.json"), &memory);
        world.claude_plugins();
        world.state();
        if let Some(moved) = world.relocate("~/.claude", "CLAUDE_CONFIG_DIR") {
            std::fs::rename(world.sandbox.path("~/.claude.json"), moved.join(".claude.json")).unwrap();
        }
        world
    }

    fn memory(&mut self, folder: &Path, names: &[&str]) -> Vec<PathBuf> {
        let paths: Vec<_> = self.some(40, names).iter().map(|name| folder.join(name)).collect();
        for path in &paths {
            let imports =
                ["@docs/a.md", "@./b.md", "@../docs/b.md", "@AGENTS.md", "`@docs/b.md`", "@~/.claude/rules/notes.txt"];
            let front = self.pick(&["", "", "", "---\npaths: [\"db/**\"]\n---\n"]);
            let text = format!("{front}# Notes\nSee {}\n", self.some(30, &imports).join(" and "));
            let text = self.pick(&[&text, &text, &text, &text, &text, "<!-- nothing yet -->\n"]).to_owned();
            self.write(path, &text);
        }
        paths
    }

    /// Fills a `.claude` folder, and returns its rules.
    fn claude_folder(&mut self, folder: &Path) -> Vec<PathBuf> {
        if self.chance(20) {
            return Vec::new();
        }
        self.agents_and_skills(folder);
        self.memory(folder, RULES)
    }

    fn agents_and_skills(&mut self, folder: &Path) {
        for name in self.some(35, AGENTS) {
            let (below, text) = (self.pick(&["", "", "team/"]), self.markdown(&format!("name: {name}\n")));
            self.write(&folder.join(format!("agents/{below}{}-file.md", name.to_lowercase())), &text);
        }
        for name in self.some(45, SKILLS) {
            let fields =
                self.pick(&["", "", "", "name: alias\n", "disable-model-invocation: true\n", "paths: db/**\n"]);
            let path = self.pick(&["skills/N/SKILL.md", "skills/N/SKILL.md", "commands/N.md", "commands/kit/N.md"]);
            let text = self.markdown(fields);
            self.write(&folder.join(path.replace('N', name)), &text);
        }
    }

    fn claude_servers(&mut self) -> Map<String, Value> {
        let names = self.some(35, SERVERS);
        let server = |name: &str| {
            let working = json!({ "command": tiny_mcp(), "args": [self.rng.u8(..6).to_string()] });
            (name.to_owned(), if self.chance(10) { json!({ "args": ["no command"] }) } else { working })
        };
        names.into_iter().map(server).collect()
    }

    fn settings(&mut self, path: &Path, memory: &[PathBuf]) {
        let mut deny = self.some(12, AGENTS).iter().map(|name| format!("Agent({name})")).collect::<Vec<_>>();
        deny.extend(
            self.some(10, &["Agent(kit:critic)", "Task(Plan)", "Skill(kit:pdf)", "mcp__db"])
                .into_iter()
                .map(Into::into),
        );
        let mut excludes: Vec<_> = self.some(10, memory).iter().map(|path| path.display().to_string()).collect();
        excludes.extend(
            self.some(6, &["**/CLAUDE.md", "**/rules/**", "CLAUDE.md", "**/{a,b}.md"]).into_iter().map(Into::into),
        );
        let denied = [self.some(10, SERVERS), self.some(10, &["plugin:kit:db", "plugin:ops:web"])].concat();
        let mut settings = json!({
            "permissions": { "deny": deny },
            "claudeMdExcludes": excludes,
            "deniedMcpServers": denied.iter().map(|name| json!({ "serverName": name })).collect::<Value>(),
            "disabledMcpjsonServers": self.some(12, SERVERS),
        });
        for name in [self.some(20, SKILLS), self.some(20, &["kit:pdf", "loop"])].concat() {
            settings["skillOverrides"][name] =
                self.pick(&["on", "off", "off", "name-only", "user-invocable-only"]).into();
        }
        for id in self.some(25, PLUGINS) {
            settings["enabledPlugins"][id] = self.rng.bool().into();
        }
        for key in self.some(10, &["disableBundledSkills", "autoMemoryEnabled", "model"]) {
            settings[key] = self.rng.bool().into();
        }
        self.write(path, &format!("{settings:#}\n"));
    }

    fn claude_plugins(&mut self) {
        for id in self.some(60, PLUGINS) {
            let root = install_claude_plugin(&self.sandbox, id);
            let root = self.sandbox.path(&root);
            self.agents_and_skills(&root);
            let (name, _) = id.split_once('@').unwrap();
            let manifest = json!({ "name": name, "dependencies": self.some(15, PLUGINS) });
            self.write(&root.join(".claude-plugin/plugin.json"), &manifest.to_string());
            let servers = Value::from(self.claude_servers());
            let file = if self.rng.bool() { json!({ "mcpServers": servers }) } else { servers };
            self.write(&root.join(".mcp.json"), &file.to_string());
        }
    }

    fn state(&mut self) {
        let own = json!({
            "mcpServers": self.claude_servers(),
            "disabledMcpServers": self.some(12, SERVERS),
            "hasClaudeMdExternalIncludesApproved": self.chance(30),
        });
        let key = self.project().main_checkout().display().to_string();
        let projects = json!({ &key: own, "/elsewhere": { "mcpServers": self.claude_servers() } });
        let state = json!({ "mcpServers": self.claude_servers(), "projects": projects });
        self.sandbox.write("~/.claude.json", format!("{state:#}\n"));
        if self.rng.bool() {
            let folder = key.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            self.sandbox.write(&format!("~/.claude/projects/{folder}/memory/MEMORY.md"), "- The tests are slow.\n");
        }
    }
}
