#!/usr/bin/env python3
"""editor.py

Times `ctx lsp` on a 200-line profile in a home with 50 plugins and 1,000 items: from a message to its answer.
Exits with 1 if the diagnostics after a keystroke take longer than one frame at 60 Hz.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import home
from measure import Scratch, ctx, print_table, scratch, write_files

Json = dict[str, Any]
FRAME_MS = 1000 / 60
RUNS = 100
CLEAN = '"diagnostics":[]'


def profile() -> str:
    lines = ["version 1", 'use "builtin:lean"', 'memory "docs/*.md"']
    for n in range(30):
        lines += [f"server s{n} {{", f'    command npx "-y" server-{n}', '    env TOKEN "${TOKEN}"', "}"]
    for n in range(37):
        lines += [f'disable agent "plugin-{n}:*"', f'disable skill "plugin-{n}:skill-1"']
    return "\n".join([*lines, "profile review {", '    disable server "*"', "}", ""])


class Editor:
    def __init__(self, server: "subprocess.Popen[bytes]") -> None:
        assert server.stdin and server.stdout
        self.input, self.output = server.stdin, server.stdout

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def milliseconds(self, message: Json, expected: str) -> float:
        """Until the next message arrives, which must hold `expected`."""
        start = time.perf_counter()
        self.send(message)
        length = int(self.output.readline().split(b":")[1])
        answer = self.output.read(2 + length).decode()
        elapsed = time.perf_counter() - start
        if expected not in answer:
            sys.exit(f"no {expected} in the answer to {message['method']}: {answer[:1000]}")
        return elapsed * 1000


@contextmanager
def started(place: Scratch) -> Iterator[Editor]:
    env = {"HOME": str(place.home), "PATH": os.environ["PATH"]}
    with subprocess.Popen([ctx(), "lsp"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        editor = Editor(server)
        editor.milliseconds({"id": 1, "method": "initialize", "params": {"capabilities": {}}}, "capabilities")
        editor.send({"method": "initialized", "params": {}})
        yield editor


@dataclass
class Buffer:
    uri: str
    text: str

    def message(self, method: str, **params: object) -> Json:
        document = {"uri": self.uri, "version": 1}
        return {"method": f"textDocument/{method}", "params": {"textDocument": document, **params}}

    def opened(self) -> Json:
        document = {"uri": self.uri, "version": 1, "languageId": "kdl", "text": self.text}
        return self.message("didOpen", textDocument=document)

    def typed(self, line: str) -> Json:
        return self.message("didChange", contentChanges=[{"text": self.text + line}])


def keystrokes(place: Scratch, project: Path, runs: int) -> list[float]:
    """From a change of the project's profile to its diagnostics."""
    buffer = Buffer((project / "ctx.kdl").as_uri(), (project / "ctx.kdl").read_text())
    with started(place) as editor:
        editor.milliseconds(buffer.opened(), CLEAN)
        return [editor.milliseconds(buffer.typed("// a note"), CLEAN) for _ in range(runs)]


def measure(editor: Editor, buffer: Buffer) -> dict[str, list[float]]:
    place = {"line": 124, "character": 18}
    jobs = {
        "Diagnostics after opening or saving": (buffer.opened(), CLEAN),
        "Diagnostics after a keystroke, with an error": (buffer.typed("disabel server x"), "unknown_node"),
        "Diagnostics after a keystroke, valid": (buffer.typed("// a note"), CLEAN),
        "Completion of skills": ({"id": 2, **buffer.message("completion", position=place)}, "plugin-0:skill-7"),
        "Hover": ({"id": 3, **buffer.message("hover", position=place)}, "tokens"),
    }
    return {title: [editor.milliseconds(*job) for _ in range(RUNS)] for title, job in jobs.items()}


def main() -> None:
    with scratch() as place:
        home.write(place.home)
        project = place.path / "project"
        write_files(project, {"ctx.kdl": profile()} | {f"docs/{n}.md": f"# Rule {n}\n" for n in range(5)})
        with started(place) as editor:
            times = measure(editor, Buffer((project / "ctx.kdl").as_uri(), profile()))
    rows = [[title, f"{statistics.median(ms):.1f}", f"{min(ms):.1f}"] for title, ms in times.items()]
    print_table(["Job", "Median ms", "Best ms"], rows)
    sys.exit(any(statistics.median(ms) > FRAME_MS for title, ms in times.items() if "keystroke" in title))


if __name__ == "__main__":
    main()
