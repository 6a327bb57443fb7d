"""A stdio MCP server with one tool, echo(text, repeat): the backend of gateway.py."""

import json
import sys
from typing import Any

Json = dict[str, Any]
ECHO: Json = {
    "name": "echo",
    "description": "Return text, repeated.",
    "inputSchema": {
        "type": "object",
        "properties": {"text": {"type": "string"}, "repeat": {"type": "integer"}},
        "required": ["text"],
    },
}


def answer(method: str, params: Json) -> Json:
    match method:
        case "initialize":
            info = {"name": "echo", "version": "1"}
            revision = params["protocolVersion"]
            return {"result": {"protocolVersion": revision, "capabilities": {"tools": {}}, "serverInfo": info}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": [ECHO]}}
        case "tools/call":
            text = params["arguments"]["text"] * params["arguments"].get("repeat", 1)
            return {"result": {"content": [{"type": "text", "text": text}]}}
        case _:
            return {"error": {"code": -32601, "message": "no such method"}}


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        # A call of `hold` is never answered.
        if "id" in request and "method" in request and request.get("params", {}).get("name") != "hold":
            reply = {"jsonrpc": "2.0", "id": request["id"], **answer(request["method"], request.get("params") or {})}
            sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
