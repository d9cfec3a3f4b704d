#!/usr/bin/env python3
"""Measures disttrain against itself, for docs/performance.md. Run scripts/build first."""

import argparse
import os
import signal
import statistics
import subprocess
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from jobs import ROOT, WORKLOADS, bench, family, train

DATA = Path(os.environ.get("DISTTRAIN_DATA", ROOT / "data"))


def measure_auto() -> None:
    """`auto` beside the best fixed strategy, for each model family and transport."""
    fixed = "allreduce,sharded,ps,parallax"  # with one server, the other two are ps
    print("| workload | transport | best fixed strategy | auto / best |\n|---|---|---|---|")
    for workload in ("linear", "mlp", "ncf-adam", "gcn", "resnet20"):
        for transport in ("shm", "gloo"):
            options = ("--strategies", f"auto,{fixed}", "--repeats", "5", "--seconds", "0.4")
            results = bench(WORKLOADS[workload], [f"cluster.transport={transport}"], *options)
            rates = {result["strategy"]: result["samples_per_second"] for result in results}
            auto = rates.pop("auto")
            best = next(iter(rates))
            print(f"| `{workload}` | {transport} | `{best}` | {auto / rates[best]:.2f} |")


def measure_models() -> None:
    """The models that have no peer, on the data of a workload that has one."""
    print("| model | on the data of | samples/s | in bf16 |\n|---|---|---|---|")
    for workload, steps, models in (
        ("deepfm", 1000, ("linear", "mlp", "wide_deep", "dcn", "deep_crossing")),
        ("gcn", 300, ("sage",)),
        ("resnet20", 40, ("cifar_cnn",)),
        ("resnet50", 6, ("resnet18", "resnet50", "vgg16", "densenet121", "inception_v3")),
    ):
        for model in models:
            rates = [
                train(
                    WORKLOADS[workload],
                    [f"model={model}", f"max_steps={steps}", f"precision={each}"],
                )["samples_per_second"]
                for each in ("fp32", "bf16")
            ]
            cells = " | ".join(f"{rate:,.{1 if rate < 100 else 0}f}" for rate in rates)
            print(f"| `{model}` | `{workload}` | {cells} |", flush=True)


def measure_tables() -> None:
    """Step time as a table of width 16 grows a hundredfold, with uniform ids and Adam."""
    model = 'model={"type": "mlp", "embedding_dim": 16}'
    seconds = []
    for rows in (500_000, 50_000_000):
        data = [f"dataset.items={rows}", "dataset.users=1000", "dataset.samples=5000000"]
        options = ("--strategies", "auto", "--steps", "2000")
        result = bench(WORKLOADS["ncf-adam"], [model, *data, "dataset.skewed=false"], *options)[0]
        seconds.append(2048 / result["samples_per_second"])
        print(f"{rows:,} rows: {seconds[-1] * 1e6:.0f} µs a step")
    print(f"ratio: {seconds[1] / seconds[0]:.2f}")


def hold_up_a_worker(job: subprocess.Popen[bytes]) -> None:
    """Stops worker 1 for three quarters of the time."""
    search = ["pgrep", "--parent", str(job.pid), "--full", "rank worker 1"]
    found = b""
    while not found and job.poll() is None:
        found = subprocess.run(search, stdout=subprocess.PIPE).stdout
    with suppress(ProcessLookupError):
        while job.poll() is None:
            os.kill(int(found), signal.SIGSTOP)
            time.sleep(0.015)
            os.kill(int(found), signal.SIGCONT)
            time.sleep(0.005)


def measure_straggler() -> None:
    """Each consistency mode of `ps` on MovieLens-1M, with one of two workers slowed."""
    print("| mode | samples/s | staleness seen | HR@10 |\n|---|---|---|---|")
    for mode in ("staleness=0", "staleness=3", "asynchronous=true"):
        overrides = [f"dataset.path={DATA / 'ml-1m-ncf'}", "strategy=ps", f"strategy.{mode}"]
        summary = train(ROOT / "configs" / "ncf_movielens.json", overrides, hold_up_a_worker)
        seen = summary.get("staleness", {"max": 0})["max"]
        score = summary["metrics"]["test"]["hr@10"]
        print(f"| `{mode}` | {summary['samples_per_second']:,.0f} | {seen} | {score:.4f} |")


def measure_inexact() -> None:
    """Each inexact option beside the exact run: an MLP on Fashion-MNIST, mean of 3 seeds."""
    images = DATA / "fashion-mnist"
    if not images.exists():
        images = Path("/usr/share/datasets/fashion-mnist")
    model = 'model={"type": "mlp", "batch_norm": %s}'
    common = [f"dataset.path={images}", "optimizer=adam", "epochs=5", "batch_size=256"]
    print("| option | accuracy | to the exact run's |\n|---|---|---|")
    for norm, options in (
        ("false", ["compression=fp16", "compression=bf16", "compression=powersgd"]),
        ("false", ["staleness=3", "asynchronous=true"]),
        ("true", ["local_batch_norm=true"]),
    ):
        strategy = "strategy=ps" if "staleness=3" in options else "strategy=allreduce"
        scores = []
        for option in ["compression=none", *options]:
            overrides = [*common, model % norm, strategy, f"strategy.{option}"]
            config = ROOT / "configs" / "resnet20_fashion_mnist.json"
            runs = [train(config, [*overrides, f"seed={seed}"]) for seed in (1, 2, 3)]
            scores.append(statistics.mean(run["metrics"]["test"]["accuracy"] for run in runs))
            if len(scores) > 1:
                print(f"| `{option}` | {scores[-1]:.4f} | {scores[-1] / scores[0] - 1:+.2%} |")


def measure_saving() -> None:
    """How long training stands still for one save of a 500 MB model with Adam's state."""
    overrides = ["dataset.items=3000000", "dataset.samples=1000000", "max_steps=300"]
    summary = train(WORKLOADS["ncf-adam"], [*overrides, "dataset.users=125000"])
    stall = summary["seconds_saving"]
    print(f"one save: {stall:.2f} s, which is {stall / 600:.2%} of the default interval")


def measure_steadiness() -> None:
    """Memory and descriptors of all processes over 15 minutes of training, scoring and saving."""

    def watch(job: subprocess.Popen[bytes]) -> None:
        print("| minute | anonymous and shared memory, MB | descriptors |\n|---|---|---|")
        for minute in range(1, 16):
            seen = []
            for _ in range(20):  # the least of a minute, since a save holds more for a moment
                time.sleep(3)
                folders = [Path(f"/proc/{pid}") for pid in family(job.pid)]
                words = " ".join((folder / "status").read_text() for folder in folders).split()
                sizes = (int(b) for a, b in pairwise(words) if a in ("RssAnon:", "RssShmem:"))
                seen.append((sum(sizes), sum(len(os.listdir(each / "fd")) for each in folders)))
            kilobytes, descriptors = map(min, zip(*seen, strict=True))
            print(f"| {minute} | {kilobytes * 1024 / 1e6:.0f} | {descriptors} |", flush=True)

    often = ["checkpoint.every_seconds=5", "dataset.validation=0.1", "cluster.evaluator=true"]
    endless = ["epochs=1000000", "max_seconds=920", "strategy=parallax"]
    summary = train(ROOT / "configs" / "quickstart.json", [*often, *endless], watch)
    print(f"{summary['steps']:,} steps")


MEASUREMENTS = {
    "auto": measure_auto,
    "models": measure_models,
    "tables": measure_tables,
    "straggler": measure_straggler,
    "inexact": measure_inexact,
    "saving": measure_saving,
    "steadiness": measure_steadiness,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=MEASUREMENTS)
    for name in parser.parse_args().names:
        MEASUREMENTS[name]()
