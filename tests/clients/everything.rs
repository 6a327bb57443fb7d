//! `@modelcontextprotocol/server-everything` gives the same answers through ctx as directly.
//! `CTX_EVERYTHING` names the folder that npm has installed it in.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{CTX, Sandbox};

fn installation() -> String {
    std::env::var("CTX_EVERYTHING").expect("CTX_EVERYTHING is set")
}

fn script(sandbox: &Sandbox, arguments: [&str; 2]) -> Command {
    let mut node = sandbox.command("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/everything.cjs")).args(arguments);
    node.env("CTX_EVERYTHING", installation());
    node
}

/// `fields` defines in a profile the server that `direct` reaches.
fn compare(direct: &Value, fields: &str) {
    let sandbox =
        Sandbox::with_nodes(&format!("server kept {{ {fields}; wrap }}\nserver lazy {{ {fields}; on-demand }}\n"));
    sandbox.ctx("apply --yes --approve").exits(0);
    let tour = |target: &Value| sandbox.run(&mut script(&sandbox, ["tour", &target.to_string()])).exits(0).json();
    let entries = sandbox.json(".mcp.json")["mcpServers"].clone();

    let mut expected = tour(direct);
    assert_eq!(expected["calls"][4]["content"][1]["type"], "image");
    assert_eq!([&expected["questions"], &expected["progress"]].map(|it| it.as_array().unwrap().len()), [2, 3]);
    assert_eq!(tour(&json!({"command": CTX, "args": entries["kept"]["args"]})), expected);
    expected.as_object_mut().unwrap().remove("beyondTools");
    assert_eq!(tour(&json!({"command": CTX, "args": entries["ctx"]["args"], "namespace": "lazy"})), expected);
}

struct Hosted {
    process: Child,
    origin: String,
    _sandbox: Sandbox,
}

impl Hosted {
    fn start(transport: &str) -> Self {
        let sandbox = Sandbox::without_git();
        let mut host = script(&sandbox, ["host", transport]);
        let mut process = host.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
        let port: u16 = lines.find_map(|line| line.unwrap().parse().ok()).unwrap();
        Self { process, origin: format!("http://127.0.0.1:{port}"), _sandbox: sandbox }
    }
}

impl Drop for Hosted {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs server-everything"]
fn over_stdio() {
    let program = format!("{}/node_modules/.bin/mcp-server-everything", installation());
    compare(&json!({"command": program}), &format!("command {program:?}"));
}

#[test]
#[ignore = "needs server-everything"]
fn over_streamable_http() {
    let hosted = Hosted::start("streamableHttp");
    let url = format!("{}/mcp", hosted.origin);
    compare(&json!({"url": url}), &format!("url {url:?}"));
}

#[test]
#[ignore = "needs server-everything"]
fn over_sse() {
    let hosted = Hosted::start("sse");
    let url = format!("{}/sse", hosted.origin);
    compare(&json!({"url": url, "sse": true}), &format!("url {url:?} transport=sse"));
}
