//! What OpenCode would change, or let a project loosen, against the real one.

use serde_json::json;

use crate::harness::{HttpServer, OpenCode, launches, tiny_mcp};
use crate::support::Sandbox;

const USER: &str = "~/.config/opencode/opencode.json";

#[test]
#[ignore = "needs the real clients"]
fn text_stays_text_and_the_users_denials_hold() {
    let (tiny, web) = (tiny_mcp(), HttpServer::start());
    let sandbox = Sandbox::with_nodes(&format!(
        r#"clients opencode
        server kept {{
            command {tiny:?} "{{env:HOME}}"
            env NOTE "{{file:gone}}"
            env KEY "${{TOKEN:-none}}"
            wrap
        }}
        server web {{ url {:?}; header Authorization "Bearer ${{TOKEN}}"; deny-tools ping; }}
        server off {{ command {tiny:?} off; }}
        server lazy {{ command {tiny:?} lazy; on-demand; }}
        memory "app/*/notes.md"
        settings opencode "team.json"
        disable skill pdf
        "#,
        web.url()
    ));
    sandbox.write("app/[id]/notes.md", "Mind the route.\n");
    sandbox.write("team.json", r#"{ "permission": { "bash": { "*": "allow", "git push *": "deny" } } }"#);
    for name in ["pdf", "lint"] {
        sandbox.write(
            &format!("~/.agents/skills/{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: Does\n---\nBody.\n"),
        );
    }
    let permission = json!({ "bash": { "touch *": "deny" }, "skill": "ask", "lazy_ping": "deny" });
    sandbox.write(USER, json!({ "permission": permission, "mcp": { "off": { "enabled": false } } }).to_string());
    sandbox.ctx("apply --yes --approve").exits(0).says("opencode.json turns it off");
    sandbox.ctx("check --personal").exits(0);

    let opencode = OpenCode::new(&sandbox).env("TOKEN", "t").without_permissions();
    let opencode = opencode.shell("touch made").shell("echo fine").skill("lint");
    let opencode = opencode.tool("ctx", "load_namespace", json!({ "namespace": "lazy" }));
    let seen = opencode.tool("ctx", "lazy__echo", json!({ "text": "late" })).run();
    assert_eq!((seen.count("Mind the route."), seen.tools_of["web"].len()), (1, 1), "{:?}", seen.warnings);
    assert!(!seen.servers.contains(&"off".to_owned()) && !seen.skills.contains(&"pdf".to_owned()));
    assert!(!sandbox.exists("made") && seen.results[1].contains("fine"), "{:?}", seen.results);
    assert!(!seen.results[2].contains("Body."), "{:?}", seen.results);
    assert!(seen.results[4].contains("late") && !seen.results[3].contains("ping"), "{:?}", seen.results);
    assert_eq!(web.header("Authorization"), ["Bearer t"]);
    let kept = launches(&sandbox).into_iter().find(|it| it.args == ["{env:HOME}"]).unwrap();
    assert_eq!(["NOTE", "KEY"].map(|name| kept.env[name].as_str()), ["{file:gone}", "t"]);
}

#[test]
#[ignore = "needs the real clients"]
fn ctx_run_carries_what_the_teams_file_cannot() {
    let sandbox = Sandbox::with_nodes("clients opencode\n");
    sandbox.write(".opencode/opencode.jsonc", "{ \"$schema\": \"https://opencode.ai/config.json\" }\n").commit();
    sandbox.write("ctx.local.kdl", format!("server mine {{ command {:?}; }}\ndisable agent explore\n", tiny_mcp()));
    sandbox.ctx("apply --yes --approve").exits(0).says("ctx run opencode");
    let seen = OpenCode::new(&sandbox).through("ctx run opencode --").run();
    assert_eq!((seen.servers, seen.agents), (vec!["mine".to_owned()], vec!["general".to_owned()]));
    assert_eq!(sandbox.git(&["diff", "--name-only"]), "");
}
