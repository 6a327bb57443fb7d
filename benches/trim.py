#!/usr/bin/env python3
"""trim.py [MEGABYTES] [SEED]

Times `ctx trim` and `jq empty` on the same session logs (1,000 MB), half of them Claude Code's and half Codex's, all
of one project. Each exchange is a tool call of up to 4 kB and a result of up to 16 kB. Linux only; needs jq.
"""

import json
import random
import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from measure import Job, ctx, print_table, scratch, write_files

LOG_BYTES = 10_000_000
CODE = 'fn main() {\n    println!("{}", answer(6, 7)); // the "usual" one\n}\n'
NOW = datetime.now(UTC).isoformat()
Lines = list[dict[str, object]]


def claude(cwd: Path, tool: str, argument: str, result: str) -> Lines:
    common = {"cwd": str(cwd), "sessionId": "s", "timestamp": NOW}
    call = {"type": "tool_use", "id": "t", "name": tool, "input": {"text": argument}}
    answer = {"type": "tool_result", "tool_use_id": "t", "content": result}
    return [
        {"type": "assistant", "message": {"role": "assistant", "content": [call]}, **common},
        {"type": "user", "message": {"role": "user", "content": [answer]}, **common},
    ]


def codex(_: Path, tool: str, argument: str, result: str) -> Lines:
    script = f"text(await tools.{tool}({json.dumps({'text': argument})}));"
    payloads = [
        {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": script},
        {"type": "custom_tool_call_output", "call_id": "c", "output": result},
    ]
    return [{"timestamp": NOW, "type": "response_item", "payload": payload} for payload in payloads]


def log(exchange: Callable[[Path, str, str, str], Lines], cwd: Path, rng: random.Random) -> str:
    meta = {"timestamp": NOW, "type": "session_meta", "payload": {"cwd": str(cwd), "source": "cli"}}
    lines = [json.dumps(meta)] if exchange is codex else []
    size = 0
    while size < LOG_BYTES:
        tool = rng.choice(["shell", "edit", "mcp__db__query"])
        for line in exchange(cwd, tool, CODE * rng.randrange(55), CODE * rng.randrange(220)):
            lines.append(json.dumps(line, separators=(",", ":")))
            size += len(lines[-1])
    return "\n".join(lines) + "\n"


def main() -> None:
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1000
    rng = random.Random(int(sys.argv[2]) if sys.argv[2:] else None)
    with scratch() as place:
        project = place.path / "project"
        write_files(project, {"ctx.kdl": "version 1\n"})
        write_files(place.home, {".claude.json": json.dumps({"mcpServers": {"db": {"command": "db"}}})})
        folders = {claude: ".claude/projects/" + re.sub("[^A-Za-z0-9]", "-", str(project)), codex: ".codex/sessions"}
        for exchange, folder in folders.items():
            for number in range(megabytes * 10**6 // LOG_BYTES // 2):
                write_files(place.home, {f"{folder}/rollout-{number}.jsonl": log(exchange, project, rng)})
        logs = " ".join(str(file) for file in place.home.rglob("*.jsonl"))
        jobs = [Job(f"{ctx()} trim --yes", project, "rm -f ctx.local.kdl"), Job(f"jq empty {logs}", project)]
        if "skipped" in place.run(jobs[0].command.split(), project).stdout:
            raise SystemExit("ctx has skipped a log")
        own, other = place.milliseconds(jobs, rounds=1)
        row = [f"{megabytes} MB", f"{own:.0f} ms", f"{place.peak_mib(jobs[0]):.0f} MiB", f"{other:.0f} ms"]
    print_table(["Logs", "ctx trim", "Its memory", "jq empty", "Ratio"], [[*row, f"{other / own:.0f}×"]])


if __name__ == "__main__":
    main()
