"""Trains the bundled examples on synthetic data, and prints their accuracy on held-out samples.

Usage: python examples/train.py [path/to/strop]
"""

import subprocess
import sys
import tempfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

FOLDER = Path(__file__).resolve().parent
GESTURES = ["still", "shake", "circle", "knock"]
SHAPES = ["circle", "square", "triangle", "cross"]
READINGS = 128  # Two seconds at 64 Hz.
PIXELS = 32
TRAINING_SAMPLES = 4000
TRAINING_STEPS = 1000
HELD_OUT_SAMPLES = 1000
CALIBRATION_SAMPLES = 32

Array: TypeAlias = NDArray[np.float64]
Samples: TypeAlias = NDArray[np.float32]
Labels: TypeAlias = NDArray[np.int64]
Generator: TypeAlias = np.random.Generator


def record_gesture(rng: Generator, gesture: str) -> Array:
    """A 3-axis accelerometer in g, held in any orientation, with gravity and noise."""
    seconds = np.linspace(0, 2, READINGS) + rng.uniform(0, 1)
    motion = np.zeros((3, READINGS))
    strength = rng.uniform(0.15, 1.0)
    if gesture == "shake":
        motion[0] = strength * np.sin(2 * np.pi * rng.uniform(2.5, 7) * seconds)
    elif gesture == "circle":
        angle = 2 * np.pi * rng.uniform(0.8, 2.5) * seconds
        motion[:2] = strength * np.cos(angle), strength * np.sin(angle)
    elif gesture == "knock":
        for moment in rng.choice(seconds[:-8], rng.integers(1, 4)):
            since = np.maximum(seconds - moment, 0)
            motion[2] += 3 * strength * np.exp(-15 * since) * np.sin(2 * np.pi * 14 * since)
    gravity = rng.standard_normal((3, 1))
    orientation = np.linalg.qr(rng.standard_normal((3, 3)))[0]
    noise = rng.normal(0, rng.uniform(0.02, 0.15), motion.shape)
    return orientation @ motion + gravity / np.linalg.norm(gravity) + noise


def draw_shape(rng: Generator, shape: str) -> Array:
    """A light outline of any size, place and angle on a noisy background, drawn unsteadily."""
    corners = {"circle": 16, "square": 4, "triangle": 3, "cross": 4}[shape]
    angles = rng.uniform(0, 2 * np.pi) + 2 * np.pi * np.arange(corners) / corners
    radius = rng.uniform(7, 13)
    centre = complex(*rng.uniform(radius + 1, PIXELS - radius - 1, 2))
    unsteadiness = rng.normal(0, 0.04 * radius, (2, corners))
    starts = centre + radius * np.exp(1j * angles) + unsteadiness[0] + 1j * unsteadiness[1]
    strokes = np.roll(starts, 2 if shape == "cross" else 1) - starts

    rows, columns = np.mgrid[:PIXELS, :PIXELS]
    offsets = (columns + 1j * rows)[..., None] - starts
    nearest = np.clip((offsets / strokes).real, 0, 1) * strokes
    distance = np.abs(offsets - nearest).min(axis=-1)
    ink = rng.uniform(0.5, 1) * np.clip(rng.uniform(1, 1.8) - distance, 0, 1)
    return np.clip(ink + rng.normal(0.1, 0.1, ink.shape), 0, 1)[None]


def stage(convolution: nn.Module, norm: nn.Module) -> nn.Module:
    return nn.Sequential(OrderedDict(conv=convolution, norm=norm, relu=nn.ReLU()))


def classifier(stages: dict[str, nn.Module], pool: nn.Module, linear: nn.Module) -> nn.Module:
    head = {"pool": pool, "flatten": nn.Flatten(), "classify": linear, "softmax": nn.Softmax(-1)}
    return nn.Sequential(OrderedDict(stages | head))


def gesture_network() -> nn.Module:
    def conv(inputs: int, outputs: int, taps: int, stride: int, dilation: int = 1) -> nn.Module:
        layer = nn.Conv1d(inputs, outputs, taps, stride, taps // 2 * dilation, dilation)
        return stage(layer, nn.BatchNorm1d(outputs))

    stages = {
        "stem": conv(3, 16, 7, stride=2),
        "narrow": conv(16, 24, 5, stride=2),
        "wide": conv(24, 32, 3, stride=1, dilation=4),
    }
    return classifier(stages, nn.AdaptiveAvgPool1d(1), nn.Linear(32, len(GESTURES)))


def shape_network() -> nn.Module:
    def conv(inputs: int, outputs: int, taps: int, stride: int = 1, groups: int = 1) -> nn.Module:
        layer = nn.Conv2d(inputs, outputs, taps, stride, taps // 2, groups=groups)
        return stage(layer, nn.BatchNorm2d(outputs))

    stages = {"stem": conv(1, 16, 3, stride=2)}
    for number, (inputs, outputs, stride) in enumerate([(16, 32, 2), (32, 32, 1), (32, 64, 2)], 1):
        stages[f"depthwise{number}"] = conv(inputs, inputs, 3, stride, groups=inputs)
        stages[f"pointwise{number}"] = conv(inputs, outputs, 1)
    return classifier(stages, nn.AdaptiveAvgPool2d(1), nn.Linear(64, len(SHAPES)))


def make_data(
    make: Callable[[Generator, str], Array], classes: list[str], count: int, seed: int
) -> tuple[Samples, Labels]:
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % len(classes)
    return np.stack([make(rng, classes[label]) for label in labels]).astype(np.float32), labels


def train(network: nn.Module, samples: Samples, labels: Labels) -> None:
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=TRAINING_STEPS)
    inputs, targets = torch.from_numpy(samples), torch.from_numpy(labels)
    without_softmax = network[:-1]
    for _ in range(TRAINING_STEPS):
        batch = torch.randint(len(inputs), (32,))
        loss = nn.functional.cross_entropy(without_softmax(inputs[batch]), targets[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    network.eval()


def export(network: nn.Module, sample: Samples, path: Path) -> None:
    program = torch.export.export(network, (torch.tensor(sample),))
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # It holds this machine's paths.
    torch.export.save(program, path)


def strop(*arguments: str | Path) -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else FOLDER.parent / "build/release/strop"
    subprocess.run([program, *arguments], check=True, stdout=subprocess.DEVNULL)


def accuracy(samples: Samples, labels: Labels, *model: str | Path) -> float:
    """Of a model as strop runs it. Each sample is a batch of one."""
    with tempfile.TemporaryDirectory() as name:
        inputs = Path(name) / "inputs.npy"
        np.save(inputs, samples)
        strop("run", *model, "--frames", "--input", inputs, "--output", name)
        return float(np.mean(np.load(Path(name) / "output_0.npy")[:, 0].argmax(-1) == labels))


def prepare(
    network: nn.Module,
    make: Callable[[Generator, str], Array],
    classes: list[str],
    model: Path,
    calibration: Path,
) -> tuple[Samples, Labels]:
    """Writes the trained model and its calibration samples, and returns the held-out ones."""
    samples, labels = make_data(make, classes, TRAINING_SAMPLES, seed=0)
    train(network, samples, labels)
    export(network, samples[:1], model)
    np.save(calibration, samples[:CALIBRATION_SAMPLES, None])
    samples, labels = make_data(make, classes, HELD_OUT_SAMPLES, seed=1)
    return samples[:, None], labels


def make_gestures() -> None:
    model, calibration = FOLDER / "gestures.pt2", FOLDER / "gestures_calibration.npy"
    samples, labels = prepare(gesture_network(), record_gesture, GESTURES, model, calibration)
    np.save(FOLDER / "gestures_input.npy", samples[GESTURES.index("circle")])
    in_float = accuracy(samples, labels, model)
    in_int8 = accuracy(samples, labels, model, "--calibrate", calibration)
    print(f"gestures: {in_float:.1%} in float, {in_int8:.1%} in int8")


def make_shapes(scratch: Path) -> None:
    source, calibration = scratch / "shapes.pt2", scratch / "calibration.npy"
    samples, labels = prepare(shape_network(), draw_shape, SHAPES, source, calibration)
    model = FOLDER / "shapes.tflite"
    strop("convert", source, "--calibrate", calibration, "--channels-last", "-o", model)
    images = np.moveaxis(samples, 2, -1)
    np.save(FOLDER / "shapes_input.npy", images[SHAPES.index("triangle")])
    in_float = accuracy(samples, labels, source)
    print(f"shapes: {in_float:.1%} in float, {accuracy(images, labels, model):.1%} in int8")


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    make_gestures()
    with tempfile.TemporaryDirectory() as folder:
        make_shapes(Path(folder))
