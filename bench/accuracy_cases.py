"""The models on which `accuracy.py` compares quantizers, with samples that they have not seen."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from places import shared
from safetensors.torch import load_file
from sklearn.datasets import load_sample_images
from torchvision.models import resnet18
from torchvision.transforms import v2

Array: TypeAlias = NDArray[Any]


@dataclass
class Case:
    """Each list has an array for each input, with the calls stacked on its first axis."""

    name: str
    model: Path
    calibration: list[Array]
    unseen: list[Array]
    # Picks the elements that are judged, given the float results.
    part: Callable[[Array], Any] = lambda _: np.s_[:]
    states: dict[str, str] = field(default_factory=dict)
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    constants: dict[str, Array] = field(default_factory=dict)


def saved(flag: str, arrays: list[Array], folder: Path) -> list[str]:
    for index, array in enumerate(arrays):
        np.save(folder / f"{flag}{index}.npy", array)
    return [f"--{flag}={folder}/{flag}{index}.npy" for index in range(len(arrays))]


def model_flags(case: Case, folder: Path, is_calibrated: bool = True) -> list[str]:
    flags = [
        str(case.model),
        *saved("calibrate", case.calibration if is_calibrated else [], folder),
    ]
    flags += [f"--state={name}={output}" for name, output in case.states.items()]
    flags += [f"--shape={name}={','.join(map(str, shape))}" for name, shape in case.shapes.items()]
    for name, array in case.constants.items():
        np.save(folder / f"{name}.npy", array)
        flags.append(f"--const={name}={folder}/{name}.npy")
    return flags


def decibels(case: Case, actual: Array, expected: Array) -> float:
    part = case.part(expected)
    signal = expected[part].astype(np.float64)
    noise = actual.reshape(expected.shape)[part] - signal
    return float(10 * np.log10(np.sum(signal**2) / max(np.sum(noise**2), 1e-300)))


def ruined_by_int8(faults: Path) -> Iterator[Case]:
    parts: dict[str, Callable[[Array], Any]] = {
        "concat_ranges": lambda _: np.s_[:, :, 4:],
        "detector_head": lambda _: np.s_[:, :, 4:],
        "masked_logits": lambda results: results > -1e8,
        "raw_sensor_input": lambda _: np.s_[:],
        "slow_state": lambda _: np.s_[:],
    }
    for name, part in parts.items():
        folder = faults / name
        calibration = [np.load(path) for path in sorted(folder.glob("calibration*.npy"))]
        inputs = [np.load(path) for path in sorted(folder.glob("input_*.npy"))]
        unseen = [
            x.reshape(-1, *like.shape[1:]) for x, like in zip(inputs, calibration, strict=True)
        ]
        yield Case(name, next(folder.glob("model.*")), calibration, unseen, part)


def with_drawn_samples(case: Case, count: int) -> Case:
    """Normally distributed like its calibration samples, so that some pass their extremes."""
    (samples,) = case.calibration
    draws = np.random.default_rng(0).normal(size=(count, *samples.shape[1:]))
    unseen = (samples.mean(0) + samples.std(0) * draws).astype(np.float32)
    return replace(case, name=f"{case.name}_{count}", unseen=[unseen])


def spotters(folder: Path) -> Iterator[Case]:
    calibration, unseen = (np.load(folder / f"{part}_mel.npy") for part in ("calibration", "test"))
    for name in ("spotter", "spotter_outlier"):
        yield Case(
            name,
            folder / f"{name}.pt2",
            [calibration.astype(np.float32)],
            [unseen.astype(np.float32)],
        )


def streaming_models(scratch: Path) -> Iterator[Case]:
    audio = shared("audio")
    for part in ("calibration", "test"):
        command = [sys.executable, audio / "make_streams.py", audio / f"{part}.wav", scratch / part]
        subprocess.run([str(word) for word in command], check=True)

    def case(name: str, **settings: Any) -> Case:
        calibration, unseen = (
            np.load(scratch / part / f"{name}_frames.npy") for part in ("calibration", "test")
        )
        return Case(name, shared(f"models/real/{name}.onnx"), [calibration], [unseen], **settings)

    yield case(
        "gtcrn", states={f"{at}_cache": f"{at}_cache_out" for at in ("conv", "tra", "inter")}
    )
    yield case("fastenhancer_t", states={f"cache_in_{i}": f"cache_out_{i}" for i in (0, 1)})
    yield case("dtln_2", states={"input_5": "tf_op_layer_stack_5"})
    yield case(
        "silero_vad",
        states={"state": "stateN"},
        shapes={"input": (1, 576), "state": (2, 1, 128)},
        constants={"sr": np.array(16000)},
    )


def trained_resnet18(scratch: Path) -> Case:
    """On crops of the two photographs that come with scikit-learn, normalized as for ImageNet."""
    model = resnet18().eval()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    torch.manual_seed(0)
    photos = [torch.tensor(image).permute(2, 0, 1) / 255 for image in load_sample_images().images]
    crop = v2.RandomResizedCrop(224)
    normalize = v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    images = torch.stack([normalize(crop(photos[i % 2]))[None] for i in range(24)])
    path = scratch / "resnet18.pt2"
    torch.export.save(torch.export.export(model, (images[0].clone(),)), path)
    return Case("resnet18", path, [images[:16].numpy()], [images[16:].numpy()])


def all_cases(scratch: Path) -> Iterator[Case]:
    for case in ruined_by_int8(shared("faults")):
        yield case
        # Its 16 other samples all lie within the calibrated range, which real ones would not.
        if case.name == "raw_sensor_input":
            yield with_drawn_samples(case, 2000)
    yield from spotters(shared("audio/keywords"))
    yield from streaming_models(scratch)
    yield trained_resnet18(scratch)
