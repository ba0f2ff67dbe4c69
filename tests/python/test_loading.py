"""`strop.load` takes files and PyTorch's objects."""

import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx import helper, numpy_helper
from testing.closeness import assert_agree
from testing.examples import INT8_MODEL, TORCH_MODEL
from testing.litert import LiteRt
from testing.pytorch import Function, assert_matches, export
from torch import nn

import strop


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(3, 5, 3)

    def forward(self, signal, gain):
        return self.conv(signal) * gain, signal.mean(2)


SIGNAL = torch.linspace(-1, 2, 48).reshape(1, 3, 16)
GAIN = torch.tensor([1.5])


@pytest.mark.parametrize(
    "examples",
    [(SIGNAL, GAIN), [SIGNAL.double().numpy(), GAIN.numpy()], {"gain": GAIN, "signal": SIGNAL}],
    ids=["tensors", "arrays", "keywords"],
)
def test_a_module(examples):
    module = TwoInputs()
    model = strop.load(module, examples)
    assert model.name == "TwoInputs"
    assert model.inputs[0] == strop.TensorInfo("signal", (1, 3, 16), np.dtype("f4"), None, None)
    assert_matches(model.run(-SIGNAL, GAIN), module(-SIGNAL, GAIN))
    assert_matches(model.run({"gain": GAIN, "signal": -SIGNAL}), module(-SIGNAL, GAIN))
    with pytest.raises(strop.Error, match=r"\['signal', 'gain'\], but got \['signal'\]"):
        model.run({"signal": SIGNAL})


@pytest.mark.parametrize("source", [TORCH_MODEL, TORCH_MODEL.read_bytes()], ids=["path", "bytes"])
def test_a_cache(source, gestures_in_torch, samples, tmp_path):
    for _ in range(2):
        model = strop.load(source, cache=tmp_path)
        assert_agree(strop.Session(model).run(samples[0])[0], gestures_in_torch(samples[0])[0])
        assert sorted(path.suffix for path in tmp_path.iterdir()) == [".graph", ".weights"]
    with pytest.raises(strop.Error, match="this is not a folder"):
        strop.load(source, cache=TORCH_MODEL)


def test_outputs_take_a_dictionary_s_keys():
    module = Function(lambda _, x: (x + 1, {"logits": x * 2, "aux": [x * 3, None, {"x": x * 4}]}))
    model = strop.load(module, GAIN)
    assert [info.name for info in model.outputs] == ["add", "1.logits", "1.aux.0", "1.aux.2.x"]
    assert [output.item() for output in model.run([1])] == [2, 2, 3, 4]


def test_one_example_for_several_inputs():
    module = Function(lambda _, x, pair: x - 2 * pair[0] + 4 * pair[1])
    examples = (GAIN, (GAIN, GAIN))
    a, b, c = torch.eye(3)[:, :1] + 1
    assert_matches(strop.load(module, examples).run(a, b, c), module(a, (b, c)))
    with pytest.warns(UserWarning, match="never reads its input.*with a clone"):
        strop.load(torch.export.export(module, examples))


@pytest.mark.parametrize("unused", [torch.zeros(7), GAIN.clone()], ids=["other shape", "same"])
def test_merged_inputs_are_noticed_behind_an_unused_one(unused):
    module = Function(lambda _, unused, x, y: x - 2 * y)
    with pytest.warns(UserWarning, match="never reads its input .*'inputs_[12]'.*with a clone"):
        strop.load(torch.export.export(module, (unused, GAIN, GAIN)))


def test_a_program_with_a_pinned_shape_and_a_constant():
    module = TwoInputs()
    dynamic = {"signal": {2: torch.export.Dim("length", min=4)}, "gain": None}
    program = torch.export.export(module, (SIGNAL, GAIN), dynamic_shapes=dynamic)
    model = strop.load(program, shapes={"signal": (1, 3, 9)}, constants={"gain": [3.0]})
    assert model.name == "TwoInputs"
    assert_matches(model.run(SIGNAL[..., :9]), module(SIGNAL[..., :9], 3))

    for shape in [(1, 3, -9), (1, 3, 0), (1, 3, 2**40)]:
        with pytest.raises(strop.Error, match="TwoInputs: "):
            strop.load(program, shapes={"signal": shape})


def test_a_file_s_bytes():
    peer = LiteRt(INT8_MODEL)
    (info,) = strop.load(INT8_MODEL.read_bytes()).inputs
    assert (info.shape, info.dtype) == (tuple(peer.inputs[0]["shape"]), np.int8)
    assert (info.scale, info.zero_point) == peer.inputs[0]["quantization"]


def test_the_files_may_be_overwritten_afterwards(tmp_path):
    weights = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32)
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [64, 64]) for name in "xy")
    add = helper.make_node("Add", ["x", "w"], ["y"])
    graph = helper.make_graph([add], "add", [x], [y], [numpy_helper.from_array(weights, "w")])
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True, location="data")
    expected = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"x": weights})
    external = strop.load(tmp_path / "m.onnx")
    whole = strop.load(shutil.copy(INT8_MODEL, tmp_path))

    for path in tmp_path.iterdir():
        path.write_bytes(b"")
    assert_agree(external.run(weights), expected)
    assert whole.bench().ok


def test_errors_are_the_command_line_s(command, tmp_path):
    unsupported = Function(lambda _, x: torch.linalg.inv(x) + torch.digamma(x))
    export(unsupported, [torch.eye(3)], tmp_path / "unsupported.pt2")
    (tmp_path / "cut.pt2").write_bytes(TORCH_MODEL.read_bytes()[:1000])
    for name in ["unsupported.pt2", "cut.pt2", "absent.onnx", ".", "not utf-8 \udcff"]:
        with pytest.raises(strop.Error) as caught:
            strop.load(tmp_path / name)
        assert command.error("run", tmp_path / name) == f"strop: {caught.value}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((nn.ReLU(),), "needs example inputs"),
        ((TORCH_MODEL, SIGNAL), "only a torch.nn.Module"),
        ((7,), "cannot load"),
    ],
)
def test_what_is_no_model(arguments, cause):
    with pytest.raises(TypeError, match=cause):
        strop.load(*arguments)


def test_states():
    class Sum(nn.Module):
        def forward(self, total, x):
            return total + x, total * 2

    example = (torch.zeros(3), torch.ones(3))
    next_total = strop.load(Sum(), example).outputs[0].name
    model = strop.load(Sum(), example, states={"total": next_total})
    assert ([info.name for info in model.inputs], len(model.outputs)) == (["x"], 1)
    session = strop.Session(model)
    assert [session.run(torch.ones(3))[0][0] for _ in range(3)] == [0, 2, 4]
    with pytest.raises(strop.Error, match="there is no output 'absent'"):
        strop.load(Sum(), example, states={"total": "absent"})
