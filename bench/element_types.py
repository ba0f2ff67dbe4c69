"""Simulated cycles per MAC of published models in float, int16 and uint8, and of int4 weights."""

import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

from places import STROP, shared

CORES = ["cortex-m4", "cortex-m55"]
FLOAT_MODELS = {
    "real/silero_vad.onnx": ["--shape", "input=1,576", "--shape", "state=2,1,128"],
    "real/dtln_2.onnx": [],
    "real/gtcrn.onnx": [],
    "real/fastenhancer_t.onnx": [],
    "more/hand_recrop.tflite": [],
    "more/streaming_tcn.onnx": [],
}
INTEGER_MODELS = [
    "more/ds_cnn_int16.tflite",
    "more/mobilenet_uint8.tflite",
    "real/dtln_int8.tflite",
]


def bench(model: Path, core: str, *options: str | Path) -> dict[str, Any]:
    """strop checks every output, and fails if one is wrong."""
    command = [STROP, "bench", model, "--target", core, "--json", "-", *options]
    result: dict[str, Any] = json.loads(
        subprocess.run(command, capture_output=True, check=True).stdout
    )
    return result


def cycles_per_mac(model: str, *options: str) -> list[float]:
    results = [bench(shared(f"models/{model}"), core, *options) for core in CORES]
    return [result["estimated_cycles"] / result["macs"] for result in results]


def int4_over_int8(core: str) -> float:
    folder = shared("models/cifarnet")
    options = ["--calibrate", str(folder / "calibration.npy"), "--min-snr", "0"]
    narrow, usual = (
        bench(folder / "model.pt2", core, *options, "--weights", weights)["estimated_cycles"]
        for weights in ("int4", "int8")
    )
    return float(narrow / usual)


def show(name: str, figures: list[float]) -> None:
    print(f"  {name:<24}" + "".join(f"{figure:>12.2f}" for figure in figures))


def show_front_ends() -> None:
    folder = shared("audio/keywords")
    cases: dict[str, list[str | Path]] = {
        "front_end_frame": [],
        "spotter_with_front_end": ["--calibrate", folder / "calibration_wav.npy"],
    }
    print(f"{'from samples':<38}{'instructions':>14}{'cycles':>12}{'flash bytes':>14}")
    for name, options in cases.items():
        for core in CORES:
            result = bench(folder / f"{name}.pt2", core, *options)
            print(
                f"  {name:<24}{core:<12}{result['instructions']:>14,}"
                f"{result['estimated_cycles']:>12,}{result['flash_bytes']:>14,}"
            )


def main() -> None:
    print(f"{'cycles per MAC':<26}" + "".join(f"{core:>12}" for core in CORES))
    floats = {model: cycles_per_mac(model, *options) for model, options in FLOAT_MODELS.items()}
    for model, figures in floats.items():
        show(Path(model).stem, figures)
    show(
        "median of those",
        [statistics.median(on_core) for on_core in zip(*floats.values(), strict=True)],
    )
    for model in INTEGER_MODELS:
        show(Path(model).stem, cycles_per_mac(model))
    show("CifarNet, int4 over int8", [int4_over_int8(core) for core in CORES])
    show_front_ends()


if __name__ == "__main__":
    main()
