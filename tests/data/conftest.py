from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from testing.tflite_builder import Model, options


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_onnx(name, nodes, inputs, outputs, dtype=np.float32, constants=None):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info(key, element, shape) for key, shape in inputs.items()],
        [helper.make_tensor_value_info(key, element, None) for key in outputs],
        [numpy_helper.from_array(array, key) for key, array in (constants or {}).items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=opsets), f"{name}.onnx")
    return f"{name}.onnx"


@pytest.fixture
def echo():
    """Makes a model whose output is its input. With a `scale` it is quantized."""

    def make(shape, dtype=np.float32, scale=None, zero_point=0):
        if scale is None:
            nodes = [helper.make_node("Identity", ["x"], ["y"])]
            return save_onnx("echo", nodes, {"x": shape}, ["y"], dtype)
        model = Model()
        x = model.input(shape, dtype, scale, zero_point)
        y = model.output(shape, dtype, scale, zero_point)
        model.add("RESHAPE", [x], y, options("Reshape", newShape=list(shape)))
        return model.save(Path("echo.tflite"))

    return make


@pytest.fixture
def fed(strop):
    """What an echoing model is given for some data."""

    def run(model, data, *flags):
        strop("run", model, "--input", data, "--output", "out", *flags)
        return np.load("out/output_0.npy")

    return run


@pytest.fixture
def difference():
    """A model with the inputs a and b, each [1,2], and the outputs a - b and a + b."""
    nodes = [helper.make_node(kind, ["a", "b"], [kind.lower()]) for kind in ("Sub", "Add")]
    return save_onnx("difference", nodes, {"a": [1, 2], "b": [1, 2]}, ["sub", "add"])


@pytest.fixture
def classifier():
    """Makes a linear classifier, and returns it with its weights."""

    def make(shape, classes=3):
        weights = np.random.default_rng(0).normal(size=(np.prod(shape[1:]), classes)).astype("f")
        nodes = [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("MatMul", ["flat", "w"], ["y"]),
        ]
        return save_onnx("linear", nodes, {"x": shape}, ["y"], constants={"w": weights}), weights

    return make
