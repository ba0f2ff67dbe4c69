"""uint8 is held as int8, yet must give the bytes of LiteRT's reference kernels for uint8."""

import numpy as np
import pytest
from testing.closeness import assert_agree
from testing.litert import LiteRt
from testing.tflite_builder import Model, options, random_array

TARGETS = ["host", "cortex-m4"]
SAME, VALID, RELU = 0, 1, 1


def check(strop, path, seed=0):
    runtime, rng = LiteRt(path, reference=True), np.random.default_rng(seed)
    inputs = [random_array(rng, port["shape"], np.uint8) for port in runtime.inputs]
    for target in TARGETS:
        assert_agree(strop.infer(path, inputs, "--target", target), runtime(inputs))


@pytest.mark.parametrize(
    ("size", "padding", "zero_point", "activation"),
    [(2, VALID, 0, 0), (2, VALID, 100, RELU), (3, SAME, 200, 0), (3, VALID, 7, 0)],
)
def test_an_average_rounds_halves_up(strop, tmp_path, size, padding, zero_point, activation):
    model = Model()
    x = model.input((1, 6, 6, 8), np.uint8, 0.05, zero_point)
    side = 6 if padding == SAME else 7 - size
    window = {"filterHeight": size, "filterWidth": size, "strideH": 1, "strideW": 1}
    stored = options("Pool2D", padding=padding, fusedActivationFunction=activation, **window)
    y = model.output((1, side, side, 8), np.uint8, 0.05, zero_point)
    model.add("AVERAGE_POOL_2D", [x], y, stored)
    check(strop, model.save(tmp_path / "model.tflite"))


def test_a_published_mobilenet(strop, shared):
    check(strop, shared / "models/more/mobilenet_uint8.tflite", seed=2)
