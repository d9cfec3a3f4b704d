#!/usr/bin/env python3
"""Times each command on small and large files of each kind. Run scripts/build first."""

import json
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jobs import Json, call


def write_rows(path: Path, header: str, count: int, row: Callable[[int], str]) -> None:
    with path.open("w") as out:
        out.write(header + "\n")
        out.writelines(row(number) + "\n" for number in range(count))


def skewed(limit: int) -> int:
    return int(limit ** random.random())


def table(folder: Path, rows: int) -> Json:
    def row(number: int) -> str:
        day = f"2026-{1 + number % 12:02}-{1 + number % 28:02}"
        tags = f"t{skewed(50)}|t{skewed(50)}"
        return f"{random.gauss(50, 9):.2f},s{skewed(rows // 10)},{day},{tags},{number % 2}"

    write_rows(folder / "input.csv", "price,shop,day,tags,label", rows, row)
    return {"model": "deepfm", "dataset": {"type": "table", "path": "input.csv"}}


def events(folder: Path, rows: int) -> Json:
    def row(number: int) -> str:
        return f"u{random.randrange(rows // 50)},i{skewed(rows // 20)},{number}"

    write_rows(folder / "input.csv", "user,item,time", rows, row)
    return {"model": "ncf", "dataset": {"type": "ratings", "path": "input.csv"}}


def graph(folder: Path, rows: int) -> Json:
    def edge(_: int) -> str:
        return f"n{random.randrange(rows)},n{skewed(rows)}"

    write_rows(
        folder / "input.csv", "id,x,label", rows, lambda n: f"n{n},{random.random():.3f},{n % 5}"
    )
    write_rows(folder / "edges.csv", "source,target", 5 * rows, edge)
    return {
        "model": "sage",
        "dataset": {"type": "graph", "nodes": "input.csv", "edges": "edges.csv"},
    }


def text(folder: Path, rows: int) -> Json:
    def row(number: int) -> str:
        return " ".join(f"w{skewed(50_000)}" for _ in range(40)) + f",{number % 2}"

    write_rows(folder / "input.csv", "text,label", rows, row)
    return {"model": "sentiment", "dataset": {"type": "text", "path": "input.csv"}}


COMMANDS = {
    "train": "train config.json --set max_steps=1 --set output=run",
    "resume": "resume run --set max_steps=2",
    "eval": "eval run input.csv",
    "predict": "predict run input.csv --output out.csv",
    "export": "export run --output model.onnx",
}


def main() -> None:
    random.seed(1)
    print(f"| data | rows | {' | '.join(COMMANDS)} |\n|---|---|{'---|' * len(COMMANDS)}")
    for write, most in ((table, 3_000_000), (events, 1_000_000), (graph, 500_000), (text, 500_000)):
        for rows in (most // 100, most):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                os.environ["DISTTRAIN_CACHE"] = str(folder / "cache")
                (folder / "config.json").write_text(json.dumps(write(folder, rows)))
                cells = []
                for line in COMMANDS.values():
                    start = time.perf_counter()
                    call(folder, *line.split())
                    cells.append(f"{time.perf_counter() - start:.1f}")
            print(f"| {write.__name__} | {rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
