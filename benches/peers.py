#!/usr/bin/env python3
"""peers.py [SEED]

Times a first apply and a clean check of ctx and its peers on one workload, side by side, and prints the ratios.
The seed is random unless given. Linux only; installs the peers on first use.
"""

import random
import shutil
import sys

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
    apply, check = (f"{ctx() if name == 'ctx' else tool(name)} {words}" for words in COMMANDS[name])
    place.run(apply.split(), clean)
    # The sync keeps one run from paying for what the one before has left unwritten.
    reset = f"find . -mindepth 1 -delete && cp -a {pristine}/. . && sync"
    return Job(apply, first, reset), Job(check, clean)


def main() -> None:
    seed = int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6)
    rows = []
    with scratch() as place:
        for count in (5, 200):
            applies, checks = zip(*(jobs(place, name, count, seed) for name in COMMANDS), strict=True)
            for title, side_by_side in (("clean check", checks), ("first apply", applies)):
                own, *others = place.milliseconds(side_by_side)
                rows.append([f"{title}, {count}", f"{own:.1f} ms", *(f"{it:.1f} ms, {it / own:.1f}×" for it in others)])
                rows.append(["its peak memory", *(f"{place.peak_mib(job):.1f} MiB" for job in side_by_side)])
        floor = place.milliseconds([Job("true", place.path)])[0]
    print_table(["Job, items of each kind", *COMMANDS], rows)
    print(f"Seed {seed}. An empty process takes {floor:.2f} ms.")


if __name__ == "__main__":
    main()
