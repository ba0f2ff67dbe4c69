"""The models of the host benchmark, and where their files lie."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from places import NETWORKS, find_shared

PUBLIC = find_shared("models") or Path("models")


@dataclass(frozen=True)
class Model:
    name: str
    files: dict[str, Path]
    """By runtime: strop first, then the peer that its start is compared with."""
    arrays: Path
    """Holds input_K.npy, and output_K.npy from the model's own framework."""
    shapes: dict[str, list[int]] = field(default_factory=dict)
    has_one_call: bool = False
    """Whether K counts samples of one tensor, of which only the first is used."""
    source: "Model | None" = None
    """For an int8 model that onnxruntime's quantizer made: the float one."""
    onnx_exporter: Literal["pytorch", "quantizer", "sentence_encoder"] = "pytorch"
    """What makes its ONNX file, in host_exports.py."""

    def paths(self, kind: str) -> list[Path]:
        paths = sorted(self.arrays.glob(f"{kind}_*.npy"), key=lambda p: int(p.stem.split("_")[1]))
        return paths[:1] if self.has_one_call else paths

    def load(self, kind: str) -> list[np.ndarray]:
        return [np.array(np.load(path), order="C") for path in self.paths(kind)]

    def shape_flags(self) -> list[str]:
        return [f"--shape={name}={','.join(map(str, dims))}" for name, dims in self.shapes.items()]


def exported(name: str) -> Model:
    suffixes = {
        "strop": "pt2",
        "onnxruntime": "onnx",
        "OpenVINO": "onnx",
        "LiteRT": "tflite",
        "ExecuTorch": "pte",
        "PyTorch": "pt2",
    }
    folder = NETWORKS / name
    return Model(name, {key: folder / f"model.{end}" for key, end in suffixes.items()}, folder)


def quantized(name: str) -> Model:
    folder = NETWORKS / f"{name}_int8"
    files = dict.fromkeys(["strop", "onnxruntime", "OpenVINO"], folder / "model.onnx")
    files["LiteRT"] = folder / "model.tflite"
    return Model(folder.name, files, folder, source=exported(name), onnx_exporter="quantizer")


def sentence_encoder() -> Model:
    folder = NETWORKS / "minilm"
    files = dict.fromkeys(["strop", "onnxruntime", "OpenVINO"], folder / "model.onnx")
    inputs = ["input_ids", "attention_mask", "token_type_ids"]
    shapes = {name: [1, 128] for name in inputs}
    return Model(folder.name, files, folder, shapes, onnx_exporter="sentence_encoder")


def mlperf_tiny(name: str) -> Model:
    folder = PUBLIC / "mlperf-tiny"
    files = dict.fromkeys(["strop", "LiteRT", "OpenVINO"], folder / f"{name}.tflite")
    return Model(name, files, folder / "golden" / name, has_one_call=True)


def published(name: str, shapes: dict[str, list[int]] | None = None) -> Model:
    folder = PUBLIC / "real"
    files = dict.fromkeys(["strop", "onnxruntime", "OpenVINO"], folder / f"{name}.onnx")
    return Model(name, files, folder / "golden" / name, shapes or {})


VISION = ["mobilenet_v2", "mobilenet_v3_small", "resnet18", "efficientnet_b0", "convnext_tiny"]

SETS = {
    "vision": [exported(name) for name in VISION],
    "1d": [exported("tcn"), exported("seanet")],
    "text": [sentence_encoder()],
    "int8": [quantized(name) for name in ["mobilenet_v2", "resnet18", "tcn"]],
    "tiny": [mlperf_tiny(name) for name in ["kws", "vww", "ic", "ad", "sww"]],
    "audio": [
        published("silero_vad", {"input": [1, 576], "state": [2, 1, 128]}),
        published("dtln_2"),
        published("gtcrn"),
        published("fastenhancer_t"),
        published("basic_pitch", {"serving_default_input_2:0": [1, 43844, 1]}),
        published("swift_f0", {"input_audio": [1, 16000]}),
    ],
}
MODELS = {model.name: model for models in SETS.values() for model in models}
