"""Runs each workload by `disttrain train` and by torch_peer.py, in turns, and prints the ratios."""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jobs import ROOT, WORKLOADS, command, describe_ratio, family, train

SHARED_WITH_PEER = ("ncf", "ncf-adam", "deepfm", "sentiment", "gcn", "resnet20", "resnet50")


def peer_command(workload: str, *options: str) -> list[str]:
    return [sys.executable, str(ROOT / "scripts" / "torch_peer.py"), workload, *options]


def compare_speed(workload: str, rounds: int, overrides: list[str]) -> str:
    ours, over_gloo, best, ddp = [], [], [], []
    for _ in range(rounds):
        ours.append(train(WORKLOADS[workload], overrides)["samples_per_second"])
        output = subprocess.run(peer_command(workload), check=True, stdout=subprocess.PIPE).stdout
        modes = json.loads(output.splitlines()[-1])["modes"]
        best.append(max(modes.values()))
        if distributed := [rate for mode, rate in modes.items() if mode.startswith("ddp")]:
            ddp.append(max(distributed))
            gloo = [*overrides, "cluster.transport=gloo", "cluster.workers=2"]
            over_gloo.append(train(WORKLOADS[workload], gloo)["samples_per_second"])
    digits = 1 if min(best) < 100 else 0
    rates = " | ".join(f"{statistics.median(side):,.{digits}f}" for side in (ours, best))
    ratios = [describe_ratio(*pair) for pair in ((ours, best), (ours, ddp), (over_gloo, ddp))]
    return f"| `{workload}` | {rates} | {' | '.join(ratios)} |"


def peak_megabytes(words: list[str]) -> float:
    """The proportional set sizes of a command's processes, which count shared pages once."""
    peak = 0.0
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            with contextlib.suppress(OSError, ValueError):  # a process has just ended
                texts = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in family(job.pid)]
                sizes = [int(text.split()[text.split().index("Pss:") + 1]) for text in texts]
                peak = max(peak, sum(sizes) * 1024 / 1e6)
            time.sleep(0.1)
    if job.returncode != 0:
        raise subprocess.CalledProcessError(job.returncode, words)
    return peak


def seconds_to_first_step(workload: str, overrides: list[str]) -> float:
    """Until the step begins: its end is logged, and its length is taken off."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "progress.jsonl")
        words = command(
            "train", WORKLOADS[workload], [*overrides, "max_steps=1", f"output={folder}"]
        )
        start = time.perf_counter()
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as job:
            while job.poll() is None and not (log.exists() and log.stat().st_size > 0):
                time.sleep(0.005)
            seconds = time.perf_counter() - start
        return seconds - json.loads(Path(folder, "summary.json").read_text())["seconds"]


def compare_footprint(workload: str, rounds: int, overrides: list[str]) -> str:
    seconds_to_first_step(workload, overrides)  # which caches the data
    start = statistics.median(seconds_to_first_step(workload, overrides) for _ in range(rounds))
    with tempfile.TemporaryDirectory() as folder:
        brief = [*overrides, "max_seconds=4", f"output={folder}"]
        ours = peak_megabytes(command("train", WORKLOADS[workload], brief))
    mode = "single" if workload == "gcn" else "ddp"
    theirs = peak_megabytes(peer_command(workload, f"--modes={mode}", "--seconds=1"))
    return f"| `{workload}` | {start:.2f} s | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", help=f"by default, all: {', '.join(SHARED_WITH_PEER)}"
    )
    parser.add_argument("--footprint", action="store_true", help="start-up and memory, not speed")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(SHARED_WITH_PEER):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    titles = ["disttrain", "peer's best", "times the best", "times DDP", "over Gloo, times DDP"]
    if arguments.footprint:
        titles = ["to the first step", "disttrain, MB", "DDP, MB", "ratio"]
    print(f"| workload | {' | '.join(titles)} |\n|---|{'---|' * len(titles)}")
    compare = compare_footprint if arguments.footprint else compare_speed
    for workload in arguments.workloads or SHARED_WITH_PEER:
        print(compare(workload, arguments.rounds, arguments.set), flush=True)


if __name__ == "__main__":
    main()
