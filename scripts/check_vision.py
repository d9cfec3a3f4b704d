"""Checks disttrain's vision networks against torchvision, and its decoders against Pillow.

Both go through `disttrain train` alone. One step of SGD changes a last layer by its inputs times
its errors, so those inputs can be read back from the weights.
"""

import argparse
import copy
import json
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
import torchvision
from jobs import Json, command
from PIL import Image, ImageOps
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

HEADS = {f"resnet{depth}": "fc" for depth in (18, 34, 50, 101, 152)}
HEADS |= {"vgg16": "classifier.6", "densenet121": "classifier", "inception_v3": "fc"}
CLASSES = 4
UNSCALED = {"mean": [0, 0, 0], "std": [1, 1, 1], "validation": 0}
SGD = {"lr": 0.01, "momentum": 0.9, "weight_decay": 1e-4}

Weights = dict[str, Tensor]


def one_step(folder: Path, config: Json) -> Weights:
    shutil.rmtree(folder / "run", ignore_errors=True)
    (folder / "config.json").write_text(json.dumps(config | {"max_steps": 1, "output": "run"}))
    subprocess.run(command("train", folder / "config.json", []), check=True, stdout=subprocess.PIPE)
    return load_file(folder / "run" / "model.safetensors")


def write_idx(path: Path, values: Tensor) -> None:
    header = struct.pack(f">HBB{values.dim()}I", 0, 8, values.dim(), *values.shape)
    path.write_bytes(header + values.to(torch.uint8).numpy().tobytes())


def make_network(name: str, images: Tensor) -> nn.Module:
    """With no dropout, and with running statistics that suit the images."""
    options: Json = {"dropout": 0} if name in ("vgg16", "inception_v3") else {}
    if name == "inception_v3":
        options |= {"aux_logits": False, "init_weights": True}
    network = torchvision.models.get_model(name, num_classes=CLASSES, **options)
    for key, values in network.named_parameters():  # or rounding alone would move a step by a tenth
        if key.endswith("bn2.weight" if name in ("resnet18", "resnet34") else "bn3.weight"):
            values.data.fill_(0.1)
    torch.optim.swa_utils.update_bn([images], network)
    return network


def step_in_pytorch(network: nn.Module, images: Tensor) -> Weights:
    network = copy.deepcopy(network).to(images.dtype).train()
    nn.functional.cross_entropy(network(images), torch.arange(CLASSES)).backward()
    torch.optim.SGD(network.parameters(), **SGD).step()
    return network.state_dict()


def distance(ours: Weights, theirs: Weights, names: list[str]) -> float:
    return sum(float((ours[name].double() - theirs[name]).square().sum()) for name in names) ** 0.5


def check_network(name: str, folder: Path) -> bool:
    torch.manual_seed(0)
    size = 299 if name == "inception_v3" else 224
    coarse = torch.rand(CLASSES, 3, 14, 14)
    pixels = (nn.functional.interpolate(coarse, size, mode="bilinear") * 255).round()
    write_idx(folder / "train-images-idx4-ubyte", pixels.permute(0, 2, 3, 1).contiguous())
    write_idx(folder / "train-labels-idx1-ubyte", torch.arange(CLASSES))
    images = pixels / 255
    network = make_network(name, images)
    first = network.state_dict()
    save_file(first, folder / "first.safetensors")

    model: Json = {"type": name, "weights": "first.safetensors"}
    model |= {"dropout": 0} if name in ("vgg16", "inception_v3") else {}
    dataset = {"type": "idx", "path": ".", "centre_crop": 1} | UNSCALED
    config = {"model": model, "dataset": dataset, "cluster": {"workers": 2}}

    # With all else frozen the network is in evaluation mode, and only one image's loss counts.
    head = HEADS[name]
    with torch.no_grad():
        expected = network.eval()(images)
    label = int(expected.softmax(1).diag().argmin())
    others = {str(other): 0 for other in range(CLASSES) if other != label}
    frozen = {"parameters": {head: {}, "*": {"freeze": True}}, "loss": {"class_weights": others}}
    after = one_step(folder, config | frozen | {"optimizer": {"type": "sgd", "lr": 100}})
    weight, bias = first[f"{head}.weight"], first[f"{head}.bias"]
    features = (after[f"{head}.weight"] - weight)[label] / (after[f"{head}.bias"] - bias)[label]
    logits = float((weight @ features + bias - expected[label]).norm() / expected[label].norm())

    # Deep networks magnify rounding, so the yardstick is PyTorch's own error in floats.
    ours = one_step(folder, config | {"optimizer": {"type": "sgd"} | SGD})
    exact = step_in_pytorch(network, images.double())
    trained = [key for key, _ in network.named_parameters()]
    moved = distance(first, exact, trained)
    error = distance(ours, exact, trained) / moved
    own = distance(step_in_pytorch(network, images), exact, trained) / moved
    statistics = [key for key in exact if "running" in key]
    kept = all(torch.allclose(ours[key].double(), exact[key], 1e-3, 1e-4) for key in statistics)
    passed = logits < 1e-3 and error < max(1e-4, 3 * own) and kept
    print(f"{name:13} logits off by {logits:.1e}; a step off by {error:.1e},", end=" ")
    print(f"and PyTorch's in floats by {own:.1e}: {'ok' if passed else 'FAILED'}", flush=True)
    return passed


def pillow_pixels(path: Path) -> Tensor:
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I"):  # which Pillow would clip to 255, not scale
            upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        grey = Image.new("RGBA", upright.size, (128, 128, 128, 255))
        shown = Image.alpha_composite(grey, upright.convert("RGBA"))
        return torch.tensor(np.asarray(shown.convert("RGB"))).permute(2, 0, 1)


def our_pixels(paths: list[Path], shape: torch.Size, folder: Path) -> Tensor:
    """Each file is a class of its own, beside two black images that give the zero."""
    shutil.rmtree(folder / "images", ignore_errors=True)
    for index in range(len(paths) + 2):
        target = folder / "images" / str(index) / "image"
        target.parent.mkdir(parents=True)
        if index < len(paths):
            shutil.copy(paths[index], target)
        else:
            Image.new("RGB", (shape[2], shape[1])).save(target, "PNG")
    count = len(paths) + 2
    config = {
        "model": {"type": "layers", "layers": ["flatten", {"type": "linear", "init": "constant"}]},
        "dataset": {"type": "images", "path": "images"} | UNSCALED,
        "optimizer": {"type": "sgd", "lr": 255 * count},
        "batch_size": count,
        "cluster": {"workers": 1},
    }
    weight = one_step(folder, config)["1.weight"]
    return (weight[:-2] - weight[-1]).view(-1, *shape).round()


def check_decoding(root: Path, folder: Path) -> bool:
    by_shape = defaultdict(list)
    for path in sorted(root.rglob("*")):
        if path.suffix.lower() in (".png", ".jpg", ".jpeg", ".gif"):
            by_shape[pillow_pixels(path).shape].append(path)
    errors = {}
    for shape, paths in by_shape.items():
        for path, pixels in zip(paths, our_pixels(paths, shape, folder), strict=True):
            errors[path] = float((pixels - pillow_pixels(path)).abs().max())
    wrong = [f"{path} ({error:.0f})" for path, error in errors.items() if error > 2]
    print(f"{len(errors)} images, off by at most {max(errors.values()):.0f} of 255:", end=" ")
    print(f"FAILED: {', '.join(wrong)}" if wrong else "ok")
    return not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", help=f"by default, all: {', '.join(HEADS)}")
    parser.add_argument("--images", type=Path, help="check the files under this folder instead")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.images:
            results = [check_decoding(arguments.images, Path(name))]
        else:
            results = [check_network(each, Path(name)) for each in arguments.networks or HEADS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
