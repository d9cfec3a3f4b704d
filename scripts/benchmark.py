"""Times `disttrain train` beside torch_peer.py, in turns, and prints the ratios."""

import argparse
import json
import statistics
import subprocess
import sys

from jobs import ROOT, WORKLOADS, describe_ratio, train

SHARED_WITH_PEER = ("ncf", "ncf-adam", "deepfm", "sentiment", "gcn", "resnet20", "resnet50")


def time_peer(workload: str) -> dict[str, float]:
    command = [sys.executable, str(ROOT / "scripts" / "torch_peer.py"), workload]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])["modes"]


def compare(workload: str, rounds: int, overrides: list[str]) -> str:
    ours, best, ddp = [], [], []
    for _ in range(rounds):
        ours.append(train(WORKLOADS[workload], overrides)["samples_per_second"])
        modes = time_peer(workload)
        best.append(max(modes.values()))
        if distributed := [rate for mode, rate in modes.items() if mode.startswith("ddp")]:
            ddp.append(max(distributed))
    return (
        f"| `{workload}` | {statistics.median(ours):,.0f} | {statistics.median(best):,.0f} "
        f"| {describe_ratio(ours, best)} | {describe_ratio(ours, ddp)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", help=f"by default, all: {', '.join(SHARED_WITH_PEER)}"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(SHARED_WITH_PEER):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    print("| workload | disttrain | peer's best | times the best | times DDP |")
    print("|---|---|---|---|---|")
    for workload in arguments.workloads or SHARED_WITH_PEER:
        print(compare(workload, arguments.rounds, arguments.set), flush=True)


if __name__ == "__main__":
    main()
