"""Models that other people published, read and written again, against TFLite's own runtimes."""

import numpy as np
import pytest
from testing.closeness import assert_agree, decibels
from testing.litert import LiteRt
from testing.tflite_builder import Micro, random_array

FRAMES = 100
REFERENCE = ["--prefer", "reference", "--force"]


def random_frames(runtime, count):
    details = runtime.inputs[0]
    return random_array(np.random.default_rng(0), (count, *details["shape"]), details["dtype"])


def stream(runtime, frames):
    return np.stack([runtime([frame])[0] for frame in frames])


def converted(strop, model, folder):
    strop("convert", model, "-o", folder / "converted.tflite")
    return folder / "converted.tflite"


@pytest.mark.parametrize(
    ("name", "count"),
    [("person_detect", 3), ("micro_speech", 10), ("okay_nabu", FRAMES), ("dtln_int8", FRAMES)],
)
def test_integer_models_give_tflite_micros_bytes(strop, shared, tmp_path, name, count):
    model = shared / f"models/real/{name}.tflite"
    frames = random_frames(Micro(model), count)
    expected = stream(Micro(model), frames)
    assert_agree(strop.infer(model, [frames], "--frames", *REFERENCE), [expected])
    assert_agree([stream(Micro(converted(strop, model, tmp_path)), frames)], [expected])


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(("name", "count"), [("micro_speech", 4), ("okay_nabu", FRAMES)])
def test_integer_models_on_cortex_m(strop, shared, name, count, target):
    model = shared / f"models/real/{name}.tflite"
    frames = random_frames(Micro(model), count)
    ours = strop.infer(model, [frames], "--frames", "--target", target)
    assert_agree(ours, [stream(Micro(model), frames)])


@pytest.mark.parametrize("target", ["host", "cortex-m4", "cortex-m55"])
def test_16_bit_transposed_convolution_whose_shape_is_an_input(strop, shared, target):
    model = shared / "models/real/seanet_transpose_conv.tflite"
    golden = shared / "models/real/golden/seanet_transpose_conv"
    inputs = [np.load(golden / f"input_{index}.npy") for index in range(2)]
    assert_agree(strop.infer(model, inputs, "--target", target), Micro(model)(inputs))


@pytest.mark.parametrize(
    "target",
    ["host", *[pytest.param(core, marks=pytest.mark.full) for core in ["cortex-m4", "cortex-m55"]]],
)
def test_mixed_float_and_int8_with_state(strop, shared, tmp_path, target):
    model = shared / "models/real/lyragan.tflite"
    frames = random_frames(LiteRt(model), FRAMES)
    expected = stream(LiteRt(model, reference=True), frames)
    # A last bit in a float region flips a rounding in an int8 one, and the state keeps the error.
    bar = min(30, decibels(stream(LiteRt(model), frames), expected))
    assert (
        decibels(strop.infer(model, [frames], "--frames", "--target", target)[0], expected) >= bar
    )
    rewritten = LiteRt(converted(strop, model, tmp_path), reference=True)
    assert decibels(stream(rewritten, frames), expected) >= bar


def test_float16_weights_and_mediapipes_operator(strop, shared, tmp_path):
    model = shared / "models/real/selfie_segmentation.tflite"
    y, x = np.mgrid[-1:1:256j, -1:1:256j]
    head_and_shoulders = (x**2 + (y + 0.2) ** 2 < 0.15) | (x**2 / 3 + (y - 1) ** 2 < 0.5)
    image = np.where(head_and_shoulders[None, :, :, None], [0.8, 0.55, 0.45], [0.2, 0.3, 0.4])
    inputs = [(image + np.random.default_rng(0).normal(0, 0.02, image.shape)).astype(np.float32)]
    expected = LiteRt(model)(inputs)
    assert np.ptp(expected[0]) > 0.01
    assert_agree(strop.infer(model, inputs), expected, 1e-3)
    assert_agree(LiteRt(converted(strop, model, tmp_path))(inputs), expected, 1e-3)


def test_fused_keras_layers_keep_the_name_of_the_main_one(strop, shared):
    steps = strop.json("inspect", shared / "models/mlperf-tiny/kws.tflite")["steps"]
    sources = [source for step in steps for source in step["sources"]]
    assert sources[:2] == ["functional_1/conv2d", "functional_1/activation"]
