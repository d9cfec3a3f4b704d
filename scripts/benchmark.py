"""Runs each workload by `disttrain train` and by torch_peer.py, in turns, and prints the ratios."""

import argparse
import contextlib
import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jobs import ROOT, WORKLOADS, bench, command, describe_ratio, family, train

SHARED_WITH_PEER = ("ncf", "ncf-adam", "deepfm", "sentiment", "gcn", "resnet20", "resnet50")

# By workload: the precision that the peer uses, the global batch, and the steps to time.
ON_GPU = {
    "ncf-adam": ("fp32", None, 10_000),
    "deepfm": ("fp32", None, 5_000),
    "gcn": ("fp32", None, 1_000),
    "resnet20": ("bf16", None, 1_000),
    "resnet50": ("bf16", 256, 60),
}


def peer_command(workload: str, *options: str) -> list[str]:
    return [sys.executable, str(ROOT / "scripts" / "torch_peer.py"), workload, *options]


def peer_rates(workload: str, *options: str) -> dict[str, float]:
    done = subprocess.run(peer_command(workload, *options), check=True, stdout=subprocess.PIPE)
    modes = json.loads(done.stdout.splitlines()[-1])["modes"]
    print(f"peer, {workload}: {modes}", file=sys.stderr)
    return modes


def compare_speed(
    workload: str, rounds: int, overrides: list[str], options: tuple[str, ...] = ()
) -> str:
    ours, over_gloo, best, ddp = [], [], [], []
    for _ in range(rounds):
        ours.append(train(WORKLOADS[workload], overrides)["samples_per_second"])
        modes = peer_rates(workload, *options)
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


def seconds_to_first_step(
    workload: str, overrides: list[str], counts_the_step: bool = False
) -> float:
    """The step's end is logged, so to find when it begins its length is taken off."""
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
        if counts_the_step:
            return seconds
        return seconds - json.loads(Path(folder, "summary.json").read_text())["seconds"]


def compare_on_gpu(workload: str, rounds: int, overrides: list[str]) -> str:
    precision, batch, steps = ON_GPU[workload]
    settings = ["device=cuda", f"precision={precision}", "cluster.workers=1", *overrides]
    options = ["--device=cuda"]
    if batch:
        settings += [f"batch_size={batch}", f"dataset.samples={10 * batch}"]
        options.append(f"--batch={batch}")
    ours, best, eager = [], [], []
    for _ in range(rounds):
        timing = ("--strategies=auto", "--repeats=1", f"--steps={steps}")
        ours.append(bench(WORKLOADS[workload], settings, *timing)[0]["samples_per_second"])
        modes = peer_rates(workload, *options)
        best.append(max(modes.values()))
        eager += [modes["single"]] if "single" in modes else []
    rates = " | ".join(f"{statistics.median(side):,.0f}" for side in (ours, best))
    ratios = " | ".join(describe_ratio(ours, theirs) for theirs in (best, eager))
    start = seconds_to_first_step(workload, settings, counts_the_step=True)
    return f"| `{workload}` | {rates} | {ratios} | {start:.1f} s |"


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
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--footprint", action="store_true", help="start-up and memory, not speed")
    kind.add_argument("--gpu", action="store_true", help=f"on one GPU: {', '.join(ON_GPU)}")
    kind.add_argument("--eager", action="store_true", help="without the peer's compiled modes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    known = list(ON_GPU if arguments.gpu else SHARED_WITH_PEER)
    if unknown := set(arguments.workloads) - set(known):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    compare: Callable[[str, int, list[str]], str] = functools.partial(
        compare_speed, options=("--modes=single,ddp",) if arguments.eager else ()
    )
    titles = ["disttrain", "peer's best", "times the best", "times DDP", "over Gloo, times DDP"]
    if arguments.footprint:
        compare = compare_footprint
        titles = ["to the first step", "disttrain, MB", "DDP, MB", "ratio"]
    elif arguments.gpu:
        compare = compare_on_gpu
        titles = [*titles[:3], "times eager", "first step done"]
    print(f"| workload | {' | '.join(titles)} |\n|---|{'---|' * len(titles)}")
    for workload in arguments.workloads or known:
        print(compare(workload, arguments.rounds, arguments.set), flush=True)


if __name__ == "__main__":
    main()
