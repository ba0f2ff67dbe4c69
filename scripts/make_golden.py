"""Gives downloaded models seeded inputs, and the outputs of their own runtime for them.

A model FOLDER/SET/NAME.* gets FOLDER/SET/golden/NAME/input_K.npy and output_K.npy. For MLPerf Tiny,
whose models have one input and one output, K counts samples; otherwise it counts tensors.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tflite_micro.python.tflite_micro import runtime

Arrays = Sequence[np.ndarray]

# The first input's shape, and then the next one's, where the file leaves them open.
OPEN_SHAPES: dict[str, list[tuple[int, ...]]] = {
    "basic_pitch": [(1, 43844, 1)],
    "silero_vad": [(1, 576), (2, 1, 128)],
    "swift_f0": [(1, 16000)],
    "yunet": [(1, 3, 256, 320)],
}
SAMPLE_RATE = 16000
PIXEL_RANGE = 255


def micro_output(model: Path, inputs: Arrays) -> np.ndarray:
    interpreter = runtime.Interpreter.from_file(model, arena_size=1 << 20)
    for index, array in enumerate(inputs):
        interpreter.set_input(array, index)
    interpreter.invoke()
    return np.array(interpreter.get_output(0))


def classifier_samples(model: Path, rng: np.random.Generator) -> tuple[Arrays, Arrays]:
    """From quiet, where a softmax is undecided, to the whole range, where layers clamp."""
    shape = runtime.Interpreter.from_file(model, arena_size=1 << 20).get_input_details(0)["shape"]
    inputs = [rng.integers(-reach, reach, shape).astype(np.int8) for reach in (16, 32, 64, 128)]
    return inputs, [micro_output(model, [sample]) for sample in inputs]


def transposed_convolution_call(model: Path, rng: np.random.Generator) -> tuple[Arrays, Arrays]:
    """Its first input is the shape of its output."""
    interpreter = runtime.Interpreter.from_file(model, arena_size=1 << 20)
    data = rng.integers(-8000, 8000, interpreter.get_input_details(1)["shape"]).astype(np.int16)
    inputs = [np.array(interpreter.get_output_details(0)["shape"], np.int32), data]
    return inputs, [micro_output(model, inputs)]


def onnx_call(model: Path, rng: np.random.Generator) -> tuple[Arrays, Arrays]:
    """A picture of noise, or a tone in noise. States get faint noise."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options)
    pins = dict(enumerate(OPEN_SHAPES.get(model.stem, [])))
    feeds = {}
    for index, port in enumerate(session.get_inputs()):
        array = rng.normal(0, 0.05, pins.get(index, port.shape))
        if model.stem == "yunet":
            array = rng.uniform(0, PIXEL_RANGE, array.shape)
        elif index == 0:
            time = np.arange(array.size).reshape(array.shape) / SAMPLE_RATE
            # Under a louder tone, the logarithms of the quietest bins magnify onnxruntime's own
            # rounding to most of what a comparison allows.
            array += 0.1 * np.sin(2 * np.pi * 220 * time)
        is_rate = port.type == "tensor(int64)"
        feeds[port.name] = np.array(SAMPLE_RATE) if is_rate else array.astype(np.float32)
    return list(feeds.values()), session.run(None, feeds)


MAKERS: dict[str, Callable[[Path, np.random.Generator], tuple[Arrays, Arrays]]] = {
    "mlperf-tiny/*.tflite": classifier_samples,
    "real/seanet_transpose_conv.tflite": transposed_convolution_call,
    "real/*.onnx": onnx_call,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for pattern, make in MAKERS.items():
        for model in sorted(folder.glob(pattern)):
            golden = model.parent / "golden" / model.stem
            golden.mkdir(parents=True, exist_ok=True)
            inputs, outputs = make(model, np.random.default_rng(0))
            for kind, arrays in (("input", inputs), ("output", outputs)):
                for index, array in enumerate(arrays):
                    np.save(golden / f"{kind}_{index}.npy", array)


if __name__ == "__main__":
    main()
