"""The client for the conformance suite: uses the server at the URL in its last argument through `ctx wrap`.

It plays the user too. When a request fails with the advice to log in, it does so, with a browser that only follows
redirects.
"""

import json
import os
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SCENARIO = os.environ.get("MCP_CONFORMANCE_SCENARIO", "")
CONTEXT: Json = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
REVISION = os.environ.get("MCP_CONFORMANCE_PROTOCOL_VERSION", "2025-11-25")
IS_STATELESS = REVISION >= "2026-07-28"
CAPABILITIES: Json = {"elicitation": {}}
IDENTITY = {"name": "conformance", "version": "1"}
# A client may be known by the URL of a document that describes it. The suite expects this one, and does not fetch it.
METADATA_DOCUMENT = "https://conformance-test.local/client-metadata.json"


def log_in() -> None:
    client_id = METADATA_DOCUMENT if SCENARIO == "auth/basic-cimd" else CONTEXT.get("client_id")
    variables = {"BROWSER": f"{sys.executable} {Path(__file__).name} browse"}
    variables["CTX_CLIENT_SECRET"] = CONTEXT.get("client_secret", "")
    command = ["ctx", "login", "suite", "--no-keyring", *(["--client-id", client_id] if client_id else [])]
    subprocess.run(command, env=os.environ | variables, stdin=subprocess.DEVNULL, check=True)


def filled_in(question: Json) -> Json:
    fields = question["params"]["requestedSchema"]["properties"]
    return {"action": "accept", "content": {name: field.get("default", True) for name, field in fields.items()}}


class Client:
    def __init__(self, url: str) -> None:
        command = ["ctx", "wrap", "--name", "suite", "--url", url]
        self.wrap = subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last_id = 0
        self.logins_left = 2

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.wrap.stdin, flush=True)

    def exchange(self, method: str, params: Json) -> Json:
        self.last_id += 1
        if IS_STATELESS:
            meta = {"protocolVersion": REVISION, "clientCapabilities": CAPABILITIES, "clientInfo": IDENTITY}
            params = params | {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}
        self.send(id=self.last_id, method=method, params=params)
        for message in map(json.loads, self.wrap.stdout or ()):
            if message.get("method") == "elicitation/create":
                self.send(id=message["id"], result=filled_in(message))
            elif message.get("id") == self.last_id:
                return dict(message)
        sys.exit(f"{method}: no answer")

    def ask(self, method: str, **params: Any) -> Json:
        answer = self.exchange(method, params)
        if "`ctx login suite`" in answer.get("error", {}).get("message", "") and self.logins_left:
            self.logins_left -= 1
            log_in()
            return self.ask(method, **params)
        result: Json = answer.get("result") or sys.exit(f"{method}: {answer}")
        if result.get("resultType") != "input_required":
            return result
        responses = {key: filled_in(question) for key, question in result["inputRequests"].items()}
        state = {key: value for key, value in result.items() if key == "requestState"}
        return self.ask(method, **(params | state | {"inputResponses": responses}))

    def open(self) -> Json:
        if IS_STATELESS:
            return self.ask("server/discover")
        greeting = self.ask("initialize", protocolVersion=REVISION, capabilities=CAPABILITIES, clientInfo=IDENTITY)
        self.send(method="notifications/initialized")
        # Or else `sse-retry` can take the opening of the standing stream for a reconnection.
        time.sleep(0.2)
        return greeting


def planned_calls(tools: list[Json]) -> list[Json]:
    if SCENARIO == "json-schema-ref-no-deref":
        return []
    arguments = {"add_numbers": {"a": 2, "b": 3}, "json_schema_echo": {"schema": tools and tools[0]["inputSchema"]}}
    return CONTEXT.get("toolCalls") or [
        {"name": it["name"], "arguments": arguments.get(it["name"], {})} for it in tools
    ]


def main() -> None:
    url = sys.argv[-1]
    if sys.argv[1] == "browse":
        urllib.request.urlopen(url, timeout=10).close()
        return
    Path("ctx.kdl").write_text(f'version 1\nserver suite {{\n    url "{url}"\n    wrap\n}}\n')
    subprocess.run(["ctx", "apply", "--yes", "--approve"], check=True, stdout=subprocess.DEVNULL)
    client = Client(url)
    client.open()
    for call in planned_calls(client.ask("tools/list")["tools"]):
        client.ask("tools/call", **call)
    if SCENARIO == "http-standard-headers":
        for resource in client.ask("resources/list")["resources"]:
            client.ask("resources/read", uri=resource["uri"])
        client.ask("prompts/get", name=client.ask("prompts/list")["prompts"][0]["name"])
    client.wrap.communicate()


if __name__ == "__main__":
    main()
