#!/usr/bin/env python3
"""commands.py [SEED]

Times each command on a small, a large and a ten times large project, and `list` and `plan` on a heavy user's home
beside `claude -p /context`. The seed is random unless given. Linux only.
"""

import random
import shutil
import sys

import home
import workload
from measure import Job, Scratch, ctx, print_table, scratch, tool

COUNTS = (5, 200, 2000)
READERS = ("validate", "check", "plan", "list", "status", "why agent Explore", "fmt --check")


def jobs(place: Scratch, count: int, seed: int) -> dict[str, Job]:
    pristine, first, clean = (place.path / f"{count}-{role}" for role in ("pristine", "first", "clean"))
    workload.write("ctx", count, pristine, seed)
    for copy in (first, clean):
        shutil.copytree(pristine, copy)
    apply = f"{ctx()} apply --yes"
    place.run(apply.split(), clean)
    reset = f"find . -mindepth 1 -delete && cp -a {pristine}/. ."
    return {words: Job(f"{ctx()} {words}", clean) for words in READERS} | {
        "apply, the first": Job(apply, first, f"{reset} && sync"),
        "apply, one edit": Job(apply, clean, "echo more >> $(ls ai/agents/* | head -n 1)"),
        "undo of the first apply": Job(f"{ctx()} undo --yes", first, f"{reset} && {apply} && sync"),
    }


def by_size(seed: int) -> None:
    columns = []
    with scratch() as place:
        for count in COUNTS:
            named = jobs(place, count, seed)
            times = place.milliseconds(list(named.values()), rounds=1)
            peaks = map(place.peak_mib, named.values())
            columns.append([f"{ms:.1f} ms, {mib:.0f} MiB" for ms, mib in zip(times, peaks, strict=True)])
    print_table(["Command", *(f"{count} of each" for count in COUNTS)], [*zip(named, *columns, strict=True)])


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
