"""Times `disttrain predict` beside pandas with PyTorch, in turns, on a million raw Criteo rows.

Both read the file, apply one DeepFM's preprocessing and weights, and write the same CSV. Our time
is the whole command's, with nothing cached. The peer's leaves out its imports and its loading.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from benchmark_data import write_clicks, write_config
from jobs import call, describe_ratio, expect
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import embedding, linear

NAMES = ["label", *(f"i{n}" for n in range(1, 14)), *(f"c{n}" for n in range(1, 27))]


class Peer:
    def __init__(self, run: Path) -> None:
        self.weights = load_file(run / "model.safetensors")
        fitted = load_file(run / "preprocessing.safetensors")
        features = json.loads(fitted["features"].numpy().tobytes())
        self.dense = [feature for feature in features if feature["kind"] != "category"]
        self.vocabularies = {
            name: pd.Index(fitted[f"column.{name}_ids"].numpy().tobytes().decode().split("\0")[:-1])
            for name in NAMES[14:]
        }

    def encode(self, frame: pd.DataFrame) -> tuple[Tensor, Tensor]:
        columns = []
        for feature in self.dense:
            raw = frame[feature["column"]].to_numpy()
            if feature["kind"] == "absence":
                columns.append(np.isnan(raw).astype(np.float32))
                continue
            taken = np.where(np.isnan(raw), feature["fill"], np.sign(raw) * np.log1p(np.abs(raw)))
            columns.append((taken - feature["mean"]) / feature["deviation"])
        ids = []
        for name, vocabulary in self.vocabularies.items():
            codes, values = pd.factorize(frame[name])
            ids.append(np.append(vocabulary.get_indexer(values) + 2, 0)[codes])
        return torch.from_numpy(np.stack(columns, axis=1)), torch.from_numpy(np.stack(ids, axis=1))

    def forward(self, dense: Tensor, ids: Tensor) -> Tensor:
        weights = self.weights
        tables = [weights[f"column.{name}.weight"] for name in self.vocabularies]
        rows = torch.stack([embedding(ids[:, at], table) for at, table in enumerate(tables)], dim=1)
        fields = rows[:, :, :-1]
        pairs = (fields.sum(1).square() - fields.square().sum(1)).sum(1) / 2
        x = torch.cat([dense, fields.flatten(1)], dim=1)
        for layer in range(2):
            x = linear(
                x, weights[f"hidden.{layer}.weight"], weights[f"hidden.{layer}.bias"]
            ).relu_()
        x = linear(x, weights["head.weight"], weights["head.bias"])
        x += linear(dense, weights["linear.weight"])
        return (x[:, 0] + pairs + rows[:, :, -1].sum(1)).sigmoid()

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def predict(self, source: Path, target: Path) -> None:
        types = {name: np.float32 if at < 14 else "str" for at, name in enumerate(NAMES)}
        dense, ids = self.encode(pd.read_csv(source, sep="\t", names=NAMES, dtype=types))
        batches = zip(dense.split(2048), ids.split(2048), strict=True)
        clicks = torch.cat([self.forward(*batch) for batch in batches]).numpy()
        columns = {"prediction": (clicks > 0.5).astype(int), "probability_0": 1 - clicks}
        pd.DataFrame(columns | {"probability_1": clicks}).to_csv(target, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["DISTTRAIN_CACHE"] = str(folder / ".cache")
        write_clicks(folder / "train.txt", 1)
        config = {"model": "deepfm", "dataset": {"type": "criteo", "path": "."}, "max_steps": 100}
        call(folder, "train", str(write_config(folder, config | {"output": "run"})))
        peer = Peer(folder / "run")
        ours, theirs = [], []
        for _ in range(parser.parse_args().rounds):
            shutil.rmtree(folder / ".cache")
            start = time.perf_counter()
            call(folder, "predict", "run", "train.txt", "--output=ours.csv")
            ours.append(time.perf_counter() - start)
            peer.predict(folder / "train.txt", folder / "theirs.csv")
            theirs.append(time.perf_counter() - start - ours[-1])
        found = [
            pd.read_csv(folder / f"{side}.csv")["probability_1"] for side in ("ours", "theirs")
        ]
        expect((found[0] - found[1]).abs().max() < 1e-4, "the two sides predict differently")
        print(f"{statistics.median(ours):.2f} s;", end=" ")
        print(f"pandas with PyTorch {statistics.median(theirs):.2f} s;", end=" ")
        print(f"{describe_ratio(theirs, ours)} times as fast")


if __name__ == "__main__":
    main()
