"""CifarNet from its export file to an int8 model: strop beside ExecuTorch, as whole processes.

Exits with 1 unless strop is 20 times faster, and no noisier before the softmax.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import quantize_executorch
import torch
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from places import STROP, shared

WANTED_SPEEDUP = 20

Logits = Callable[[torch.Tensor], torch.Tensor]


def seconds_so_far() -> tuple[float, float]:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), usage.ru_utime + usage.ru_stime


def median_seconds(command: Sequence[object], runs: int) -> list[float]:
    """By the clock, and of CPU time."""
    times = []
    for _ in range(runs):
        start = seconds_so_far()
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
        times.append(np.subtract(seconds_so_far(), start))
    return list(np.median(times, axis=0))


def logits_of_module(module: torch.fx.GraphModule) -> Logits:
    softmax = next(node for node in module.graph.nodes if "softmax" in str(node.target))

    def logits(sample: torch.Tensor) -> torch.Tensor:
        interpreter = torch.fx.Interpreter(module, garbage_collect_values=False)
        interpreter.run(sample)
        return interpreter.env[softmax.args[0]].detach()

    return logits


def logits_of_tflite(path: Path) -> Logits:
    """As LiteRT computes them, so that strop does not grade itself."""
    interpreter = Interpreter(
        str(path),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    (given,) = interpreter.get_input_details()
    softmax = next(op for op in interpreter._get_ops_details() if op["op_name"] == "SOFTMAX")
    scores = next(t for t in interpreter.get_tensor_details() if t["index"] == softmax["inputs"][0])

    def logits(sample: torch.Tensor) -> torch.Tensor:
        scale, zero_point = given["quantization"]
        stored = (sample / scale).round().add(zero_point).clamp(-128, 127).to(torch.int8)
        interpreter.set_tensor(given["index"], stored.numpy())
        interpreter.invoke()
        scale, zero_point = scores["quantization"]
        return (torch.tensor(interpreter.get_tensor(scores["index"])).float() - zero_point) * scale

    return logits


def decibels(actual: Logits, expected: Logits, samples: torch.Tensor) -> float:
    signal = torch.stack([expected(sample) for sample in samples])
    noise = torch.stack([actual(sample) for sample in samples]) - signal
    return float(10 * torch.log10(signal.square().sum() / noise.square().sum()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strop", type=Path, default=STROP)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    model = shared("models/cifarnet/model.pt2")
    calibration = model.with_name("calibration.npy")
    samples = torch.from_numpy(np.load(calibration))
    # Upside down, they are images that neither quantizer has seen.
    unseen = samples.flip(-2)
    exact = logits_of_module(torch.export.load(model).module())

    with tempfile.TemporaryDirectory() as folder:
        tflite, pte = Path(folder, "int8.tflite"), Path(folder, "int8.pte")
        ours = [arguments.strop, "convert", model, "--calibrate", calibration, "-o", tflite]
        theirs = [sys.executable, quantize_executorch.__file__, model, calibration, pte]
        seconds = [median_seconds(command, arguments.runs) for command in (ours, theirs)]
        peer = logits_of_module(
            quantize_executorch.quantized(torch.export.load(model), zip(samples))
        )
        noise = [
            [decibels(logits, exact, images) for images in (samples, unseen)]
            for logits in (logits_of_tflite(tflite), peer)
        ]

    print(f"{'':20}{'elapsed':>10}{'CPU time':>10}{'dB, calibration':>17}{'dB, unseen':>12}")
    names = ["strop", f"ExecuTorch {version('executorch')}"]
    for name, (elapsed, cpu), (on_samples, on_unseen) in zip(names, seconds, noise, strict=True):
        print(f"{name:20}{elapsed:8.2f} s{cpu:8.2f} s{on_samples:17.1f}{on_unseen:12.1f}")
    speedup = min(np.divide(seconds[1], seconds[0]))
    print(
        f"strop is at least {speedup:.0f} times faster. Decibels are of the logits, against float."
    )
    is_no_noisier = all(a >= b for a, b in zip(*noise, strict=True))
    return 0 if speedup >= WANTED_SPEEDUP and is_no_noisier else 1


if __name__ == "__main__":
    sys.exit(main())
