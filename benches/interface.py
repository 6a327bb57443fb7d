#!/usr/bin/env python3
"""interface.py [PLUGINS]

Times the status line, the hook and the terminal interface on a heavy user's home (50 plugins), each beside its
yardstick. Linux only.
"""

import os
import pty
import statistics
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import home
from measure import Job, Scratch, ctx, print_table, scratch, write_files

RUNS = 21
FRAME_MS = 1000 / 60
# The interface hides the cursor at the end of each frame.
END_OF_FRAME = b"\x1b[?25l"


@contextmanager
def in_terminal(place: Scratch, project: Path, word: str) -> Iterator[int]:
    """Starts `ctx WORD` at 80x24, and yields the terminal's other end."""
    outer, inner = pty.openpty()
    termios.tcsetwinsize(inner, (24, 80))
    env = {"HOME": str(place.home), "PATH": os.environ["PATH"], "TERM": "xterm-256color"}
    with subprocess.Popen(
        [ctx(), word], cwd=project, env=env, stdin=inner, stdout=inner, stderr=inner, start_new_session=True
    ) as child:
        os.close(inner)
        try:
            yield outer
        finally:
            child.kill()
    os.close(outer)


def milliseconds_until(terminal: int, ending: bytes, start: float) -> float:
    shown = b""
    while ending not in shown:
        shown += os.read(terminal, 65536)
    return (time.perf_counter() - start) * 1000


def first_output(place: Scratch, project: Path, word: str, ending: bytes) -> float:
    start = time.perf_counter()
    with in_terminal(place, project, word) as terminal:
        return milliseconds_until(terminal, ending, start)


def toggles(place: Scratch, project: Path) -> list[float]:
    """From Space to the end of its frame, for one agent after another."""

    def press(key: bytes) -> float:
        start = time.perf_counter()
        os.write(terminal, key)
        return milliseconds_until(terminal, END_OF_FRAME, start)

    with in_terminal(place, project, "ui") as terminal:
        milliseconds_until(terminal, END_OF_FRAME, 0)
        press(b"3")
        return [press(key) for key in [b" ", b"j"] * RUNS][::2]


def main() -> None:
    with scratch() as place:
        home.write(place.home, *map(int, sys.argv[1:]))
        project = place.path / "project"
        write_files(project, {"ctx.kdl": home.PROFILE})
        place.run(["git", "init", "--quiet"], project)
        place.run([ctx(), "apply", "--yes"], project)
        forget = f"rm -rf {place.home}/.cache/ctx/statusline"
        jobs = [Job("true", project), *(Job(f"{ctx()} {word}", project) for word in ("statusline", "hook", "plan"))]
        empty, line, hook, plan, fresh = place.milliseconds([*jobs, Job(f"{ctx()} statusline", project, forget)])
        ends = {"ui": END_OF_FRAME, "plan": b"No changes"}
        starts = [[first_output(place, project, *end) for end in ends.items()] for _ in range(RUNS)]
        frame, printed = map(statistics.median, zip(*starts, strict=True))
        toggle = statistics.median(toggles(place, project))
    rows = [
        ("`ctx statusline`", line, "an empty process", empty),
        ("`ctx statusline`, after a change", fresh, "`ctx plan`", plan),
        ("`ctx hook`", hook, "`ctx plan`", plan),
        ("first frame", frame, "`ctx plan` in a terminal", printed),
        ("toggle", toggle, "one frame at 60 Hz", FRAME_MS),
    ]
    cells = [[name, f"{ms:.1f}", other, f"{base:.1f}", f"{ms / base:.2f}"] for name, ms, other, base in rows]
    print_table(["", "ms", "Yardstick", "ms", "Ratio"], cells)


if __name__ == "__main__":
    main()
