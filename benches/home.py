#!/usr/bin/env python3
"""home.py DIR [PLUGINS] [SEED]

Writes a heavy user's home into DIR: PLUGINS Claude Code plugins (50) with 20 items each, and 200 kB of
`~/.claude.json` for each of them, spread over other projects.
"""

import json
import sys
from pathlib import Path

from measure import write_files
from workload import Content

MARKET = "market"
PROFILE = """version 1

disable agent "plugin-1:*" Explore
disable plugin "plugin-2@market"
disable skill "own-1*"
"""


def plugin(name: str, content: Content) -> dict[str, str]:
    files = {".claude-plugin/plugin.json": json.dumps({"name": name, "version": "1.0.0"})}
    for n in range(8):
        files[f"agents/agent-{n}.md"] = content.described(f"agent-{n}")
        files[f"skills/skill-{n}/SKILL.md"] = content.described(f"skill-{n}")
    return files | {f"commands/command-{n}.md": content.described(f"command-{n}") for n in range(4)}


def write(home: Path, plugins: int = 50, seed: int = 1) -> None:
    content, names = Content(0, seed), [f"plugin-{n}" for n in range(plugins)]
    folders = {name: home / f".claude/plugins/cache/{MARKET}/{name}/1.0.0" for name in names}
    for name, folder in folders.items():
        write_files(folder, plugin(name, content))
    catalog = home / f".claude/plugins/marketplaces/{MARKET}"
    listed = [{"name": name, "source": f"./{name}"} for name in names]
    source = {"source": "git", "url": "https://example.com/plugins.git"}
    installed = {
        f"{name}@{MARKET}": [{"scope": "user", "installPath": str(folder), "version": "1.0.0"}]
        for name, folder in folders.items()
    }
    history = [{"display": content.prose(1), "pastedContents": {}} for _ in range(125)]
    projects = {f"/work/project-{n}": {"allowedTools": [], "history": history} for n in range(plugins * 10)}
    documents = {
        ".claude.json": {"numStartups": 900, "projects": projects},
        ".claude/settings.json": {"enabledPlugins": dict.fromkeys(installed, True)},
        ".claude/plugins/installed_plugins.json": {"version": 2, "plugins": installed},
        ".claude/plugins/known_marketplaces.json": {
            MARKET: {"source": source, "installLocation": str(catalog), "lastUpdated": "2026-01-01T00:00:00Z"}
        },
        f"{catalog}/.claude-plugin/marketplace.json": {"name": MARKET, "owner": {"name": "bench"}, "plugins": listed},
    }
    write_files(home, {name: json.dumps(value, indent=2) for name, value in documents.items()})
    write_files(home, {f".claude/skills/own-{n}/SKILL.md": content.described(f"own-{n}") for n in range(20)})


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    write(Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:]))
