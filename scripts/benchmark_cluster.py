"""Times disttrain beside PyTorch's DDP on two hosts, over a link shaped to 1 Gbit/s. Needs root.

The hosts are network namespaces, each with half of this machine's cores.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from jobs import ROOT, WORKLOADS, Json, command, describe_ratio
from network import Host, by_hand, finish, make_hosts

WORKERS = {"ncf-adam": 2, "deepfm": 2, "mlp": 4}
STRATEGIES = "auto,allreduce,sharded,partitioned_ps,parallax"


def pinning(node: int) -> list[str]:
    cpus = sorted(os.sched_getaffinity(0))
    half = len(cpus) // 2
    return ["taskset", "--cpu-list", ",".join(map(str, cpus[node * half : (node + 1) * half]))]


def bench(hosts: list[Host], workload: str, strategies: str, repeats: int) -> list[Json]:
    words = command("bench", WORKLOADS[workload], [f"cluster.workers={WORKERS[workload]}"])
    words += ["--strategies", strategies, f"--repeats={repeats}", "--json=bench.json"]
    finish(
        *[h.start(*pinning(n), *words, *by_hand(hosts, n)) for n, h in enumerate(hosts)],
        seconds=900,
    )
    return json.loads((hosts[0].folder / "bench.json").read_text())["results"]


def time_ddp(hosts: list[Host], workload: str, modes: str) -> float:
    words = [sys.executable, str(ROOT / "scripts" / "torch_peer.py"), workload, f"--modes={modes}"]
    words += [f"--workers={WORKERS[workload]}", "--interface=eth0"]
    words += [f"--host={shlex.join(h.prefix + pinning(n))}" for n, h in enumerate(hosts)]
    output = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])["samples_per_second"]


def compare(hosts: list[Host], workload: str, rounds: int, modes: str) -> str:
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(bench(hosts, workload, "auto", 1)[0]["samples_per_second"])
        theirs.append(time_ddp(hosts, workload, modes))
    results = bench(hosts, workload, STRATEGIES, rounds)
    auto = next(result for result in results if result["strategy"] == "auto")
    best = next(result for result in results if result is not auto)
    text = WORKLOADS[workload].read_text()
    batch = json.loads(text[text.index("\n{") :])["batch_size"]
    predicted = auto["predicted_seconds_per_step"] * auto["samples_per_second"] / batch
    return (
        f"| `{workload}` | {WORKERS[workload]} | {statistics.median(ours):,.0f} "
        f"| {statistics.median(theirs):,.0f} | {describe_ratio(ours, theirs)} | {predicted:.2f} "
        f"| {auto['samples_per_second'] / best['samples_per_second']:.2f} (`{best['strategy']}`) |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"by default, all: {', '.join(WORKERS)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--modes", default="ddp,ddp-compiled", help="the peer's")
    arguments = parser.parse_args()
    print(
        "| workload | workers | disttrain | DDP | times DDP | predicted over measured time", end=" "
    )
    print("| `auto` over the best other |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, make_hosts(2, Path(name), "1gbit") as hosts:
        for workload in arguments.workloads or WORKERS:
            print(compare(hosts, workload, arguments.rounds, arguments.modes), flush=True)


if __name__ == "__main__":
    main()
