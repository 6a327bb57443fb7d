//! The gateway's management tools.

use serde_json::{Value, json};

use crate::support::mcp_client::{Session, outcome};
use crate::support::mcp_server::{command, node};
use crate::support::{CTX, Sandbox};

fn manage(profile: &str, capabilities: Value) -> (Sandbox, Session) {
    let sandbox = Sandbox::with_nodes(profile);
    sandbox.write("ctx.local.kdl", "integrate manage\n").ctx("apply --yes --approve").exits(0);
    sandbox.commit();
    let session = Session::open_with(sandbox.command(CTX).arg("serve"), capabilities);
    (sandbox, session)
}

/// Calls `tool`, and gives `answer` to its question. Returns the question and the call's outcome.
fn asking(session: &mut Session, tool: &str, arguments: Value, answer: Value) -> (String, Result<String, String>) {
    let call = session.begin_call(tool, arguments);
    let question = session.expect_method("elicitation/create");
    session.send(json!({"id": question["id"], "result": answer}));
    (question["params"]["message"].as_str().unwrap().to_owned(), outcome(&session.answer(&call)))
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"approve": true}})
}

/// Everything through which a client could come to start a personal server.
fn personal_entries(sandbox: &Sandbox) -> String {
    let state = sandbox.json("~/.claude.json");
    state["projects"].as_object().unwrap().values().map(|project| project["mcpServers"].to_string()).collect()
}

#[test]
fn the_tools_come_only_with_the_integration() {
    let (sandbox, mut session) = manage(&node("db", "plain", "on-demand"), json!({}));
    let list = session.request("tools/list", json!({}))["result"]["tools"].clone();
    let tools: Vec<rust_mcp_schema::Tool> = serde_json::from_value(list).unwrap();
    assert_eq!(tools.len(), 4 + 12);
    assert!(tools.iter().all(|it| it.description.is_some() && it.input_schema.properties.is_some()), "{tools:#?}");
    let read_only = tools.iter().filter(|it| it.annotations.as_ref().is_some_and(|it| it.read_only_hint == Some(true)));
    let read_only: Vec<_> = read_only.map(|tool| tool.name.as_str()).collect();
    assert_eq!(read_only[3..], ["list_servers", "server_details", "server_health"]);
    sandbox.write("ctx.local.kdl", "");
    session.fails("disable", json!({"name": "db"}), "unknown tool");
}

#[test]
fn servers_are_listed_described_and_checked_without_secrets() {
    let (sandbox, mut session) = manage(&node("db", "plain", r#"env MODE "in-the-profile""#), json!({}));
    let mut state = sandbox.json("~/.claude.json");
    state["mcpServers"]["mine"] = json!({"command": "x", "args": ["--token", "hunter22"], "env": {"A": "hunter22"}});
    sandbox.write("~/.claude.json", state.to_string());
    let listed = session.json("list_servers")["servers"].clone();
    assert_eq!([&listed[0]["name"], &listed[1]["name"], &listed[1]["source"]], ["db", "mine", "user"]);
    let details = ["db", "mine"].map(|name| session.text("server_details", json!({"name": name}))).concat();
    assert!(details.contains("--token") && details.contains("MODE"), "{details}");
    assert!(!details.contains("hunter22") && !details.contains("in-the-profile"), "{details}");
    session.fails("server_details", json!({"name": "mien"}), "did you mean `mine`?");
    session.fails("server_health", json!({"name": "mine"}), "only the servers that a profile defines");
    let health = session.json("server_health")["servers"][0].clone();
    assert_eq!((&health["status"], &health["tools"]), (&json!("ok"), &json!(3)));
}

#[test]
fn switches_are_personal_take_effect_at_once_and_can_be_undone() {
    let profile = node("db", "plain", "on-demand") + "profile quiet {\n    disable server db\n}\n";
    let (sandbox, mut session) = manage(&profile, json!({}));
    session.load("db");
    let pid = session.json("db__pid");
    assert_eq!(session.text("restart_server", json!({"name": "db"})), "Restarted db.");
    assert_ne!(session.json("db__pid"), pid);

    assert!(session.text("disable", json!({"name": "db"})).contains("+disable server db"));
    session.fails("db__pid", json!({}), "disables");
    session.text("enable", json!({"name": "db"}));
    session.load("db");
    sandbox.write("ctx.local.kdl", "integrate manage\n");
    session.fails("switch_profile", json!({"name": "quite"}), "quiet");
    session.fails("disable", json!({"name": "ctx"}), "nothing here could turn it back on");
    session.fails("wrap_server", json!({"name": "db"}), "is a namespace");
    let switched = session.text("switch_profile", json!({"name": "quiet"}));
    assert!(switched.ends_with("Profile: quiet\nThis is saved and applied."), "{switched}");
    session.fails("db__pid", json!({}), "disables");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    sandbox.ctx("undo --yes").exits(0);
    session.load("db");
}

#[test]
fn a_new_or_changed_command_runs_once_the_user_accepts_it() {
    let (sandbox, mut session) = manage("", json!({"elicitation": {}}));
    let server = json!({"name": "new", "command": command("plain"), "on_demand": true});
    for refusal in
        [json!({"action": "decline"}), json!({"action": "accept"}), json!({"action": "accept", "content": {}})]
    {
        let (_, refused) = asking(&mut session, "add_server", server.clone(), refusal);
        assert!(refused.unwrap_err().contains("not approved"));
        assert_eq!(sandbox.read("ctx.local.kdl"), "integrate manage\n");
    }
    let (question, added) = asking(&mut session, "add_server", server, yes());
    assert!(question.contains("mock-mode:plain"), "{question}");
    assert!(added.unwrap().contains("+server new"));
    session.load("new");

    let hidden = "x \"y\"\n} --token=ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let (question, _) = asking(&mut session, "configure_server", json!({"name": "new", "env": {"A": hidden}}), yes());
    assert!(question.contains("ghp_0123456789"), "the user must see all of it: {question}");
    assert_eq!(session.json("new__process")["env"]["A"], hidden);
    session.text("remove_server", json!({"name": "new"}));
    assert_eq!(sandbox.read("ctx.local.kdl").trim(), "integrate manage");
}

#[test]
fn where_the_client_cannot_ask_nothing_runs_before_the_user_approves_it() {
    let (sandbox, mut session) = manage(&node("db", "plain", ""), json!({}));
    session.fails("add_server", json!({"name": "x", "command": ["x"], "approve": true}), "unknown field `approve`");
    let added = session.text("add_server", json!({"name": "direct", "command": ["proposed-program"]}));
    assert!(added.contains("not approved"), "{added}");
    session.text("configure_server", json!({"name": "db", "command": ["proposed-program"]}));
    session.text("add_server", json!({"name": "lazy", "command": command("plain"), "on_demand": true}));
    session.text("wrap_server", json!({"name": "direct"}));
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("status").says("Not approved yet");
    assert!(!personal_entries(&sandbox).contains("proposed-program"));
    session.fails("load_namespace", json!({"namespace": "lazy"}), "not approved");

    sandbox.ctx("apply --yes --approve").exits(0).says("proposed-program");
    assert_eq!(personal_entries(&sandbox).matches("proposed-program").count(), 2);
    session.load("lazy");
}

#[test]
fn a_teams_server_is_wrapped_and_unwrapped_for_one_person() {
    let (sandbox, mut session) = manage(&node("db", "plain", ""), json!({}));
    assert!(session.text("wrap_server", json!({"name": "db"})).contains("server db"));
    assert!(personal_entries(&sandbox).contains(r#""wrap","--name","db""#));
    session.text("unwrap_server", json!({"name": "db"}));
    assert!(!personal_entries(&sandbox).contains("wrap"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_bad_edit_or_a_pending_change_to_committed_files_writes_nothing() {
    let (sandbox, mut session) = manage(&node("db", "plain", ""), json!({}));
    session.fails("add_server", json!({"name": "db", "command": ["x"]}), "configure_server");
    session.fails("add_server", json!({"name": "ctx", "command": ["x"]}), "reserved");
    session.fails("add_server", json!({"name": "x"}), "`command` or `url`");
    session.fails("configure_server", json!({"name": "bd", "wrap": true}), "no earlier server");
    session.fails("configure_server", json!({"name": "db"}), "at least one field");
    session.fails("configure_server", json!({"name": "db", "sse": true}), "`sse` needs the `url`");
    session.fails("remove_server", json!({"name": "db"}), "disable");
    sandbox.write_nodes("ctx.kdl", "");
    session.fails("disable", json!({"name": "other"}), "ctx apply");
    assert_eq!(sandbox.read("ctx.local.kdl"), "integrate manage\n");
}
