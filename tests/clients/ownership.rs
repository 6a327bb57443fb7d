//! What the rules of ownership and git's layouts come to in the real clients.

use crate::harness::{Claude, Codex, tiny_mcp};
use crate::support::Sandbox;

fn server(name: &str) -> String {
    format!("server {name} {{ command {:?}; }}\n", tiny_mcp())
}

#[test]
#[ignore = "needs the real clients"]
fn a_personal_server_loads_in_a_worktree_of_a_bare_repository() {
    let mut sandbox = Sandbox::with_nodes("clients claude");
    sandbox.commit();
    sandbox.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    sandbox.git(&["-C", "../bare.git", "worktree", "add", "-q", "../work", "main"]);
    sandbox.project = sandbox.base.join("work");
    sandbox.write_nodes("ctx.local.kdl", server("own")).ctx("apply --yes").exits(0);
    assert_eq!(Claude::new(&sandbox).run().servers, ["own"]);
}

#[test]
#[ignore = "needs the real clients"]
fn a_personal_server_loads_below_a_home_that_is_a_repository() {
    let mut sandbox = Sandbox::without_git();
    sandbox.git(&["init", "-q", "../home"]);
    sandbox.project = sandbox.path("~/app");
    sandbox.write_nodes("ctx.local.kdl", server("own")).ctx("apply --yes").exits(0);
    assert_eq!(Claude::new(&sandbox).run().servers, ["own"]);
}

#[test]
#[ignore = "needs the real clients"]
fn a_disabled_server_whose_table_stays_is_off() {
    let sandbox = Sandbox::with_nodes(&(server("a") + &server("b")));
    sandbox.ctx("apply --yes --trust-codex").exits(0);
    sandbox.write(".mcp.json", sandbox.read(".mcp.json").replace("\"command\"", "\"note\": 1, \"command\""));
    sandbox.write(".codex/config.toml", sandbox.read(".codex/config.toml") + "required = true\n");
    sandbox.ctx("disable server b --yes").exits(0);
    assert!(sandbox.read(".codex/config.toml").contains("required"));
    assert_eq!(Claude::new(&sandbox).run().servers, ["a"]);
    assert_eq!(Codex::new(&sandbox).run().servers, ["a"]);
}
