#!/usr/bin/env python3
"""peers.py [SEED]

Times a first apply and a clean check of ctx and its peers on one workload, side by side, and prints the ratios.
The seed is random unless given. Linux only; installs the peers on first use.
"""

import random
import shutil
import sys
from pathlib import Path

import workload
from measure import Job, Scratch, ctx, print_table, scratch, tool

COMMANDS = {
    "ctx": ("apply --yes", "check"),
    "kasetto": ("sync", "sync --dry-run"),
    "agentsync": ("apply", "status"),
    "rulesync": ("generate", "generate --check"),
}


def jobs(place: Scratch, name: str, count: int, seed: int) -> tuple[Job, Job]:
    pristine, first, clean = (place.path / f"{name}-{count}-{role}" for role in ("pristine", "first", "clean"))
    workload.write(name, count, pristine, seed)
    for copy in (first, clean):
        shutil.copytree(pristine, copy)
    program = name.removesuffix("5")
    apply, check = (f"{ctx() if program == 'ctx' else tool(program)} {words}" for words in COMMANDS[program])
    place.run(apply.split(), clean)
    # The sync keeps one run from paying for what the one before has left unwritten.
    reset = f"find . -mindepth 1 -delete && cp -a {pristine}/. . && sync"
    return Job(apply, first, reset), Job(check, clean)


def reading(project: Path) -> Job:
    """What any check that compares content has to do at least, with no more than a start and the system calls."""
    files = (path.relative_to(project) for path in project.rglob("*") if path.is_file())
    return Job(" ".join(["cat", *(str(file) for file in files if file.parts[0] != ".git")]), project)


def compare(names: list[str], seed: int) -> None:
    rows, floors = [], []
    with scratch() as place:
        for count in (5, 200):
            applies, checks = zip(*(jobs(place, name, count, seed) for name in names), strict=True)
            for title, side_by_side in (("clean check", checks), ("first apply", applies)):
                own, *others = place.milliseconds(side_by_side)
                rows.append([f"{title}, {count}", f"{own:.1f} ms", *(f"{it:.1f} ms, {it / own:.1f}×" for it in others)])
                rows.append(["its peak memory", *(f"{place.peak_mib(job):.1f} MiB" for job in side_by_side)])
            floors.append(place.milliseconds([reading(checks[0].folder)])[0])
        empty = place.milliseconds([Job("true", place.path)])[0]
    print_table(["Job, items of each kind", *names], rows)
    print(f"Seed {seed}. An empty process takes {empty:.2f} ms.")
    print(f"`cat` of the files that ctx checks takes {floors[0]:.2f} ms and {floors[1]:.1f} ms.")


if __name__ == "__main__":
    chosen = int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6)
    compare(list(COMMANDS), chosen)
    compare(["ctx5", "rulesync5"], chosen)
