//! ctx and Claude Code rewrite `~/.claude.json` at the same time.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::harness::Claude;
use crate::support::Sandbox;

#[test]
#[ignore = "needs Claude Code"]
fn neither_loses_the_others_writes() {
    const THEIRS: usize = 12;
    let sandbox = Sandbox::with_profile("version 1\nclients claude\n");
    // A large file keeps each side's rewrite open for longer.
    sandbox.write("~/.claude.json", serde_json::json!({ "padding": vec!["word"; 20_000] }).to_string());
    let finished = AtomicBool::new(false);
    let mut ours = 0;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let add = |index| {
                sandbox.run(Claude::new(&sandbox).command().args(["mcp", "add", &format!("theirs{index}"), "--", "x"]))
            };
            let runs: Vec<_> = (0..THEIRS).map(add).collect();
            finished.store(true, Ordering::Relaxed);
            runs.into_iter().for_each(|run| drop(run.exits(0)));
        });
        while !finished.load(Ordering::Relaxed) {
            ours += 1;
            let servers: String = (0..ours).map(|index| format!("server ours{index} {{ command x; }}\n")).collect();
            // A write of ctx's that was lost would have to be made again.
            sandbox.ctx("check --personal").exits(0);
            sandbox.write("ctx.local.kdl", format!("version 1\n{servers}")).ctx("apply --yes").exits(0);
        }
    });
    let config = sandbox.json("~/.claude.json");
    let servers = config["projects"][sandbox.project.to_str().unwrap()]["mcpServers"].as_object().unwrap();
    assert_eq!(servers.len(), THEIRS + ours, "{:?}", Vec::from_iter(servers.keys()));
    assert!(ours > 1 && !sandbox.exists("~/.claude.json.lock"));
    println!("{ours} applies during {THEIRS} runs of Claude Code");
}
