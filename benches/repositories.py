#!/usr/bin/env python3
"""Times taking skills from a git repository on this machine, and exits 1 if it misses a goal.

- One skill from 14 MB, with an empty cache, comes at least three times as fast as with `skills add`.
- From 700 MB it takes at most twice as long as from 14 MB.
- A clean `check` takes at most 1.5 times as long as with the same files in the project.

The peer needs Node.js 22.20 or later.
"""

import random
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from measure import Job, Scratch, ctx, print_table, scratch, tool, write_files

SKILLS = 80
Files = Iterable[tuple[str, bytes]]


def skills() -> Iterator[tuple[str, bytes]]:
    """14 MB: for each skill, seven texts and a picture."""
    generator = random.Random(1)
    words = [generator.randbytes(3).hex() for _ in range(2_000)]
    for n in range(SKILLS):
        front = f"---\nname: skill{n}\ndescription: Does job {n}\n---\n"
        for name in ["SKILL.md", *(f"references/{part}.md" for part in range(6))]:
            yield f"skills/skill{n}/{name}", (front + " ".join(generator.choices(words, k=1_500)) + "\n").encode()
        yield f"skills/skill{n}/picture.png", generator.randbytes(100_000)


def ballast(count: int) -> Iterator[tuple[str, bytes]]:
    """686 MB that do not compress, twenty files to a folder."""
    generator = random.Random(2)
    return ((f"data/{n // 1_000}/{n // 20}/{n}.bin", generator.randbytes(686_000_000 // count)) for n in range(count))


def repository(place: Scratch, name: str, *parts: Files) -> str:
    """Gives its URL."""
    root = place.path / name
    place.run(["git", "init", "-q", "--bare", "-b", "main", name], place.path)
    command = ["git", "-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0"]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE) as git:
        assert git.stdin
        git.stdin.write(b"commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n")
        for path, content in (file for part in parts for file in part):
            git.stdin.write(f"M 100644 inline {path}\ndata {len(content)}\n".encode() + content + b"\n")
    return root.as_uri()


def project(place: Scratch, name: str, line: str, files: Files = ()) -> Path:
    root = place.path / name
    write_files(root, {"ctx.kdl": f"version 1\n{line}\n"})
    for path, content in files:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    place.run(["git", "init", "-q"], root)
    return root


def main() -> None:
    apply = f"{ctx()} apply --yes"
    with scratch() as place:
        urls = {
            "14 MB": repository(place, "small", skills()),
            "700 MB in 1,300 files": repository(place, "large", skills(), ballast(660)),
            "700 MB in 50,000 files": repository(place, "wide", skills(), ballast(49_360)),
        }
        lines = [f'skills "skills/skill7" from="{url}"' for url in urls.values()]
        kept = f"{place.home}/.cache {place.home}/.local"
        reset = f"rm -rf .claude .agents ctx.kdl ctx.lock skills-lock.json {kept} && sync"
        adds = [f"{ctx()} add skill {url} skill7 --yes" for url in urls.values()]
        jobs = [Job(add, project(place, f"first{n}", ""), reset) for n, add in enumerate(adds)]
        add = f"{tool('skills')} add {urls['14 MB']} --skill skill7 --agent claude-code codex -y"
        *firsts, peer = place.milliseconds([*jobs, Job(add, project(place, "peer", ""), reset)])

        one = [file for file in skills() if file[0].startswith("skills/skill7/")]
        roots = [project(place, f"check{n}", line) for n, line in enumerate(lines)]
        roots += [project(place, "own", 'skills "skills/skill7"', one)]
        roots += [project(place, "all", f'skills "skills/*" from="{urls["14 MB"]}"')]
        roots += [project(place, "all-own", 'skills "skills/*"', skills())]
        for root in roots:
            place.run(apply.split(), root)
        *checks, own, every, every_own = place.milliseconds([Job(f"{ctx()} check", root) for root in roots], rounds=5)
        lock = len((roots[-1] / "ctx.lock").read_text().splitlines())

    # The job, its time, what it is held against, that one's time, and the highest ratio that meets the goal.
    results = [("`ctx add skill` from 14 MB", firsts[0], "`skills add`", peer, 1 / 3)]
    sizes = list(zip(urls, firsts, checks, strict=True))
    results += [(f"From {size}", ms, "From 14 MB", firsts[0], 2) for size, ms, _ in sizes[1:]]
    results += [(f"`check` of one skill from {size}", ms, "In the project", own, 1.5) for size, _, ms in sizes]
    results += [(f"`check` of all {SKILLS}", every, "In the project", every_own, 1.5)]
    rows = [
        [job, f"{ms:.1f} ms", f"{beside}: {other:.1f} ms", f"{ms / other:.2f}", f"{goal:.2f}"]
        for job, ms, beside, other, goal in results
    ]
    print_table(["Job", "Time", "Beside", "Ratio", "Goal"], rows)
    print(f"The lock of {SKILLS} skills has {lock} lines.")
    sys.exit(0 if all(ms <= other * goal for _, ms, _, other, goal in results) else 1)


if __name__ == "__main__":
    main()
