"""What the benchmarks share: the release binary, the peers, a scratch home, and side-by-side timing."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("CTX_BENCH_CACHE", Path.home() / ".cache/ctx-bench"))
CRATES = {"kasetto": "3.12.0", "agentsync": "1.53.0", "hyperfine": "1.20.0"}
PACKAGES = {"rulesync": "rulesync@17.0.0", "claude": "@anthropic-ai/claude-code@2.1.358", "skills": "skills@1.7.4"}


def ctx() -> str:
    """The release binary, or the one that CTX names."""
    if "CTX" not in os.environ:
        subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=ROOT, check=True)
        os.environ["CTX"] = str(ROOT / "target/release/ctx")
    return os.environ["CTX"]


def tool(name: str) -> str:
    """The path of a pinned peer or timer, which is installed on first use."""
    if name in CRATES:
        path = CACHE / "bin" / name
        install = ["cargo", "install", "--quiet", "--locked", "--root", str(CACHE), f"{name}@{CRATES[name]}"]
    else:
        path = CACHE / "node_modules/.bin" / name
        install = ["npm", "install", "--silent", "--prefix", str(CACHE), PACKAGES[name]]
    if not path.exists():
        subprocess.run(install, check=True)
    return str(path)


@dataclass(frozen=True)
class Job:
    """A command, and a shell line that sets the stage before each run of it."""

    command: str
    folder: Path
    prepare: str = ""


@dataclass(frozen=True)
class Scratch:
    """A throwaway folder with a home in it. Commands run there with no network but loopback."""

    path: Path

    @property
    def home(self) -> Path:
        return self.path / "home"

    def run(self, command: Sequence[str], folder: Path) -> subprocess.CompletedProcess[str]:
        env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        env |= {"KASETTO_NO_UPDATE_CHECK": "1", "AGENTSYNC_NO_UPDATE_CHECK": "1", "DISABLE_TELEMETRY": "1"}
        offline = ["unshare", "--net"] + ([] if os.getuid() == 0 else ["--map-root-user"])
        offline += ["sh", "-c", 'ip link set lo up && exec "$@"', "offline"]
        done = subprocess.run(
            [*offline, *command], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(f"{' '.join(command)} failed in {folder}:\n{done.stdout}{done.stderr}")
        return done

    def milliseconds(self, jobs: Sequence[Job], rounds: int = 3) -> list[float]:
        """Each job's best median. The jobs take turns, so that a busy moment does not fall on one alone."""
        medians = [[self._median(job) for job in jobs] for _ in range(rounds)]
        return [min(times) for times in zip(*medians, strict=True)]

    def _median(self, job: Job) -> float:
        export = self.path / "times.json"
        flags = ["--shell=none", "--warmup=1", "--min-runs=3", "--max-runs=40", f"--export-json={export}"]
        prepare = [f"--prepare=sh -c '{job.prepare}'", "--runs=5"] if job.prepare else []
        flags = [flag for flag in flags if not (prepare and "-runs" in flag)]
        self.run([tool("hyperfine"), *flags, *prepare, job.command], job.folder)
        return float(json.loads(export.read_text())["results"][0]["median"]) * 1000

    def peak_mib(self, job: Job) -> float:
        self.run(["sh", "-c", job.prepare], job.folder)
        return int(self.run(["time", "--format=%M", *job.command.split()], job.folder).stderr.split()[-1]) / 1024


@contextmanager
def scratch() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="ctx-bench") as folder:
        (Path(folder) / "home").mkdir()
        yield Scratch(Path(folder).resolve())


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, ready for the manual."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print()
