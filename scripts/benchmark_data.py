"""Times disttrain's readers beside pandas and torchvision, in turns.

tables   raw Criteo rows until they are ready to train, at one and ten million
capped   training on a set several times larger than a memory cap (needs root)
images   loading and augmenting JPEGs from a folder of classes
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from jobs import Json, command, describe_ratio, train
from torchvision import datasets, transforms

# Of the 26 categorical columns in Criteo's 45 million rows.
CARDINALITIES = (
    *(1460, 583, 10131227, 2202608, 305, 24, 12517, 633, 3, 93145, 5683, 8351593, 3194),
    *(27, 14992, 5461306, 10, 5652, 2173, 4, 7046547, 18, 15, 286181, 105, 142572),
)
MILLION = 1_000_000


def write_clicks(path: Path, millions: int) -> None:
    """Log-uniform ids and heavy-tailed counts, with gaps, in Criteo's format."""
    random = np.random.default_rng(1)
    rows = MILLION // 10
    with path.open("w") as out:
        for _ in range(10 * millions):
            columns = [(random.random(rows) < 0.25).astype(int).astype(str).tolist()]
            for index in range(13):
                counts = np.exp(random.normal(1 + index % 5, 1.5, rows)).astype(int).astype(str)
                columns.append(np.where(random.random(rows) < 0.2, "", counts).tolist())
            for index, size in enumerate(CARDINALITIES):
                ids = (size ** random.random(rows)).astype(np.int64) + index
                digits = (ids * 2654435761).astype(">u4").tobytes().hex(" ", 4).split()
                columns.append(np.where(random.random(rows) < 0.05, "", digits).tolist())
            out.writelines("\t".join(row) + "\n" for row in zip(*columns, strict=True))


def write_config(folder: Path, config: Json) -> Path:
    path = folder / "config.json"
    path.write_text(json.dumps(config))
    return path


def prepare_with_pandas(path: Path) -> float:
    start = time.perf_counter()
    types = {column: np.float32 if column < 14 else "str" for column in range(40)}
    frame = pd.read_csv(path, sep="\t", header=None, dtype=types)
    numbers = np.log1p(frame.iloc[:, 1:14].clip(lower=0))
    ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    np.stack([pd.factorize(frame[column])[0].astype(np.int32) for column in range(14, 40)], axis=1)
    return time.perf_counter() - start


def prepare(config: Path) -> tuple[float, float]:
    """The seconds and peak megabytes of a whole `disttrain plan`, with no parsed data at hand."""
    shutil.rmtree(Path(os.environ["DISTTRAIN_CACHE"], "data"), ignore_errors=True)
    start = time.perf_counter()
    job = subprocess.Popen(command("plan", config, []), stdout=subprocess.DEVNULL)
    peak = 0.0
    while job.poll() is None:  # rusage would count the pages of this process, which it forked from
        status = Path(f"/proc/{job.pid}/status").read_text().split()
        peak = float(status[status.index("VmHWM:") + 1]) / 1e3 if "VmHWM:" in status else peak
        time.sleep(0.01)
    if job.returncode != 0:
        raise subprocess.CalledProcessError(job.returncode, job.args)
    return time.perf_counter() - start, peak


def tables(folder: Path, rounds: int) -> None:
    clicks = folder / "train.txt"
    config = write_config(folder, {"model": "deepfm", "dataset": {"type": "criteo", "path": "."}})
    write_clicks(clicks, 1)
    prepare(config)  # which also measures the machine, once
    pairs = [(prepare(config), prepare_with_pandas(clicks)) for _ in range(rounds)]
    seconds = [ours for (ours, _), _ in pairs]
    theirs = [pandas for _, pandas in pairs]
    print(f"1M rows: {statistics.median(seconds):.2f} s and {pairs[0][0][1]:.0f} MB;", end=" ")
    print(f"pandas {statistics.median(theirs):.2f} s; ratio {describe_ratio(seconds, theirs)}")

    write_clicks(clicks, 10)
    larger = [prepare(config) for _ in range(rounds)]
    times = describe_ratio([each for each, _ in larger], seconds)
    print(f"10M rows: {times} times as long, and {larger[0][1]:.0f} MB")


def memory_cap(megabytes: int) -> tuple[Path, Callable[[], None]]:
    """A new cgroup within this process's own, and what moves a process into it."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    kind, limit = ("memory", "memory.limit_in_bytes") if "memory" in own else ("", "memory.max")
    group = Path(f"/sys/fs/cgroup/{kind}{own[kind]}/disttrain-{os.getpid()}")
    group.mkdir()
    (group / limit).write_text(str(megabytes * MILLION))

    def enter() -> None:
        (group / "cgroup.procs").write_text("0")

    return group, enter


def capped(folder: Path, megabytes: int = 600, copies: int = 14) -> None:
    write_clicks(folder / "day", 1)
    for day in range(copies):
        shutil.copy(folder / "day", folder / f"day-{day}.txt")
    dataset = {"type": "criteo", "path": "day-*", "validation": 0.01, "shuffle_mb": 128}
    dataset["transforms"] = {"C*": {"hash": 100_000}}
    settings = {"model": "linear", "dataset": dataset, "epochs": 1, "batch_size": 4096}
    config = write_config(folder, settings)
    group, enter = memory_cap(megabytes)
    try:
        words = command("train", config, [f"output={folder / 'run'}"])
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL, preexec_fn=enter)
    finally:
        group.rmdir()
    summary = json.loads((folder / "run" / "summary.json").read_text())
    parsed = max(Path(os.environ["DISTTRAIN_CACHE"]).glob("data/criteo-*/content"))
    print(
        f"{parsed.stat().st_size / MILLION:,.0f} MB parsed and trained under {megabytes} MB:",
        end=" ",
    )
    print(f"{summary['samples_per_second']:,.0f} samples/s;", end=" ")
    print(f"{train(config)['samples_per_second']:,.0f} with no cap")


def load_with_torchvision(root: Path, workers: int) -> float:
    steps = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)]
    images = datasets.ImageFolder(str(root), transforms.Compose(steps))
    batches = iter(torch.utils.data.DataLoader(images, 64, shuffle=True, num_workers=workers))
    next(batches)  # the workers have started
    start = time.perf_counter()
    return sum(len(labels) for _, labels in batches) / (time.perf_counter() - start)


def images(folder: Path, source: Path, rounds: int, count: int = 4000) -> None:
    """Our side trains the smallest model there is, so its figure includes some work besides."""
    files = sorted(path for path in source.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    for index in range(count):
        target = folder / "images" / str(index % 10) / f"{index}.jpg"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(files[index % len(files)], target)
    dataset = {"type": "images", "path": "images", "image_size": 224, "validation": 0}
    dataset["augment"] = {"flip": True, "resized_crop": True}
    model = {"type": "layers", "layers": ["global_avg_pool", "linear"]}
    settings = {"model": model, "dataset": dataset, "epochs": 1, "batch_size": 64}
    config = write_config(folder, settings)
    cores = len(os.sched_getaffinity(0))
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(train(config)["samples_per_second"])
        theirs.append(max(load_with_torchvision(folder / "images", n) for n in (cores, 2 * cores)))
    print(f"{statistics.median(ours):,.0f} images/s; torchvision", end=" ")
    print(f"{statistics.median(theirs):,.0f}; ratio {describe_ratio(ours, theirs)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("tables", "capped", "images"))
    parser.add_argument("--jpegs", type=Path, help="for images: a folder of photographs to copy")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.what == "images" and not arguments.jpegs:
        parser.error("images needs --jpegs")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["DISTTRAIN_CACHE"] = str(folder / ".cache")
        if arguments.what == "tables":
            tables(folder, arguments.rounds)
        elif arguments.what == "capped":
            capped(folder)
        else:
            images(folder, arguments.jpegs, arguments.rounds)


if __name__ == "__main__":
    main()
