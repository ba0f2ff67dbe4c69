"""`--outputs`, and the cut that a refusal advises."""

import shlex

import numpy as np
import onnx
import onnx.parser
import pytest
import torch
from testing.closeness import assert_agree
from testing.litert import LiteRt
from testing.onnx_cases import onnxruntime_outputs
from testing.pytorch import Function, assert_matches, export
from testing.tflite_builder import Model, options
from torch import nn

X = np.random.default_rng(0).standard_normal((1, 4), np.float32)


def advised_flags(message):
    return shlex.split(message[message.index("--outputs") :].splitlines()[0])[:2]


@pytest.fixture
def onnx_model(tmp_path):
    """The second input is needed only past the operators that are not supported."""
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        net (float[1,4] x, float[N] late) => (float[?] y, float[1,4] side) {
            [first] rectified = Relu(x)
            squashed = Tanh(rectified)
            side = Neg(x)
            where = NonZero(squashed)
            counted = Cast<to=1>(where)
            summed = ReduceSum(counted)
            both = Add(summed, late)
            y = Unique(both)
        }""")
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def test_onnx_is_cut_at_tensors_layers_and_outputs(strop, onnx_model):
    outputs = strop.infer(onnx_model, [X], "--outputs", "side,squashed", "--outputs", "first")
    model = onnx.shape_inference.infer_shapes(onnx.load(onnx_model))
    part = onnx.utils.Extractor(model).extract_model(["x"], ["side", "squashed", "rectified"])
    assert_agree(outputs, onnxruntime_outputs(part, [X]))
    report = strop.json("inspect", onnx_model, "--outputs", "first")
    assert [port["name"] for port in report["inputs"] + report["outputs"]] == ["x", "first"]


def test_a_refusal_lists_its_causes_alone_and_a_cut_that_works(strop, onnx_model):
    message = strop.error("run", onnx_model, "--shape", "late=1")
    assert "2 unsupported operators" in message and "NonZero" in message and "Unique" in message
    assert advised_flags(message) == ["--outputs", "squashed,side"]
    strop("run", onnx_model, *advised_flags(message))


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("squashd", "Did you mean squashed?"),
        ("x", "no layer computes 'x'"),
        ("side,side", "twice"),
        ("side,,y", "empty name"),
        ("summed", "NonZero"),
    ],
)
def test_names_that_will_not_do(strop, onnx_model, names, cause):
    message = strop.error("run", onnx_model, "--outputs", names)
    assert cause in message and str(onnx_model) in message


def test_no_cut_is_advised_where_there_is_none(strop, tmp_path):
    path = export(Function(lambda _, x: torch.lgamma(x) + 1), [torch.ones(3)], tmp_path / "m.pt2")
    assert "--outputs" not in strop.error("run", path)


class Accumulating(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Linear(4, 4), nn.ReLU(inplace=True))
        self.register_buffer("total", torch.zeros(1, 4))

    def forward(self, x):
        shifted = x + self.total
        features = self.features(shifted)
        self.total.add_(features)
        return torch.lgamma(features)


@pytest.mark.parametrize("decomposed", [False, True])
def test_pytorch_keeps_its_state_and_what_is_later_overwritten(strop, tmp_path, decomposed):
    torch.manual_seed(0)
    model, frames = Accumulating().requires_grad_(False), torch.randn(3, 1, 4)
    path = export(model, [frames[0]], tmp_path / "model.pt2", decomposed)
    before, after = [], []
    model.features[0].register_forward_hook(lambda *call: before.append(call[2].clone()))
    model.features.register_forward_hook(lambda *call: after.append(call[2].clone()))
    for frame in frames:
        model(frame)
    outputs = strop.infer(path, [frames], "--frames", "--outputs", "features.0,features")
    assert_matches(outputs, [torch.stack(before), torch.stack(after)])
    assert_matches(
        strop.infer(path, [frames], "--frames", "--outputs=features.0"), [torch.stack(before)]
    )
    strop("run", path, *advised_flags(strop.error("run", path)))


def test_tflite_keeps_the_variables_that_the_cut_reads(strop, tmp_path):
    def build(path, is_whole):
        model = Model()
        x, like = model.input((1, 4), np.float32), ((1, 4), np.float32)
        handle = model.tensor((), np.float32)
        model.stored(handle).type = 13
        model.add("VAR_HANDLE", [], handle, options("VarHandle", sharedName="total"))
        earlier = model.add("READ_VARIABLE", [handle], model.tensor(*like))
        total = model.add("ADD", [x, earlier], (model.tensor if is_whole else model.output)(*like))
        model.stored(total).name = "net/add;net/bias, folded"
        model.add("ASSIGN_VARIABLE", [handle, model.add("TANH", [total], model.tensor(*like))], [])
        with model.subgraph():
            model.add("VAR_HANDLE", [], handle, options("VarHandle", sharedName="total"))
            model.add("ASSIGN_VARIABLE", [handle, model.constant(X)], [])
        model.add("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
        model._graph.operators.insert(0, model._graph.operators.pop())
        if is_whole:
            model.add("MATRIX_DIAG", [total], model.output((1, 4, 4), np.float32))
        return model.save(path)

    whole, runtime = (
        build(tmp_path / "whole.tflite", True),
        LiteRt(build(tmp_path / "a.tflite", False)),
    )
    frames = np.stack([X, -X, X])
    flags = advised_flags(strop.error("run", whole))
    expected = np.stack([runtime([frame])[0] for frame in frames])
    assert_agree(strop.infer(whole, [frames], "--frames", *flags), [expected])


def test_a_cut_keeps_the_states_that_are_named(strop, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        net (float[1,4] x, float[1,4] h) => (int64[2,?] y, float[1,4] next, float[?] odd) {
            total = Add(x, h)
            next = Neg(total)
            y = NonZero(total)
            odd = Unique(total)
        }""")
    path = tmp_path / "model.onnx"
    onnx.save(model, path)
    flags = ["--outputs", "total", "--state", "h=next", "--frames"]
    assert_agree(strop.infer(path, [np.stack([X, X])], *flags), [np.stack([X, 0 * X])])
    assert "--outputs total,next" in strop.error("run", path, "--state", "h=next")
    # No cut comes before an unsupported operator and still has a state that follows it.
    assert "--outputs" not in strop.error("run", path, "--state", "h=odd")
