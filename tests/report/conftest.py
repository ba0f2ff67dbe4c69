import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper


@pytest.fixture(scope="session")
def odd_name():
    return "</script><b id='x'>\"層\" & */ \\ $(x) \U0001f600"


@pytest.fixture(scope="session")
def odd_model(tmp_path_factory, odd_name):
    """Two convolutions between layout changes. The first has a name that is hard to print."""
    random = np.random.default_rng(0)
    weights = [
        numpy_helper.from_array(random.normal(size=shape).astype(np.float32), name)
        for name, shape in {"w1": (16, 3, 3, 3), "w2": (8, 16, 3, 3)}.items()
    ]
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["x", "w1"], ["h"], name=odd_name),
            helper.make_node("Conv", ["h", "w2"], ["y"], name="second"),
        ],
        "odd",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 3, 20, 20])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1, 8, 16, 16])],
        weights,
    )
    path = tmp_path_factory.mktemp("odd") / "odd.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path
