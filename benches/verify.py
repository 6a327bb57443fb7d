#!/usr/bin/env python3
"""verify.py [CLIENT...]

Times `ctx verify CLIENT` beside one turn of that client on the real configuration, against the same mock model.
The project has 5 memory files, agents and skills, and 3 servers. The clients must be on PATH. Linux only.
"""

import subprocess
import sys

from measure import ROOT, Job, Scratch, ctx, print_table, scratch, write_files
from workload import Content, tree

EXAMPLES = ROOT / "target/debug/examples"


def row(place: Scratch, client: str) -> list[str]:
    folder, content = place.path / client, Content(5, 1)
    servers = "".join(f'server s{n} {{ command "{EXAMPLES}/tiny-mcp" s{n} "--tools=20"; }}\n' for n in range(3))
    sources = 'memory "ai/memory/*.md"\nagents "ai/agents/*.md"\nskills "ai/skills/*"\n'
    files = tree("ai/memory", ".md", content.memory) | tree("ai/agents", ".md", content.agents)
    files |= tree("ai/skills", "/SKILL.md", content.skills)
    write_files(folder, files | {"ctx.kdl": f"version 1\nclients {client}\n{servers}{sources}"})
    place.run(["git", "init", "-q"], folder)
    trust = {"claude": [], "codex": ["--trust-codex"]}.get(client, ["--trust"])
    place.run([ctx(), "apply", "--yes", "--approve", *trust], folder)
    jobs = [Job(f"{ctx()} verify {client}", folder, "true"), Job(f"{EXAMPLES}/turn {client}", folder, "true")]
    whole, turn = place.milliseconds(jobs, rounds=1)
    return [client, f"{whole:.0f} ms", f"{turn:.0f} ms", f"{whole / turn:.2f}"]


def main() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--locked", "--examples"], cwd=ROOT, check=True)
    with scratch() as place:
        rows = [row(place, client) for client in sys.argv[1:] or ["claude", "codex", "gemini", "opencode", "copilot"]]
    print_table(["Client", "ctx verify", "Its own turn", "Ratio"], rows)


if __name__ == "__main__":
    main()
