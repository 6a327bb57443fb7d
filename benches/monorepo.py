#!/usr/bin/env python3
"""Times `ctx check` among 50,000 unrelated files, and exits 1 if it misses a goal.

- `check --all` on 100 profiles takes at most twice as long as `git status`, plus 1 ms a profile.
- A plain `check` is no slower for the unrelated files (within a quarter, for noise).
"""

import shlex
import sys
from pathlib import Path

from measure import Job, Scratch, ctx, print_table, scratch, write_files

PROFILES = 100
FOLDERS = 2_500
FILES_PER_FOLDER = 20

SOURCES = {
    "ctx.kdl": 'version 1\nserver docs { url "https://example.com/mcp"; }\n'
    'memory "ai/style.md"\nagents "ai/agents/*.md"\nskills "ai/skills/*"\n',
    "ai/style.md": "Keep functions short.\n",
    "ai/agents/critic.md": "---\nname: critic\ndescription: Finds faults\n---\nRead the diff.\n",
    "ai/skills/release/SKILL.md": "---\nname: release\ndescription: Cuts a release\n---\nTag it.\n",
}


def packages(count: int) -> dict[str, str]:
    files = {f"packages/p{n}/{name}": text for n in range(count) for name, text in SOURCES.items()}
    return files | {".gitignore": "target/\n*.log\n"}


def unrelated() -> dict[str, str]:
    folders = [f"packages/p{n % PROFILES}/src/m{n}" for n in range(FOLDERS)]
    return {f"{folder}/f{n}.txt": "unrelated\n" for folder in folders for n in range(FILES_PER_FOLDER)}


def repository(place: Scratch, name: str, files: dict[str, str]) -> Path:
    """A repository of `files` with every profile applied, all committed."""
    root = place.path / name
    write_files(root, files)
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    place.run([*git, "init", "-q"], root)
    place.run([ctx(), "apply", "--all", "--shared", "--yes"], root)
    place.run([*git, "add", "-A"], root)
    place.run([*git, "commit", "-qm", "Start"], root)
    return root


def main() -> None:
    check = f"{shlex.quote(ctx())} check"
    with scratch() as place:
        large = repository(place, "large", packages(PROFILES) | unrelated())
        small = repository(place, "small", packages(1))
        presets = repository(place, "presets", SOURCES)
        user = repository(place, "user", {"ctx.kdl": f'version 1\nuse "{presets.as_uri()}"\n'})
        jobs = [Job("git status --porcelain", large), Job(f"{check} --all", large)]
        jobs += [Job(check, folder) for folder in (small / "packages/p0", large / "packages/p0", user)]
        status, everything, alone, among, cached = place.milliseconds(jobs)
    goal_for_all, goal_for_one = 2 * status + PROFILES, alone * 1.25
    rows = [
        ["`git status`", f"{status:.1f}", ""],
        [f"`ctx check --all`, {PROFILES} profiles", f"{everything:.1f}", f"{goal_for_all:.1f}"],
        ["`ctx check`, no unrelated files", f"{alone:.1f}", ""],
        ["`ctx check`, among the unrelated files", f"{among:.1f}", f"{goal_for_one:.1f}"],
        ["`ctx check`, sources in a cached git preset", f"{cached:.1f}", ""],
    ]
    print_table(["Command", "ms", "Goal, ms"], rows)
    sys.exit(0 if everything <= goal_for_all and among <= goal_for_one else 1)


if __name__ == "__main__":
    main()
