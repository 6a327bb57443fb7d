//! An MCP server that speaks only revision 2026-07-28, and insists on it.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::mcp_server::text;
use super::web_server::{Exchange, WebServer};

pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Default)]
pub struct Stateless {
    subscriptions: Vec<Value>,
    has_grown: bool,
}

impl Stateless {
    /// What it sends in return.
    pub fn receive(&mut self, message: &Value) -> Vec<Value> {
        let (id, params) = (&message["id"], &message["params"]);
        let error = |error: Value| vec![json!({"jsonrpc": "2.0", "id": id, "error": error})];
        if id.is_null() {
            self.subscriptions.retain(|request| request["id"] != params["requestId"]);
            return Vec::new();
        }
        if params["_meta"][VERSION] != "2026-07-28"
            || !params["_meta"]["io.modelcontextprotocol/clientCapabilities"].is_object()
        {
            return error(json!({"code": -32022, "message": "too old", "data": {"supported": ["2026-07-28"]}}));
        }
        let mut sent = Vec::new();
        let mut result = match message["method"].as_str().unwrap() {
            "server/discover" => json!({
                "supportedVersions": ["2026-07-28"],
                "capabilities": {"tools": {"listChanged": true}, "resources": {"subscribe": true}},
                "instructions": "Keep no state.",
                "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "stateless", "version": "2"}},
                "ttlMs": 0, "cacheScope": "private", "invented": true,
            }),
            "subscriptions/listen" => {
                self.subscriptions.push(message.clone());
                let agreed = json!({"notifications": params["notifications"]});
                return vec![notification("subscriptions/acknowledged", message, agreed)];
            }
            "tools/list" => json!({"tools": self.tools(), "ttlMs": 0, "cacheScope": "private"}),
            "tools/call" => self.call(params, &mut sent),
            _ => return error(json!({"code": -32601, "message": "no such method"})),
        };
        result.as_object_mut().unwrap().entry("resultType").or_insert("complete".into());
        sent.push(json!({"jsonrpc": "2.0", "id": id, "result": result}));
        sent
    }

    fn tools(&self) -> Vec<Value> {
        let schema = json!({"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}});
        let tool = |name| json!({"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": true}});
        ["echo", "ask"].into_iter().chain(self.has_grown.then_some("grown")).map(tool).collect()
    }

    fn call(&mut self, params: &Value, sent: &mut Vec<Value>) -> Value {
        let arguments = &params["arguments"];
        match params["name"].as_str().unwrap() {
            "echo" => text(arguments["text"].as_str().unwrap_or_default()),
            "meta" => text(&params["_meta"]),
            "ask" if params["requestState"] == "asked" => text(&params["inputResponses"]["colour"]),
            "ask" => json!({
                "resultType": "input_required",
                "inputRequests": {"colour": {"method": "elicitation/create", "params": arguments}},
                "requestState": "asked",
            }),
            "grow" => {
                self.has_grown = true;
                let wanting =
                    self.subscriptions.iter().filter(|it| it["params"]["notifications"]["toolsListChanged"] == true);
                sent.extend(wanting.map(|request| notification("tools/list_changed", request, json!({}))));
                text("done")
            }
            "touch" => {
                let uris =
                    |request: &Value| request["params"]["notifications"]["resourceSubscriptions"].as_array().cloned();
                let wanting =
                    self.subscriptions.iter().filter(|it| uris(it).is_some_and(|it| it.contains(&arguments["uri"])));
                sent.extend(wanting.map(|request| notification("resources/updated", request, arguments.clone())));
                text("done")
            }
            unknown => panic!("the mock has no tool {unknown}"),
        }
    }
}

fn notification(name: &str, subscription: &Value, mut params: Value) -> Value {
    params["_meta"] = json!({SUBSCRIPTION: subscription["id"]});
    json!({"jsonrpc": "2.0", "method": format!("notifications/{name}"), "params": params})
}

/// The same over HTTP, where the tool `hang` waits for the client to hang up and then calls itself as `hung_up`.
pub fn host() -> WebServer {
    let state = Mutex::new((Stateless::default(), Vec::<Exchange>::new()));
    WebServer::start(move |exchange| {
        let (request, params) = (&exchange.request, &exchange.request.message["params"]);
        let mirrored = [
            ("mcp-protocol-version", &params["_meta"][VERSION]),
            ("mcp-method", &request.message["method"]),
            ("mcp-name", &params["name"]),
            ("mcp-param-region", &params["arguments"]["region"]),
        ];
        if request.method != "POST" {
            return exchange.respond(405, &[], "");
        }
        if mirrored.iter().any(|(header, value)| request.header(header) != value.as_str().unwrap_or_default()) {
            return exchange.json(400, &json!({"jsonrpc": "2.0", "error": {"code": -32020, "message": "mismatch"}}));
        }
        if params["name"] == "hang" {
            exchange.await_end();
            return drop(super::web_server::get(request.url.join("/hung_up").unwrap().as_str()));
        }
        let (server, streams) = &mut *state.lock().unwrap();
        let sent = server.receive(&request.message);
        if request.is("subscriptions/listen") {
            exchange.events(&format!("data: {}\n\n", sent[0]));
            return streams.push(exchange);
        }
        for message in sent {
            let stream = streams.iter().find(|it| it.request.message["id"] == message["params"]["_meta"][SUBSCRIPTION]);
            match (stream, message["error"]["code"].as_i64()) {
                (Some(stream), _) => stream.write(&format!("data: {message}\n\n")),
                (None, Some(code)) => exchange.json(if code == -32601 { 404 } else { 400 }, &message),
                (None, None) => exchange.json(200, &message),
            }
        }
        if params["arguments"]["text"] == "end the streams" {
            streams.clear();
        }
    })
}
