//! A world for OpenCode, with the files of other clients that it reads.

use std::path::Path;

use serde_json::{Value, json};

use super::{AGENTS, SERVERS, SKILLS, World};
use crate::harness::tiny_mcp;

impl World {
    pub fn for_opencode(seed: u64) -> Self {
        let mut world = Self::new(seed);
        let home = world.sandbox.home.clone();
        for folder in world.folders.clone() {
            world.notes(&folder, &["AGENTS.md", "CLAUDE.md", "docs/team.md"]);
            for path in world.some(50, &[".agents/skills", ".claude/skills"]) {
                world.loose_skills(&folder.join(path));
            }
            world.opencode_items(&folder.join(".opencode"));
            for name in world.some(35, &["opencode.json", "opencode.jsonc", ".opencode/opencode.json"]) {
                world.opencode_config(&folder.join(name));
            }
        }
        let user = home.join(".config/opencode");
        world.notes(&user, &["AGENTS.md"]);
        world.notes(&home.join(".claude"), &["CLAUDE.md"]);
        world.loose_skills(&home.join(".claude/skills"));
        world.opencode_items(&user);
        world.opencode_config(&user.join("opencode.json"));
        if world.chance(15) {
            world.env.push(("OPENCODE_DISABLE_CLAUDE_CODE", "1".to_owned()));
        }
        world
    }

    fn opencode_items(&mut self, folder: &Path) {
        let skills = self.pick(&["skills", "skill"]);
        self.loose_skills(&folder.join(skills));
        for name in self.some(25, &[AGENTS, &["explore"]].concat()) {
            let fields = self.pick(&["", "mode: subagent\n", "mode: subagent\n", "mode: primary\n", "name: tester\n"]);
            let (text, below) = (self.markdown(fields), self.pick(&["agents", "agents", "agent", "agents/team"]));
            self.write(&folder.join(format!("{below}/{name}.md")), &text);
        }
    }

    fn opencode_config(&mut self, file: &Path) {
        let mut config = json!({ "$schema": "https://opencode.ai/config.json" });
        let server = |on: bool| json!({ "type": "local", "command": [tiny_mcp()], "enabled": on });
        let plain = json!({ "type": "local", "command": [tiny_mcp()] });
        for name in self.some(35, SERVERS) {
            config["mcp"][name] =
                self.pick(&[plain.clone(), plain.clone(), server(true), server(false), json!({ "enabled": false })]);
        }
        for name in self.some(15, &["critic", "worker", "general"]) {
            config["agent"][name] =
                self.pick(&[json!({ "disable": true }), json!({ "description": "From the config" })]);
        }
        let patterns = self.some(15, &[SKILLS, &["*", "d*"]].concat());
        let rules = Value::from_iter(patterns.into_iter().map(|it| (it, self.pick(&["deny", "deny", "allow", "ask"]))));
        config["permission"]["skill"] = if self.chance(15) { json!("ask") } else { rules };
        if self.chance(15) {
            config["permission"]["task"] = json!({ "planner": "deny" });
        }
        if self.chance(25) {
            config["instructions"] = json!(["docs/*.md"]);
        }
        self.write(file, &format!("// Mine\n{config:#}"));
    }
}
