#!/usr/bin/env python3
"""adopt.py [SEED]

Times `ctx init` and `rulesync import` on the same Claude Code project, small and large, and prints the ratios.
The seed is random unless given. Linux only; installs rulesync on first use.
"""

import json
import random
import sys
from pathlib import Path

from measure import Job, Scratch, ctx, print_table, scratch, tool, write_files
from workload import Content, Files, tree

IMPORT = "import --targets claudecode --features rules,mcp,subagents,skills"


def project(content: Content) -> Files:
    return (
        {".mcp.json": json.dumps({"mcpServers": content.servers}, indent=2), "CLAUDE.md": content.prose(12)}
        | tree(".claude/rules", ".md", content.memory)
        | tree(".claude/agents", ".md", content.agents)
        | tree(".claude/skills", "/SKILL.md", content.skills)
    )


def write(place: Scratch, count: int, seed: int) -> Path:
    folder = place.path / f"project-{count}"
    write_files(folder, project(Content(count, seed)))
    place.run(["git", "init", "-q"], folder)
    return folder


def row(place: Scratch, count: int, seed: int) -> list[str]:
    folder, reset = write(place, count, seed), "rm -rf ctx.kdl .rulesync"
    jobs = [Job(f"{ctx()} init", folder, reset), Job(f"{tool('rulesync')} {IMPORT}", folder, reset)]
    own, other = place.milliseconds(jobs)
    return [str(count), f"{own:.1f} ms", f"{other:.0f} ms", f"{other / own:.0f}×"]


def main() -> None:
    seed = int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6)
    with scratch() as place:
        rows = [row(place, count, seed) for count in (5, 200)]
    print_table(["Items of each kind", "ctx init", "rulesync import", "Ratio"], rows)
    print(f"Seed {seed}.")


if __name__ == "__main__":
    main()
