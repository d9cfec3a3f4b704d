"""Checks what a run gives to other programs, with those programs' own readers.

For each model family, ONNX Runtime on raw inputs must match `disttrain predict`. The data is
generated; with DISTTRAIN_DATA, some real sets follow.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jsonschema
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import torch
import torchvision
from jobs import ROOT, Json, call, expect
from PIL import Image
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

TOLERANCE = 1e-4
Feeds = dict[str, Any]
WORDS = "good BAD Straße ﬁne don’t it's 東京 สวัสดี naïve ΟΔΟΣ x2 😀 <br /> well-made ... 'so'".split(
    " "
)


def train(folder: Path, model: Json | str, dataset: Json, **more: object) -> None:
    config = {"model": model, "dataset": dataset, "max_steps": 30, "output": "run"} | more
    (folder / "config.json").write_text(json.dumps(config))
    call(folder, "train", "config.json")


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def predict(folder: Path, data: str | Path) -> pd.DataFrame:
    call(folder, "predict", "run", str(data), "--output=out.csv")
    return read_csv(folder / "out.csv")


def export(folder: Path, *options: str) -> onnxruntime.InferenceSession:
    call(folder, "export", "run", "--output=model.onnx", *options)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    return onnxruntime.InferenceSession(folder / "model.onnx")


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    return table.replace("", "nan").astype(float).to_numpy()


def compare(session: onnxruntime.InferenceSession, feeds: Feeds, ours: pd.DataFrame) -> str:
    outputs = session.run(None, feeds)
    wanted = as_numbers(ours.filter(regex="^probability_" if len(outputs) > 1 else "^prediction$"))
    found = outputs[-1].reshape(wanted.shape)
    expect((np.isnan(found) == np.isnan(wanted)).all(), "they score different rows")
    expect(np.nanstd(wanted, axis=0).max() > 10 * TOLERANCE, "all rows get the same prediction")
    error = np.nanmax(np.abs(found - wanted) / np.maximum(1, np.abs(wanted)))
    expect(error < TOLERANCE, f"ONNX Runtime is off by {error:.1e}")
    if len(outputs) > 1:
        is_clear = np.diff(np.sort(wanted)[:, -2:])[:, 0] > TOLERANCE
        expect((outputs[0] == ours["prediction"])[is_clear].all(), "the labels differ")
    return f"{len(ours):,} rows, off by {error:.0e}"


def columns_of(session: onnxruntime.InferenceSession, table: pd.DataFrame) -> Feeds:
    table = table.rename(columns=lambda name: name.lower().replace(" ", "_"))
    feeds = {}
    for port in session.get_inputs():
        if port.type == "tensor(string)":
            feeds[port.name] = table[port.name].to_numpy(dtype=object)
        elif port.name == "when":
            since = pd.to_datetime(table["when"]) - pd.Timestamp(0)
            feeds["when"] = since.dt.total_seconds().to_numpy()
        elif port.name != "edges":
            feeds[port.name] = as_numbers(table[port.name])
    return feeds


def check_file(folder: Path, data: Path, table: pd.DataFrame, *options: str) -> str:
    """All rows at once, and then the last by itself."""
    session, ours = export(folder, *options), predict(folder, data)
    alone, together = (session.run(None, columns_of(session, t))[-1] for t in (table[-1:], table))
    expect(np.allclose(alone[0], together[-1], atol=1e-5, equal_nan=True), "the batch matters")
    return compare(session, columns_of(session, table), ours)


def make_table(rows: int, seed: int) -> pd.DataFrame:
    """With gaps, and for a later seed with values that an earlier one lacks."""
    random = np.random.default_rng(seed)

    def some(words: list[str], joint: str) -> list[str]:
        return [joint.join(random.choice(words, random.integers(0, 7))) for _ in range(rows)]

    seconds = random.integers(-(10**9), 3 * 10**9, rows)
    table = pd.DataFrame(
        {
            "age": random.normal(40, 10, rows).round(1),
            "spend": np.exp(random.normal(3, 2, rows)).round(2),
            "size": random.integers(0, 10, rows) / 10,
            "plan": random.choice(["a", " b ", "True", "7", "7.0", "NA", f"new{seed}"], rows),
            "device": [
                f"dé-{each}" for each in random.integers(0, 10 ** random.integers(1, 6, rows))
            ],
            "tags": some(["x", "y y", " z", f"t{seed}"], "|"),
            "note": some([*WORDS, f"w{seed}"], " "),
            "when": pd.to_datetime(seconds, unit="s").astype(str),
        }
    )
    table["amount"] = 3 * table["age"] + random.normal(0, 5, rows)
    table["kind"] = pd.cut(table["amount"], 3, labels=["low", "mid", "high"])
    table["clicked"] = table["amount"] > 120
    for column in table.columns[:8]:
        table[column] = table[column].astype(str).mask(random.random(rows) < 0.1, "")
    table.iloc[-1, 1:8] = ""
    return table


def table_family(model: Json | str, label: str, folder: Path, *options: str) -> str:
    make_table(600, 1).to_csv(folder / "train.csv", index=False)
    new = make_table(300, 2).iloc[:, 7::-1]
    new.to_csv(folder / "new.csv", index=False)
    transforms = {
        "size": {"boundaries": [0.1, 0.3, 0.7]},
        "device": {"hash": 97},
        "tags": {"pooling": "sqrtn", "max_length": 4},
        "when": {"parts": ["year", "month", "day", "weekday", "hour"]},
    }
    dataset: Json = {"type": "table", "path": "train.csv", "label": label, "transforms": transforms}
    dataset |= {"text": "note", "multi_valued": "tags", "categorical": ["plan", "device"]}
    dataset["ignore"] = [name for name in ("amount", "kind", "clicked") if name != label]
    if model == "wide_deep":
        dataset["crosses"] = [["plan", "age"], ["device", "size", "when"]]
    train(folder, model, dataset)
    return check_file(folder, folder / "new.csv", new, *options)


def sentiment(folder: Path) -> str:
    table = make_table(600, 1)
    table["label"] = table["note"].str.contains("good").map({True: "pos", False: "neg"})
    table[["note", "label"]].to_csv(folder / "train.csv", index=False)
    train(folder, "sentiment", {"type": "text", "path": "train.csv", "text": "note"})
    new = make_table(300, 2)[["note"]]
    new.to_csv(folder / "new.csv", index=False)
    return check_file(folder, folder / "new.csv", new)


def ncf(folder: Path) -> str:
    random = np.random.default_rng(1)
    for name, most in (("events", 150), ("new", 160)):
        ids = random.integers(0, most, (2, 3000))
        pairs = pd.DataFrame({"user": [f"u{n}" for n in ids[0]], "item": ids[1].astype(str)})
        pairs.to_csv(folder / f"{name}.csv", index=False)
    train(folder, "ncf", {"type": "ratings", "path": "events.csv"}, optimizer={"lr": 0.03})
    return check_file(folder, folder / "new.csv", pairs)


def graph_family(model: str, directed: bool, folder: Path) -> str:
    nodes = make_table(400, 1)[["age", "spend", "plan", "kind"]].rename_axis("id")
    nodes.to_csv(folder / "nodes.csv")
    edges = np.random.default_rng(1).integers(0, 380, (2, 900)).repeat(2, axis=1)
    pd.DataFrame({"source": edges[0], "target": edges[1]}).to_csv(folder / "edges.csv", index=False)
    train(folder, model, {"type": "graph", "path": ".", "label": "kind", "directed": directed})
    session = export(folder)
    feeds = columns_of(session, nodes) | {"edges": edges}
    return compare(session, feeds, predict(folder, "nodes.csv"))


def image_family(model: Json | str, size: int, folder: Path) -> str:
    coarse = np.random.default_rng(1).integers(0, 256, (12, 4, 4, 3), dtype=np.uint8)
    pictures = [Image.fromarray(each).resize((size, size)) for each in coarse]
    for index, picture in enumerate(pictures):
        (folder / "images" / f"c{index // 4}").mkdir(parents=True, exist_ok=True)
        picture.save(folder / "images" / f"c{index // 4}" / f"{index:02}.png")
    dataset = {"type": "images", "path": "images", "image_size": size, "centre_crop": 1}
    steps = {"max_steps": 25, "epochs": 25, "optimizer": {"type": "adam", "lr": 1e-4}}
    train(folder, model, dataset | {"validation": 0}, batch_size=4, **steps)
    pixels, ours = np.stack([np.asarray(each) for each in pictures]), predict(folder, "images")
    said = compare(export(folder), {"image": pixels}, ours)

    fitted = load_file(folder / "run" / "preprocessing.safetensors")
    images = ((torch.tensor(pixels) - fitted["pixel_mean"]) / fitted["pixel_std"]).permute(
        0, 3, 1, 2
    )
    compare(export(folder, "--no-preprocessing"), {"image": images.contiguous().numpy()}, ours)
    if model not in torchvision.models.list_models():
        return said
    call(folder, "export", "run", "--output=weights.safetensors")
    options = {"aux_logits": False, "init_weights": False} if model == "inception_v3" else {}
    network = torchvision.models.get_model(model, num_classes=3, **options).eval()
    network.load_state_dict(load_file(folder / "weights.safetensors"))
    theirs = network(images).softmax(1).detach().numpy()
    error = np.abs(theirs - as_numbers(ours.filter(regex="^probability_"))).max()
    expect(error < TOLERANCE, f"torchvision is off by {error:.1e}")
    return f"{said}; torchvision's class by {error:.0e}"


def tensorboard(folder: Path) -> str:
    """The second attempt goes back to an earlier checkpoint, as after a crash."""
    data = {"type": "synthetic", "samples": 320, "validation": "test"}
    train(folder, "mlp", data, batch_size=32, epochs=4, checkpoint={"every_steps": 15})
    watcher = EventAccumulator(str(folder / "run/tensorboard/train")).Reload()
    subprocess.run(["rm", "-r", folder / "run/checkpoints/step-30"], check=True)
    call(folder, "resume", "run", "--set", "max_steps=null")
    for reader in (watcher, EventAccumulator(watcher.path, {"histograms": 0})):
        reader.Reload()
        for tag in ("batch_loss", "learning_rate", "samples_per_second"):
            steps = [event.step for event in reader.Scalars(tag)]
            expect(steps == sorted(set(steps)) and len(steps) >= 39, f"{tag} has the steps {steps}")
    bias = load_file(folder / "run/model.safetensors")["head.bias"]
    histograms = reader.Histograms("weights/head.bias")
    expect([each.step for each in histograms] == [10, 20, 30, 40], "a histogram is amiss")
    expect(histograms[-1].histogram_value.max == bias.max(), "the histogram is of other weights")

    logged = pd.read_json(folder / "run/metrics.jsonl", lines=True).query("split == 'validation'")
    files = sorted(folder.glob("run/tensorboard/validation/*"))
    events = [
        e for file in files for e in LegacyEventFileLoader(str(file)).Load() if e.summary.value
    ]
    found = [(event.step, event.summary.value[0].simple_value) for event in events]
    expect(np.allclose(found, logged[["step", "loss"]]), f"the validation losses are {found}")
    return "each step once, for a new reader and for one that was watching"


def schema(folder: Path) -> str:
    rules = json.loads(call(folder, "schema"))
    jsonschema.Draft7Validator.check_schema(rules)
    validator = jsonschema.Draft7Validator(rules)
    train(folder, "mlp", {"type": "synthetic"})
    configs = [*ROOT.glob("configs/**/*.json"), folder / "run/config.json"]
    for path in configs:
        validator.validate(json.loads(re.sub(r"(^|\s)//.*", "", path.read_text())))
    faults: list[Json] = [{"epochs": 0}, {"model": "mpl"}, {"model": {"type": "mlp", "factors": 8}}]
    faults += [{"optimizer": {"rate": 1}}, {"dataset": {"type": "table"}}, {"early_stopping": "x"}]
    for fault in faults:
        wrong = {"model": "mlp", "dataset": "synthetic"} | fault
        expect(not validator.is_valid(wrong), f"it allows {fault}")
    return f"{len(configs)} configs are valid, and {len(faults)} faults are not"


def real_table(model: str, file: Path, label: str, folder: Path) -> str:
    train(folder, model, {"type": "table", "path": str(file), "label": label})
    return check_file(folder, file, read_csv(file))


def real_reviews(root: Path, folder: Path) -> str:
    train(folder, "sentiment", {"type": "text", "path": str(root)}, max_steps=300)
    ours = predict(folder, root / "test" / "pos")[:500]
    texts = np.array([Path(path).read_text() for path in ours["path"]], dtype=object)
    return compare(export(folder), {"text": texts}, ours)


def all_checks() -> dict[str, Callable[[Path], str]]:
    layers: list[Json | str] = [
        {"type": "conv", "channels": 8, "kernel": 3, "activation": "silu"},
        {"type": "avg_pool", "kernel": 3, "stride": 2, "padding": 1},
        {"type": "conv", "channels": 8, "kernel": 3, "groups": 2, "activation": "leaky_relu"},
        {"type": "relu", "activation": "gelu"},
        "flatten",
        *[{"type": "linear", "width": 9, "activation": each} for each in ("tanh", "sigmoid")],
        "linear",
    ]
    checks: dict[str, Callable[[Path], str]] = {
        "linear": partial(table_family, "linear", "amount"),
        "mlp": partial(table_family, {"type": "mlp", "batch_norm": True}, "kind"),
        **{
            name: partial(table_family, name, "clicked")
            for name in ("wide_deep", "deepfm", "dcn", "deep_crossing")
        },
        "external_data": lambda folder: table_family("deepfm", "kind", folder, "--external-data"),
        "sentiment": sentiment,
        "ncf": ncf,
        "gcn": partial(graph_family, "gcn", False),
        "sage": partial(graph_family, "sage", True),
        "layers": partial(image_family, {"type": "layers", "layers": layers}, 15),
        **{name: partial(image_family, name, 32) for name in ("cifar_cnn", "resnet20")},
        **{
            name: partial(image_family, name, 64)
            for name in ("resnet18", "resnet50", "densenet121")
        },
        "vgg16": partial(image_family, "vgg16", 96),
        "inception_v3": partial(image_family, "inception_v3", 107),
        "tensorboard": tensorboard,
        "schema": schema,
    }
    if real := os.environ.get("DISTTRAIN_DATA"):
        data = Path(real).resolve()
        checks["titanic"] = partial(real_table, "deepfm", data / "titanic/titanic.csv", "survived")
        checks["imdb"] = partial(real_reviews, data / "aclImdb")
    return checks


def main() -> None:
    checks = all_checks()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"by default, all: {', '.join(checks)}")
    for name in parser.parse_args().checks or checks:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["DISTTRAIN_CACHE"] = str(Path(folder, ".cache"))
            print(f"{name:14} {checks[name](Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
