#!/usr/bin/env python3
"""Time `ctx serve` and `ctx wrap` beside lazy-mcp, all in front of one echo server (Linux only).

The contenders take turns, and each figure is the median over --runs fresh processes. Memory is the peak of the
contender's own process. Last, it times the cancelling of many open calls. A wrong answer stops the benchmark, and a
missed target makes it exit with 1.
"""

import argparse
import json
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Figures = dict[str, float]
BACKEND = [sys.executable, str(Path(__file__).resolve().with_name("echo_server.py"))]
COLUMNS = ["Start ms", "Load ms", "Call median ms", "Call p99 ms", "1 MB ms", "Peak RSS MiB"]
RUN_SECONDS = 120
INFO = {"name": "gateway-bench", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": INFO,
}
OPEN_CALLS = (2_000, 20_000)


@dataclass
class Contender:
    name: str
    command: list[str]
    # The parameters of the tools/call that reaches echo with the given arguments.
    echo: Callable[[Json], Json]
    load: Json | None = None
    # Whether its client speaks revision 2026-07-28, which the backend does not.
    is_stateless: bool = False


class Client:
    """A server that is asked one request at a time."""

    def __init__(self, command: list[str], home: Path, is_stateless: bool = False) -> None:
        pipe = subprocess.PIPE
        # lazy-mcp logs every call, and must not pay for a slow terminal.
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=home, env=environment(home)
        )
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout
        self.last_id = 0
        self.is_stateless = is_stateless

    def send(self, message: Json) -> None:
        self.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.stdin.flush()

    def request(self, method: str, params: Json) -> Json:
        self.last_id += 1
        envelope = {"_meta": ENVELOPE} if self.is_stateless else {}
        self.send({"id": self.last_id, "method": method, "params": params | envelope})
        for line in self.stdout:
            message = json.loads(line)
            if "method" not in message and message.get("id") == self.last_id:
                if "error" in message or message["result"].get("isError"):
                    sys.exit(f"{method} failed: {line[:300]!r}")
                return dict(message["result"])
        sys.exit(f"the server closed its output during {method}")

    def handshake(self) -> None:
        if self.is_stateless:
            self.request("server/discover", {})
            return
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": INFO})
        self.send({"method": "notifications/initialized"})

    def peak_rss_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def processor_ms(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6

    def close(self) -> None:
        try:
            self.process.communicate(timeout=3)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "PATH": os.environ["PATH"]}


def ms_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def time_echo(client: Client, contender: Contender, text: str, repeat: int = 1) -> float:
    params = contender.echo({"text": text, "repeat": repeat})
    start = time.perf_counter()
    result = client.request("tools/call", params)
    elapsed = ms_since(start)
    if not any(text * repeat in block.get("text", "") for block in result["content"]):
        sys.exit(f"not an echo: {str(result)[:300]}")
    return elapsed


def measure(contender: Contender, home: Path, calls: int) -> Figures:
    signal.alarm(RUN_SECONDS)
    start = time.perf_counter()
    client = Client(contender.command, home, contender.is_stateless)
    try:
        client.handshake()
        client.request("tools/list", {})
        figures = {"Start ms": ms_since(start)}
        if contender.load:
            start = time.perf_counter()
            client.request("tools/call", contender.load)
            client.request("tools/list", {})
            figures["Load ms"] = ms_since(start)
        time_echo(client, contender, "first")
        times = sorted(time_echo(client, contender, f"call {number}") for number in range(calls))
        figures["Call median ms"] = statistics.median(times)
        figures["Call p99 ms"] = times[math.ceil(calls * 0.99) - 1]
        figures["1 MB ms"] = time_echo(client, contender, "x", 1_000_000)
        figures["Peak RSS MiB"] = client.peak_rss_mib()
        return figures
    finally:
        client.close()


def time_cancelling(wrap: Contender, home: Path, count: int) -> float:
    """The processor time that it takes to cancel `count` open calls."""
    signal.alarm(RUN_SECONDS)
    client = Client(wrap.command, home)
    try:
        client.handshake()
        for number in range(count):
            client.send({"id": f"held {number}", "method": "tools/call", "params": {"name": "hold"}})
        time_echo(client, wrap, "all are open")
        before = client.processor_ms()
        for number in range(count):
            client.send({"method": "notifications/cancelled", "params": {"requestId": f"held {number}"}})
        time_echo(client, wrap, "all are cancelled")
        return client.processor_ms() - before
    finally:
        client.close()


def set_up(ctx: str, lazy_mcp: str, home: Path) -> list[Contender]:
    words = " ".join(json.dumps(word) for word in BACKEND)
    (home / "ctx.kdl").write_text(f"version 1\nserver b {{\n    command {words}\n    on-demand\n}}\n")
    apply = [ctx, "apply", "--yes", "--approve"]
    subprocess.run(apply, cwd=home, env=environment(home), check=True, capture_output=True)
    servers = [{"name": "b", "description": "echo", "command": BACKEND}]
    (home / "lazy.json").write_text(json.dumps({"servers": servers}))

    def call(name: str, arguments: Json) -> Json:
        return {"name": name, "arguments": arguments}

    serve = Contender(
        "ctx serve",
        [ctx, "serve"],
        lambda it: call("call", {"namespace": "b", "tool": "echo", "arguments": it}),
        call("load_namespace", {"namespace": "b"}),
    )
    return [
        Contender("the backend alone", BACKEND, lambda it: call("echo", it)),
        Contender("ctx wrap", [ctx, "wrap", "--name", "b", "--", *BACKEND], lambda it: call("echo", it)),
        serve,
        replace(serve, name="ctx serve, translating", is_stateless=True),
        Contender(
            "lazy-mcp",
            [lazy_mcp, "--config", "lazy.json"],
            lambda it: call("invoke_command", {"server": "b", "command_name": "echo", "parameters": it}),
            call("list_commands", {"server": "b"}),
        ),
    ]


def report(medians: dict[str, Figures], cancelling: list[float]) -> bool:
    """Prints the figures, and tells whether the gateway meets every target."""
    print("| | " + " | ".join(COLUMNS) + " |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for name, figures in medians.items():
        print(f"| {name} | " + " | ".join(f"{figures[it]:.3g}" if it in figures else "" for it in COLUMNS) + " |")
    own, peer, floor = medians["ctx serve"], medians["lazy-mcp"], medians["the backend alone"]["Call median ms"]
    ratios = [
        ("start", peer["Start ms"] / own["Start ms"], 30),
        ("added latency", (peer["Call median ms"] - floor) / (own["Call median ms"] - floor), 4),
        ("memory", peer["Peak RSS MiB"] / own["Peak RSS MiB"], 4),
    ]
    print()
    for what, ratio, target in ratios:
        print(f"{what}: lazy-mcp takes {ratio:.1f} times as much as ctx serve (target: {target})")
    few, many = cancelling
    print(f"cancelling {OPEN_CALLS} calls: {few:.1f} and {many:.1f} ms, {many / few:.1f} times as much (target: 15)")
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return all(ratio >= target for _, ratio, target in ratios) and many / few <= 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ctx", type=os.path.abspath, help="a release build of ctx")
    parser.add_argument("lazy_mcp", type=os.path.abspath, help="the program from `pip install lazy-mcp==2.7.2`")
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    if options.calls < 1 or options.runs < 1:
        parser.error("--calls and --runs must be at least 1")
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("timed out"))
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        contenders = set_up(options.ctx, options.lazy_mcp, home)
        runs = [{it.name: measure(it, home, options.calls) for it in contenders} for _ in range(options.runs)]
        wrap = next(it for it in contenders if it.name == "ctx wrap")
        cancelling = [[time_cancelling(wrap, home, count) for count in OPEN_CALLS] for _ in range(options.runs)]
    medians = {
        name: {column: statistics.median(run[name][column] for run in runs) for column in figures}
        for name, figures in runs[0].items()
    }
    sys.exit(0 if report(medians, [statistics.median(times) for times in zip(*cancelling, strict=True)]) else 1)


if __name__ == "__main__":
    main()
