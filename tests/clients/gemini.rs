//! What Gemini CLI would change or drop of a plain copy, against the real one.

use serde_json::json;

use crate::harness::{Gemini, HttpServer, launches, tiny_mcp};
use crate::support::Sandbox;

#[test]
#[ignore = "needs the real clients"]
fn text_stays_text_and_the_global_profile_survives() {
    let (tiny, web) = (tiny_mcp(), HttpServer::start());
    let sandbox = Sandbox::with_nodes(&format!(
        r##"clients gemini
        server kept {{
            command {tiny:?} #"$HOME"#
            env PRICE #"p$zz \$1"#
            env PYTHONPATH "lib"
            env GIVEN "${{GIVEN_TOKEN}}"
            wrap
        }}
        server web {{ url {:?}; header Authorization "Bearer ${{TOKEN}}"; deny-tools ping; }}
        server events {{ url {:?} transport=sse; }}
        server lazy {{ command {tiny:?} lazy; on-demand; }}
        memory "docs/team.md"
        agents "ai/critic.md"
        "##,
        web.url(),
        web.sse_url()
    ));
    sandbox.write("docs/team.md", "Ask @alice first.\n").write("AGENTS.md", "By hand.\n");
    sandbox.write(".gemini/settings.json", r#"{ "context": { "fileName": "AGENTS.md" } }"#);
    sandbox.write("ai/critic.md", "---\nname: critic\ndescription: Finds faults\ntools: Read\n---\nCheck ${BRANCH}.\n");
    sandbox.write("ctx.local.kdl", "variable GIVEN_TOKEN { command echo given; }\n");
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "clients gemini\nmemory \"mine.md\"\nintegrate hook\n");
    sandbox.write("~/.config/ctx/mine.md", "Answer briefly.\n");
    let policy = "[[rule]]\nmcpName = 'lazy'\ntoolName = 'ping'\ndecision = 'deny'\npriority = 100\n";
    sandbox.write("~/.gemini/policies/mine.toml", policy);
    sandbox.ctx("apply --global --yes").exits(0);
    sandbox.ctx("apply --yes --approve --trust").exits(0);
    sandbox.write("ctx.local.kdl", sandbox.read("ctx.local.kdl") + "server new { command new; }\n");

    let gemini = Gemini::new(&sandbox).env("TOKEN", "t0").agent("critic").tool(
        "ctx",
        "load_namespace",
        json!({ "namespace": "lazy" }),
    );
    let seen = gemini.tool("ctx", "lazy__echo", json!({ "text": "late" })).run();
    for text in ["@alice first.", "By hand.", "Answer briefly.", "ctx manages which"] {
        assert_eq!(seen.count(text), 1, "{text}: {:?}", seen.warnings);
    }
    assert_eq!((seen.tools_of["web"].len(), seen.tools_of["events"].len()), (1, 2), "{:?}", seen.tools);
    assert_eq!(web.header("Authorization"), ["Bearer t0"]);
    assert!(seen.side_requests[0].to_string().contains("{BRANCH}"), "{:?}", seen.results);
    assert!(seen.results[2].contains("late") && !seen.results[1].contains("ping"), "{:?}", seen.results);
    let kept = launches(&sandbox).into_iter().find(|it| it.args == ["$HOME"]).unwrap();
    assert_eq!(["PRICE", "PYTHONPATH", "GIVEN"].map(|name| kept.env[name].as_str()), [r"p$zz \$1", "lib", "given"]);
    assert!(!kept.env.contains_key("SSL_CERT_FILE"));
}

#[test]
#[ignore = "needs the real clients"]
fn a_command_gets_its_arguments() {
    let sandbox = Sandbox::with_nodes("clients gemini\ncommands \"ai/**/*.md\"\n");
    sandbox.write("ai/git/fix.md", "---\ndescription: Fixes\n---\nFix issue $ARGUMENTS, and keep !{this}.\n");
    sandbox.ctx("apply --yes --trust").exits(0);
    assert_eq!(Gemini::new(&sandbox).prompt("/git:fix 12").run().count(r"Fix issue 12, and keep !\{this}."), 1);
}
