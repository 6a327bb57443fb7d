//! A world for Copilot, with the files of Claude Code's that it reads. Each text that it sends at the start is marked.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{AGENTS, PLUGINS, SERVERS, SKILLS, World};
use crate::harness::tiny_mcp;

impl World {
    pub fn for_copilot(seed: u64) -> Self {
        let mut world = Self::new(seed);
        let (user, shared) = (world.sandbox.path("~/.copilot"), world.sandbox.path("~/.agents/skills"));
        for folder in world.folders.clone() {
            world.copilot_folder(&folder);
        }
        world.copilot_memory(&user, &["copilot-instructions.md"], &["instructions/own.instructions.md"]);
        world.copilot_agents(&user.join("agents"));
        world.copilot_skills(&user.join("skills"));
        world.copilot_skills(&shared);
        world.copilot_servers(&user.join("mcp-config.json"));
        world.copilot_home(&user);
        world.relocate("~/.copilot", "COPILOT_HOME");
        world.env.push(("COPILOT_OFFLINE", "true".to_owned()));
        world
    }

    fn copilot_folder(&mut self, folder: &Path) {
        let files = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"];
        self.copilot_memory(folder, &files, &[".github/instructions/a/style.instructions.md", ".claude/rules/sql.md"]);
        for path in self.some(50, &[".github/agents", ".claude/agents"]) {
            self.copilot_agents(&folder.join(path));
        }
        for path in self.some(45, &[".github/skills", ".agents/skills", ".claude/skills"]) {
            self.copilot_skills(&folder.join(path));
        }
        for name in self.some(15, SKILLS) {
            let (below, text) = (self.pick(&["", "", "kit/"]), self.markdown(""));
            self.write(&folder.join(format!(".claude/commands/{below}{name}.md")), &text);
        }
        for path in self.some(45, &[".mcp.json", ".github/mcp.json"]) {
            self.copilot_servers(&folder.join(path));
        }
        for path in self.some(
            40,
            &[".github/copilot/settings.json", ".github/copilot/settings.local.json", ".claude/settings.json"],
        ) {
            let mut settings =
                json!({ "disabledMcpServers": self.some(15, SERVERS), "enabledPlugins": self.plugin_switches(25) });
            if self.chance(8) {
                settings["deniedUrls"] = json!("not a list");
            }
            self.write(&folder.join(path), &format!("{settings:#}\n"));
        }
    }

    fn copilot_memory(&mut self, folder: &Path, files: &[&str], rules: &[&str]) {
        let mut note = format!("Remember note {}.\n", self.rng.u64(..));
        self.write(&folder.join("docs/a.md"), &note);
        for name in self.some(45, files) {
            if self.chance(80) {
                note = format!(
                    "Remember note {}.\n{}",
                    self.rng.u64(..),
                    self.pick(&["", "", "@docs/a.md\n", "@AGENTS.md\n"])
                );
            }
            self.write(&folder.join(name), &note);
        }
        for name in self.some(50, rules) {
            let note = format!("Remember note {}.\n", self.rng.u64(..));
            let fronts = ["applyTo: \"**\"", "paths: [\"**/*\"]", "excludeAgent: coding-agent"]
                .map(|it| format!("---\n{it}\n---\n{note}"));
            let text =
                self.pick(&[&fronts[..], &[note, "---\napplyTo: db/**\n---\nOnly for SQL.\n".to_owned()]].concat());
            self.write(&folder.join(name), &text);
        }
    }

    fn copilot_agents(&mut self, folder: &Path) {
        for name in self.some(30, AGENTS) {
            let named = format!("name: {name}\n");
            let fields = self.pick(&[&*named, &named, "", "disable-model-invocation: true\n"]).to_owned();
            let (path, text) = (self.pick(&["N.md", "N.agent.md", "team/N.md"]), self.markdown(&fields));
            self.write(&folder.join(path.replace('N', name)), &text);
        }
    }

    fn copilot_skills(&mut self, folder: &Path) {
        for name in self.some(30, SKILLS) {
            let fields = self.pick(&["", "", "", "name: lint\n", "disable-model-invocation: true\n"]);
            let (below, text) = (self.pick(&["", "", "", "group"]), self.markdown(fields));
            self.write(&folder.join(below).join(name).join("SKILL.md"), &text);
        }
    }

    fn copilot_servers(&mut self, file: &Path) {
        let names = self.some(35, SERVERS);
        let server = |name: &str| {
            let mut table = json!({ "command": tiny_mcp() });
            for (key, value) in self.some(10, &[("disabled", json!(true)), ("timeout", json!("long"))]) {
                table[key] = value;
            }
            (name.to_owned(), table)
        };
        let servers: Map<_, _> = names.into_iter().map(server).collect();
        self.write(file, &format!("{:#}\n", json!({ "mcpServers": servers })));
    }

    fn plugin_switches(&mut self, percent: u32) -> Value {
        self.some(percent, PLUGINS).into_iter().map(|id| (id, self.chance(70))).collect()
    }

    /// The plugins of `market` are read from its folder, and the others are installed.
    fn copilot_home(&mut self, user: &Path) {
        let (market, mut installed) = (self.sandbox.path("~/market"), Vec::new());
        let listings = ["kit", "ops"].map(|name| json!({ "name": name, "source": format!("./{name}") }));
        let catalog = json!({ "name": "market", "owner": { "name": "Team" }, "plugins": listings });
        self.write(&market.join(".claude-plugin/marketplace.json"), &catalog.to_string());
        for (name, from) in PLUGINS.iter().filter_map(|id| id.split_once('@')) {
            let root =
                if from == "market" { market.join(name) } else { user.join("installed-plugins").join(from).join(name) };
            let manifest = self.pick(&["plugin.json", ".claude-plugin/plugin.json"]);
            self.write(&root.join(manifest), &json!({ "name": name }).to_string());
            self.copilot_agents(&root.join("agents"));
            self.copilot_skills(&root.join("skills"));
            if self.chance(40) {
                self.copilot_servers(&root.join(".mcp.json"));
            }
            let record = json!({ "name": name, "marketplace": from, "cache_path": root, "enabled": self.chance(70), "installed_at": "2027-01-01T00:00:00Z" });
            installed.extend((from != "market").then_some(record));
        }
        let settings = json!({
            "extraKnownMarketplaces": { "market": { "source": { "source": "directory", "path": market } } },
            "enabledPlugins": self.plugin_switches(60),
            "disabledMcpServers": self.some(12, SERVERS),
            "disabledSkills": self.some(12, &[SKILLS, &["kit:pdf", "github-pr-media"]].concat()),
            "subagents": { "disabledSubagents": self.some(12, &[AGENTS, &["kit:critic", "research"]].concat()) },
        });
        self.write(&user.join("settings.json"), &format!("// Mine\n{settings:#}\n"));
        let trusted = self.some(85, std::slice::from_ref(&self.main_checkout.clone()));
        self.write(
            &user.join("config.json"),
            &json!({ "trustedFolders": trusted, "installedPlugins": installed }).to_string(),
        );
    }
}
