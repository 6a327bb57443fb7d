#!/usr/bin/env python3
"""commands.py [SEED]

Times each command and interface on a small, a large and a ten times large project, and `list` and `plan` on a heavy
user's home beside `claude -p /context`. The seed is random unless given. Linux only.
"""

import random
import shutil
import statistics
import sys
import time
from pathlib import Path

import adopt
import editor
import gateway
import home
import interface
import workload
from measure import Job, Scratch, ctx, print_table, scratch, tool

COUNTS = (5, 200, 2000)
READERS = ("check", "check --all", "validate", "plan", "list", "status", "why agent Explore", "fmt --check", "hook")
RUNS = 7


def jobs(place: Scratch, count: int, seed: int) -> dict[str, Job]:
    pristine, first, clean = (place.path / f"{count}-{role}" for role in ("pristine", "first", "clean"))
    workload.write("ctx", count, pristine, seed)
    for copy in (first, clean):
        shutil.copytree(pristine, copy)
    apply, statusline = f"{ctx()} apply --yes", f"{ctx()} statusline"
    place.run(apply.split(), clean)
    reset = f"find . -mindepth 1 -delete && cp -a {pristine}/. ."
    return {f"`{words}`": Job(f"{ctx()} {words}", clean) for words in READERS} | {
        "`statusline`": Job(statusline, clean),
        "`statusline` after a change": Job(statusline, clean, f"rm -rf {place.home}/.cache/ctx/statusline"),
        "The first `apply`": Job(apply, first, f"{reset} && sync"),
        "`undo` of it": Job(f"{ctx()} undo --yes", first, f"{reset} && {apply} && sync"),
        "`rm -r` of its outputs": Job("rm -r .agents .claude .codex", first, f"{reset} && {apply} && sync"),
        "`apply` after one edit": Job(apply, clean, "echo more >> $(ls ai/agents/* | head -n 1)"),
        "`import` of one edit": Job(f"{ctx()} import --yes", clean, "echo more >> $(ls .claude/agents/* | head -n 1)"),
        "`init`": Job(f"{ctx()} init", adopt.write(place, count, seed), "rm -f ctx.kdl"),
    }


def gateway_start(place: Scratch, project: Path) -> float:
    start = time.perf_counter()
    client = gateway.Client([ctx(), "-C", str(project), "serve"], place.home)
    client.handshake()
    client.request("tools/call", {"name": "list_namespaces", "arguments": {}})
    elapsed = gateway.ms_since(start)
    client.close()
    return elapsed


def interfaces(place: Scratch, project: Path) -> dict[str, list[float]]:
    return {
        "`ui`, the first frame": [
            interface.first_output(place, project, "ui", interface.END_OF_FRAME) for _ in range(RUNS)
        ],
        "`ui`, a toggle": interface.toggles(place, project),
        "`lsp`, a keystroke": editor.keystrokes(place, project, RUNS),
        "`serve`, the first answer": [gateway_start(place, project) for _ in range(RUNS)],
    }


def column(place: Scratch, count: int, seed: int) -> dict[str, str]:
    named = jobs(place, count, seed)
    times = place.milliseconds(list(named.values()), rounds=1)
    cells = {
        name: f"{ms:.1f} ms, {place.peak_mib(job):.0f} MiB"
        for (name, job), ms in zip(named.items(), times, strict=True)
    }
    waits = interfaces(place, named["`check`"].folder)
    return cells | {name: f"{statistics.median(ms):.1f} ms" for name, ms in waits.items()}


def by_size(seed: int) -> None:
    with scratch() as place:
        columns = [column(place, count, seed) for count in COUNTS]
    rows = [[name, *(cells[name] for cells in columns)] for name in columns[0]]
    print_table(["Command", *(f"{count:,} of each" for count in COUNTS)], rows)


def heavy_home(seed: int) -> None:
    with scratch() as place:
        project = place.path / "project"
        home.write(place.home, seed=seed)
        workload.write("ctx", 0, project, seed)
        (project / "ctx.kdl").write_text(home.PROFILE)
        place.run([ctx(), "apply", "--yes"], project)
        named = {name: Job(f"{ctx()} {name}", project) for name in ("list", "plan")}
        named["claude -p /context"] = Job(f"{tool('claude')} -p /context", project)
        times = place.milliseconds(list(named.values()), rounds=2)
        rows = [
            [name, f"{ms:.1f} ms", f"{times[-1] / ms:.1f}×", f"{place.peak_mib(job):.0f} MiB"]
            for (name, job), ms in zip(named.items(), times, strict=True)
        ]
    print_table(["50 plugins, 1,000 items", "Time", "Ratio", "Peak memory"], rows)


if __name__ == "__main__":
    chosen = int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6)
    heavy_home(chosen)
    by_size(chosen)
    print(f"Seed {chosen}.")
