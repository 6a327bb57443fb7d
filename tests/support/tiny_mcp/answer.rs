//! An MCP server with two tools, `echo` and `ping`.

use serde_json::{Value, json};

/// The response to a request. A notification has none.
pub fn answer(request: &Value) -> Option<Value> {
    let (id, params) = (request.get("id")?, &request["params"]);
    let result = match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "tiny-mcp", "version": "1.0.0" },
        }),
        "tools/list" => {
            json!({ "tools": [tool("echo", json!({ "text": { "type": "string" } })), tool("ping", json!({}))] })
        }
        "tools/call" => {
            let text = params["arguments"]["text"].as_str().unwrap_or("pong");
            json!({ "content": [{ "type": "text", "text": text }] })
        }
        "ping" => json!({}),
        _ => {
            return Some(
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "unknown method" } }),
            );
        }
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}

fn tool(name: &str, properties: Value) -> Value {
    json!({
        "name": name,
        "description": format!("Answers with its {name}."),
        "inputSchema": { "type": "object", "properties": properties },
        "annotations": { "readOnlyHint": true },
    })
}
