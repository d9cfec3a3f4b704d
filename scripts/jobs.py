"""Runs disttrain for the benchmark scripts."""

import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DISTTRAIN = str(ROOT / os.environ.get("DISTTRAIN_BUILD", "build") / "disttrain")
WORKLOADS = {path.stem: path for path in sorted((ROOT / "configs" / "benchmark").glob("*.json"))}

Json = dict[str, Any]


def expect(condition: object, message: str) -> None:
    if not condition:
        raise RuntimeError(message)


def call(folder: Path, *words: str) -> str:
    """Runs a command in the folder, and returns its results."""
    line = [DISTTRAIN, *words]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    expect(done.returncode == 0, done.stderr)
    return done.stdout


def command(name: str, config: Path, overrides: Iterable[str]) -> list[str]:
    """On the CPU, unless the overrides say otherwise."""
    words = [DISTTRAIN, name, str(config), "--quiet", "--set", "device=cpu"]
    return words + [word for assignment in overrides for word in ("--set", assignment)]


def train(
    config: Path,
    overrides: Iterable[str] = (),
    meanwhile: Callable[[subprocess.Popen[bytes]], None] | None = None,
) -> Json:
    """Returns the run's summary, and leaves no run behind."""
    with tempfile.TemporaryDirectory() as folder:
        words = command("train", config, [*overrides, f"output={folder}"])
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as job:
            if meanwhile:
                meanwhile(job)
        if job.returncode != 0:
            raise subprocess.CalledProcessError(job.returncode, words)
        return json.loads(Path(folder, "summary.json").read_text())


def bench(config: Path, overrides: Iterable[str], *options: str) -> list[Json]:
    """Returns the results of `disttrain bench`, fastest first."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        words = [*command("bench", config, overrides), *options, "--json", str(results)]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return json.loads(results.read_text())["results"]


def family(pid: int) -> Iterator[int]:
    """A process and all under it."""
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(int(child))


def describe_ratio(ours: list[float], theirs: list[float]) -> str:
    if not theirs or len(theirs) < len(ours):
        return "not run"
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
