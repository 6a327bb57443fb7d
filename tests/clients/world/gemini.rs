//! A world for Gemini CLI. It is always trusted, since it does not start without a terminal otherwise.

use std::path::Path;

use serde_json::{Value, json};

use super::{AGENTS, SERVERS, SKILLS, World};
use crate::harness::tiny_mcp;

impl World {
    pub fn for_gemini(seed: u64) -> Self {
        let mut world = Self::new(seed);
        let (home, project) = (world.sandbox.home.clone(), world.sandbox.project.clone());
        for folder in [world.folders.clone(), vec![home.clone()]].concat() {
            let own = folder.join(".gemini");
            world.notes(if folder == home { &own } else { &folder }, &["GEMINI.md", "AGENTS.md"]);
            world.loose_skills(&folder.join(".agents/skills"));
            world.gemini_items(&own);
            let settings = world.gemini_settings();
            world.write(&own.join("settings.json"), &format!("// Mine\n{settings:#}"));
        }
        let mut switches = json!({});
        for name in world.some(50, &["kit", "ops"]) {
            let root = home.join(".gemini/extensions").join(name);
            let manifest = json!({ "name": name, "version": "1.0.0", "mcpServers": world.gemini_servers() });
            world.write(&root.join("gemini-extension.json"), &manifest.to_string());
            world.notes(&root, &["GEMINI.md"]);
            world.gemini_items(&root);
            switches[name] = json!({ "overrides": world.some(25, &[format!("!{}/*", project.display())]) });
        }
        world.write(&home.join(".gemini/extensions/extension-enablement.json"), &switches.to_string());
        let off = world.some(10, SERVERS).into_iter().map(|name| (name.to_owned(), json!({ "enabled": false })));
        world.write(&home.join(".gemini/mcp-server-enablement.json"), &Value::from_iter(off).to_string());
        let trusted = json!({ world.sandbox.base.to_str().unwrap(): "TRUST_FOLDER" });
        world.write(&home.join(".gemini/trustedFolders.json"), &trusted.to_string());
        world
    }

    /// Some of these memory files in `folder`.
    pub(super) fn notes(&mut self, folder: &Path, names: &[&str]) {
        for name in self.some(55, names) {
            let text = if self.chance(10) { String::new() } else { format!("Remember note {}.\n", self.rng.u64(..)) };
            self.write(&folder.join(name), &text);
        }
    }

    /// Skills that are not all called as their folders are, or lie too deep for some clients.
    pub(super) fn loose_skills(&mut self, folder: &Path) {
        for name in self.some(25, SKILLS) {
            let (own, below) = (format!("name: {name}\n"), self.pick(&["", "", "", "group"]));
            let fields = self.pick(&[own.as_str(), &own, &own, "", "name: lint\n"]);
            let text = self.markdown(fields);
            self.write(&folder.join(below).join(name).join("SKILL.md"), &text);
        }
    }

    fn gemini_items(&mut self, folder: &Path) {
        self.loose_skills(&folder.join("skills"));
        for name in self.some(30, &[AGENTS, &["generalist"]].concat()) {
            let extra = self.pick(&["", "", "", "tools: [read_file]\n", "tools: Read\n", "color: blue\n"]);
            let (text, below) = (self.markdown(&format!("name: {name}\n{extra}")), self.pick(&["", "", "", "team/"]));
            self.write(&folder.join(format!("agents/{below}{name}.md")), &text);
        }
    }

    fn gemini_servers(&mut self) -> Value {
        let tables = [json!({ "command": tiny_mcp() }), json!({ "command": tiny_mcp(), "args": ["$HOME"] })];
        self.some(35, SERVERS).into_iter().map(|name| (name.to_owned(), self.pick(&tables))).collect()
    }

    fn gemini_settings(&mut self) -> Value {
        let mut settings = json!({ "mcpServers": self.gemini_servers() });
        for name in self.some(8, SERVERS) {
            settings["mcpServers"][name] = json!({});
        }
        for name in self.some(15, &["critic", "tester", "cli_help"]) {
            settings["agents"]["overrides"][name]["enabled"] = json!(self.chance(30));
        }
        settings["mcp"]["excluded"] = json!(self.some(12, SERVERS));
        settings["skills"]["disabled"] = json!(self.some(15, &["pdf", "LINT", "skill-creator"]));
        if self.chance(40) {
            settings["context"]["fileName"] = self.pick(&[json!("AGENTS.md"), json!(["AGENTS.md", "GEMINI.md"])]);
        }
        settings
    }
}
