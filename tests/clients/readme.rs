//! What the README says of the real clients.

use crate::harness::{Claude, Codex};
use crate::support::Sandbox;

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
