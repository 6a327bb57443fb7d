//! What the README says of the real clients.

use serde_json::json;

use crate::harness::{Claude, Codex, install_claude_plugin, tiny_mcp};
use crate::support::Sandbox;
use crate::support::repository::read;

#[test]
#[ignore = "needs the real clients"]
fn the_example_reaches_both_models() {
    let sandbox = Sandbox::example();
    // No test may reach the real address.
    let remote = crate::harness::HttpServer::start();
    sandbox.write("ctx.kdl", sandbox.read("ctx.kdl").replace("https://api.githubcopilot.com/mcp/", &remote.url()));
    sandbox.ctx("apply --yes --trust-codex").exits(0);
    for seen in
        [Claude::new(&sandbox).env("GITHUB_TOKEN", "t").run(), Codex::new(&sandbox).env("GITHUB_TOKEN", "t").run()]
    {
        assert_eq!(seen.servers, ["github"]);
        assert!(seen.agents.contains(&"reviewer".into()) && seen.skills.contains(&"release-notes".into()));
        assert!(seen.text.contains("whole cents") && !seen.text.contains("never edited"));
    }
    assert_eq!(remote.header("Authorization"), ["Bearer t"]);
}

const PLUGINS: [&str; 6] = ["review", "frontend", "backend", "security", "data", "docs"];
const SHORT_PROFILE: &str = r#"version 1
use "builtin:lean"
disable plugin "*"
enable plugin "review@market"
disable memory "~/.claude/rules/*.md"
"#;

/// Six plugins with 6 agents, 6 skills and a server each, and four rules of 2 kB. Descriptions have 250 characters.
#[test]
#[ignore = "needs the real clients"]
fn a_short_profile_shrinks_the_request_as_the_readme_says() {
    let sandbox = Sandbox::new();
    let prose = |bytes: usize| "Use this when the change needs a careful second look. ".repeat(40)[..bytes].to_owned();
    for plugin in PLUGINS {
        let root = install_claude_plugin(&sandbox, &format!("{plugin}@market"));
        sandbox.write(
            &format!("{root}/.mcp.json"),
            json!({ plugin: { "command": tiny_mcp(), "args": [plugin] } }).to_string(),
        );
        for number in 0..6 {
            let text = format!("---\nname: task-{number}\ndescription: {}\n---\nGo.\n", prose(250));
            sandbox.write(&format!("{root}/agents/task-{number}.md"), &text);
            sandbox.write(&format!("{root}/skills/task-{number}/SKILL.md"), &text);
        }
    }
    for rule in ["python", "react", "terraform", "writing"] {
        sandbox.write(&format!("~/.claude/rules/{rule}.md"), format!("# {rule}\n{}", prose(2000)));
    }
    let kilobytes = || (Claude::new(&sandbox).run().request_bytes + 500) / 1000;
    let before = kilobytes();
    sandbox.write("ctx.kdl", SHORT_PROFILE).ctx("apply --yes").exits(0);
    let claim = format!("from {before} kB to {} kB", kilobytes());
    assert!(read("README.md").contains(&claim), "the README should say: {claim}");
}
