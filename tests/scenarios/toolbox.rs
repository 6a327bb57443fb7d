//! Commands as the gateway's tools.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::gateway::serve;
use crate::support::Sandbox;
use crate::support::mcp_client::{Session, eventually, is_running};

fn with_tool(fields: &str) -> (Sandbox, Session) {
    let (sandbox, mut session) = serve(&format!("toolbox box {{\n    tool t {{\n        {fields}\n    }}\n}}\n"));
    session.load("box");
    (sandbox, session)
}

#[test]
fn parameters_are_typed() {
    let (_sandbox, mut session) = with_tool(
        r#"command printf "[%s]" "{name}" "{count}" "--all={all}"
        param name description="Who"; param count type=integer default=20; param all type=boolean default=#false"#,
    );
    let schema = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "Who"},
            "count": {"type": "integer", "default": 20},
            "all": {"type": "boolean", "default": false},
        },
        "required": ["name"],
        "additionalProperties": false,
    });
    assert_eq!(session.load("box")["tools"][0]["inputSchema"], schema);
    assert_eq!(session.text("box__t", json!({"name": "a"})), "[a][20][--all=false]");
    assert_eq!(session.text("box__t", json!({"name": "", "count": 3.0, "all": true})), "[][3][--all=true]");
    session.fails("box__t", json!({}), "`name` is required");
    session.fails("box__t", json!({"name": "a", "count": "3"}), "`count` must be of type integer");
    session.fails("box__t", json!({"name": "a", "count": 1.5}), "`count` must be of type integer");
    session.fails("box__t", json!({"name": "a", "nmae": "b"}), "no parameter `nmae`");
    session.fails("box__t", json!(["a"]), "must be an object");
}

#[test]
fn a_value_is_text_inside_one_argument() {
    let (_sandbox, mut session) =
        with_tool(r#"command printf "[%s]" "{a}" "${TOKEN}:{b}"; param a; param b default=b"#);
    for value in ["two words", "$(echo no); `echo no` | cat", "${TOKEN}", "{b}", "'\"\n*"] {
        assert_eq!(session.text("box__t", json!({"a": value})), format!("[{value}][from-the-environment:b]"));
    }
}

#[test]
fn no_value_is_taken_as_an_option() {
    let (_sandbox, mut session) = with_tool(
        r#"command printf "[%s]" "{a}{b}" "-{n}" "--name={c}" "--" "{d}"
        param a default=""; param b default=b; param n default="5"; param c default=c; param d default=d"#,
    );
    for values in [json!({"a": "--help"}), json!({"b": "-v"}), json!({"n": "v"}), json!({"n": "-help"})] {
        session.fails("box__t", values, "would be taken as an option");
    }
    assert_eq!(session.text("box__t", json!({"c": "-c", "d": "-d"})), "[b][-5][--name=-c][--][-d]");
}

#[test]
fn a_failure_shows_both_outputs_and_the_status() {
    let (sandbox, mut session) = with_tool(r#"command sh -c "pwd; cat; echo trouble >&2; exit 4""#);
    let expected = format!("{}\n[stderr]\ntrouble\n[exit status: 4]", sandbox.project.display());
    assert_eq!(session.call("box__t", json!({})), Err(expected));
}

#[test]
fn output_is_capped() {
    let (_sandbox, mut session) = with_tool(r#"command sh -c "yes | head -c {n}"; param n type=integer"#);
    let text = session.text("box__t", json!({"n": 256 * 1024 + 10}));
    assert_eq!(&text[256 * 1024..], "[truncated at 256 KiB: 10 more bytes]");
    session.fails("box__t", json!({"n": 1_u64 << 40}), "stopped at the limit of 32 MiB");
}

#[test]
fn a_timeout_a_cancellation_and_an_unload_each_end_the_whole_command() {
    const SLEEP: &str = r#"command sh -c "sleep 100 & echo $! > pid; wait""#;
    for ending in ["timeout", "cancel", "unload"] {
        let (sandbox, mut session) =
            with_tool(&format!("{SLEEP}; timeout {}", if ending == "timeout" { 1 } else { 99 }));
        let call = session.begin_call("box__t", json!({}));
        eventually("the command starts", || sandbox.exists("pid") && sandbox.read("pid").ends_with('\n'));
        match ending {
            "cancel" => session.send(json!({"method": "notifications/cancelled", "params": {"requestId": call}})),
            "unload" => drop(session.text("unload_namespace", json!({"namespace": "box"}))),
            _ => assert_eq!(session.answer(&call)["result"]["content"][0]["text"], "[stopped at its timeout of 1 s]"),
        }
        let child: Value = sandbox.json("pid");
        eventually("its child ends", || !is_running(&child));
    }
}
