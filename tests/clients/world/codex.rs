//! A world for Codex. Each memory text names its own file, since Codex's request does not.

use std::path::Path;

use serde_json::{Map, json};

use super::{AGENTS, PLUGINS, SERVERS, SKILLS, World};
use crate::harness::{install_codex_plugin, tiny_mcp};

impl World {
    pub fn for_codex(seed: u64) -> Self {
        Self::with_codex(Self::new(seed))
    }

    pub fn with_codex(mut world: Self) -> Self {
        let (home, user) = (world.sandbox.home.clone(), world.sandbox.path("~/.codex"));
        let mut skills = world.skills(&home.join(".agents/skills"));
        for folder in world.folders.clone() {
            world.instructions(&folder);
            skills.extend(world.skills(&folder.join(".agents/skills")));
            let mut config = world.layer(&folder.join(".codex"));
            for id in world.some(25, PLUGINS) {
                config += &format!("[plugins.'{id}']\nenabled = {}\n", world.rng.bool());
            }
            world.write(&folder.join(".codex/config.toml"), &config);
        }
        world.instructions(&user);
        let config = world.layer(&user) + &world.skill_switches(&skills) + &world.trust();
        world.write(&user.join("config.toml"), &config);
        world.codex_plugins();
        world.relocate("~/.codex", "CODEX_HOME");
        world
    }

    fn marker(&mut self) -> String {
        format!("Remember note {}.", self.rng.u64(..))
    }

    fn instructions(&mut self, folder: &Path) {
        for name in [self.some(70, &["AGENTS.md"]), self.some(25, &["AGENTS.override.md", "TEAM.md"])].concat() {
            let text = if self.chance(15) { String::new() } else { self.marker() };
            self.write(&folder.join(name), &text);
        }
    }

    /// Fills a `.codex` folder, and returns the start of its `config.toml`.
    fn layer(&mut self, dir: &Path) -> String {
        self.skills(&dir.join("skills"));
        for name in self.some(30, AGENTS) {
            let extra = self.pick(&["", "", "", "sandbox_mode = 'read-only'", "tools = ['Read']"]);
            let text =
                format!("name = '{name}'\ndescription = 'Does the job'\ndeveloper_instructions = 'Go'\n{extra}\n");
            let below = self.pick(&["", "", "team/"]);
            self.write(&dir.join(format!("agents/{below}{}.toml", name.to_lowercase())), &text);
        }
        let instructions = format!("developer_instructions = '{}'\n", self.marker());
        let mut config =
            self.pick(&["", "", "", &instructions, &instructions, "developer_instructions = ''\n"]).to_owned();
        config += &self.some(25, &["project_doc_fallback_filenames = ['TEAM.md']\n"]).concat();
        let rare = ["project_doc_max_bytes = 0\n", "agents.enabled = false\n", "skills.bundled.enabled = false\n"];
        config += &self.some(6, &rare).concat();
        for name in self.some(35, SERVERS) {
            let enabled = self.pick(&["", "", "enabled = true\n", "enabled = false\n"]);
            config += &format!("[mcp_servers.{name}]\ncommand = '{}'\n{enabled}", tiny_mcp());
        }
        config
    }

    /// Returns the paths of the skills' files.
    fn skills(&mut self, folder: &Path) -> Vec<String> {
        let names = self.some(30, SKILLS);
        let skill = |name| {
            let folder = folder.join(self.pick(&["", "", "group"])).join(name);
            let fields = self.pick(&["", "", "name: lint\n", "disable-model-invocation: true\n"]);
            let text = self.markdown(fields);
            self.write(&folder.join("SKILL.md"), &text);
            if self.chance(15) {
                self.write(&folder.join("agents/openai.yaml"), "policy:\n  allow_implicit_invocation: false\n");
            }
            folder.join("SKILL.md").display().to_string()
        };
        names.into_iter().map(skill).collect()
    }

    fn skill_switches(&mut self, paths: &[String]) -> String {
        let names = [self.some(20, SKILLS), self.some(30, &["kit:pdf"])].concat();
        let mut rules: Vec<_> = names.iter().map(|name| format!("name = '{name}'")).collect();
        rules.extend(self.some(25, paths).iter().map(|path| format!("path = '{path}'")));
        self.rng.shuffle(&mut rules);
        rules.iter().map(|rule| format!("[[skills.config]]\n{rule}\nenabled = {}\n", self.chance(25))).collect()
    }

    fn trust(&mut self) -> String {
        let folders = [self.main_checkout.clone(), self.main_checkout.clone(), self.sandbox.project.clone()];
        let (folder, level) = (self.pick(&folders), if self.chance(85) { "trusted" } else { "untrusted" });
        if self.chance(85) {
            format!("[projects.'{}']\ntrust_level = '{level}'\n", folder.display())
        } else {
            String::new()
        }
    }

    fn codex_plugins(&mut self) {
        for id in self.some(60, PLUGINS) {
            let root = install_codex_plugin(&self.sandbox, id);
            let root = self.sandbox.path(&root);
            self.skills(&root.join("skills"));
            let server = |name: &str| (name.to_owned(), json!({ "command": tiny_mcp() }));
            let servers: Map<_, _> = self.some(30, &["db", "search", "chat"]).into_iter().map(server).collect();
            self.write(&root.join(".mcp.json"), &json!({ "mcpServers": servers }).to_string());
        }
    }
}
