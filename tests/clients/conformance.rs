//! The client scenarios of the protocol's conformance suite, with `ctx wrap` and `ctx login` as the client.
//! `CTX_CONFORMANCE` names the folder that holds `node`, and the suite's versions in `released` and `next`.

use crate::support::Sandbox;

/// Runs each client scenario that the suite lists for one of `revisions`, at `wire` if that is given. Returns how many.
fn pass(suite: &str, revisions: &[&str], wire: Option<&str>) -> usize {
    crate::harness::seal();
    let folder = std::env::var("CTX_CONFORMANCE").expect("CTX_CONFORMANCE is set");
    let conformance = |arguments: &[&str]| {
        let sandbox = Sandbox::without_git();
        let mut node = sandbox.command(format!("{folder}/node/bin/node"));
        node.arg(format!("{folder}/{suite}/node_modules/.bin/conformance")).args(arguments);
        sandbox.write("client.py", include_str!("conformance.py")).run(&mut node)
    };
    let list = conformance(&["list", "--client"]).exits(0).stdout;
    let lines = list.lines().filter(|line| revisions.iter().any(|revision| line.contains(revision)));
    let scenarios: Vec<_> = lines.filter_map(|line| line.strip_prefix("  - ")?.split(' ').next()).collect();
    let failures = scenarios.iter().filter_map(|scenario| {
        let mut arguments = vec!["client", "--command", "python3 client.py", "--scenario", scenario];
        arguments.extend(wire.into_iter().flat_map(|wire| ["--spec-version", wire]));
        let run = conformance(&arguments);
        let has_passed = run.code == Some(0) && run.to_string().contains("OVERALL: PASSED");
        (!has_passed).then(|| format!("{scenario}:\n{run}\n"))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
    scenarios.len()
}

#[test]
#[ignore = "needs the conformance suite"]
fn the_revisions_with_sessions() {
    assert_eq!(pass("released", &["2025-"], None), 20);
}

#[test]
#[ignore = "needs the conformance suite"]
fn the_revision_without_sessions() {
    assert_eq!(pass("next", &["2026-07-28"], Some("2026-07-28")), 33);
}
