"""float64, int64 and the 16-bit floats inside a model: the right values, or a refusal."""

import numpy as np
import onnx
import onnx.parser
import pytest
import torch
from testing.closeness import assert_agree
from testing.onnx_cases import onnxruntime_outputs
from testing.pytorch import Function, export
from torch import nn
from torch.nn import functional

MEANS = torch.tensor([0.1, 0.3, 1 / 3, 1.7e9 + 1], dtype=torch.float64)
FLOATS = MEANS.float()  # As close to cancelling them as a float32 input can come.
TIMES = torch.tensor([1, 2, 63, 64]) + 1_700_000_000


def steps(count):
    return torch.arange(count, dtype=torch.float64)


def through_a_view(x):
    wide = x.double()
    wide[1:] *= 0.1
    return wide.float()


RIGHT = {
    "round trip": lambda x, t: x.double().flip(0).relu().float(),
    "scaled": lambda x, t: (x.double() * 0.1 / 3).float(),
    "doubled and shifted": lambda x, t: (x.double() * 2 + 1).float(),
    "normalized": lambda x, t: ((x - MEANS) / MEANS).float(),
    "subtracted from": lambda x, t: (MEANS - x).float(),
    "compared": lambda x, t: torch.stack([x > MEANS, x <= MEANS, x.double() == 0.1]),
    "clamped": lambda x, t: x.double().clamp(0.2, 1e300).float(),
    "softmax": lambda x, t: x[:3].double().softmax(0).float(),
    "seconds": lambda x, t: (t.double() * 1e-9).float(),
    "constants that cancel": lambda x, t: x * (MEANS - MEANS.float()).float(),
    "phases": lambda x, t: x * torch.sin(steps(4) * 12345678.9).float(),
    "table": lambda x, t: x * (steps(4)[:, None] @ MEANS[None]).cos().mean(0).float(),
    "floor of a constant": lambda x, t: t + (steps(4) * 0.1 * 3e10).floor().long(),
    "fractional range": lambda x, t: (
        x * (torch.arange(1e9, 1e9 + 1, 0.25, dtype=float) - 1e9).float()
    ),
    "a scalar does not widen": lambda x, t: x - MEANS[3],
    "through a view": lambda x, t: through_a_view(x),
    "int64 arithmetic": lambda x, t: torch.stack([t * 1000 + 1, t // 7, t % 1000, t.cumsum(0)]),
    "lowest int32": lambda x, t: (-t.int() - 447_483_500) // 1000,
    "int64 bounds": lambda x, t: t.clamp(1_700_000_002, 1_700_000_063),
    "int64 extremes": lambda x, t: torch.stack(
        [t.max(), t.sum(), t.argmax(), (t > 1_700_000_001).sum()]
    ),
    "int64 steps": lambda x, t: t - torch.linspace(1_700_000_001, 1_700_000_010, 4, dtype=int),
}

BEYOND_FLOAT32 = {
    "time stamps": lambda x, t: (t.double() - 1.7e9).float(),
    "cancelled product": lambda x, t: (x.double() * 10 - 1).float(),
    "small step": lambda x, t: ((x.double() + 1e-9) - x).float(),
    "long sum": lambda x, t: x.sum(dtype=torch.float64).float(),
    "overflow": lambda x, t: (x.double() * 1e30 * 1e-30).float(),
    "huge constant": lambda x, t: (x.double() * 1e-60 * 1e60).float(),
    "back to integers": lambda x, t: t.double().long(),
    "rounded down": lambda x, t: (x.double() * 10).floor().float(),
    "compared": lambda x, t: t.double() > 1.7e9,
    "int64 padding": lambda x, t: functional.pad(t, (1, 0), value=1_700_000_001),
    "bfloat16": lambda x, t: x.bfloat16().float(),
}


def all_of(functions):
    return Function(lambda _, x, t: [function(x, t) for function in functions.values()])


@pytest.mark.parametrize("decomposed", [False, pytest.param(True, marks=pytest.mark.full)])
def test_pytorch_gives_the_right_values(strop, tmp_path, decomposed):
    path = export(all_of(RIGHT), [FLOATS, TIMES], tmp_path / "model.pt2", decomposed)
    outputs = strop.infer(path, [FLOATS, TIMES])
    results = torch.export.load(path).module()(FLOATS, TIMES)
    for name, actual, result in zip(RIGHT, outputs, results, strict=True):
        expected = result.numpy()
        tolerance = 1e-6 if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(actual, expected, tolerance, err_msg=name, strict=True)


@pytest.mark.parametrize("name", BEYOND_FLOAT32)
def test_pytorch_refuses(strop, tmp_path, name):
    path = export(all_of({name: BEYOND_FLOAT32[name]}), [FLOATS, TIMES], tmp_path / "model.pt2")
    message = strop.error("run", path)
    assert "float32" in message or "padding with 1700000001" in message


def test_a_cast_to_float16_and_back_rounds(strop, tmp_path):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[1:] + halves[:-1]) / 2
    x = np.concatenate([halves, ties, -ties, np.nextafter(ties, 0), [65519, 65520, np.inf, np.nan]])
    x = torch.tensor(x, dtype=torch.float32)
    path = export(Function(lambda _, x: x.half().float()), [x], tmp_path / "model.pt2")
    np.testing.assert_array_equal(strop.infer(path, [x])[0], x.half().float().numpy())


def test_a_halved_model_takes_and_gives_float32(strop, tmp_path):
    torch.manual_seed(0)
    layers = [nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.GELU(), nn.LayerNorm(6), nn.Linear(6, 3)]
    model, x = nn.Sequential(*layers).eval().half(), torch.randn(2, 2, 8).half()
    path = export(model, [x], tmp_path / "model.pt2")
    assert_agree(strop.infer(path, [x]), [model(x).detach().float().numpy()], 5e-3)
    assert "computes it in float32" in strop("inspect", path).stderr


class Total(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(4, dtype=torch.float64))

    def forward(self, x):
        return self.total.add_(x).float()


def test_a_float64_state_is_refused(strop, tmp_path):
    path = export(Total(), [FLOATS], tmp_path / "model.pt2")
    assert "float64 buffer that changes" in strop.error("run", path)


def test_time_stamps_in_float64(strop, shared):
    message = strop.error("run", shared / "faults/float64_inside/model.pt2")
    assert "aten.sub" in message and "float64" in message


def onnx_model(body, result, folder):
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 19]>
        model (float[4] x, int64[4] t) => ({result}[?] y)
        <double[4] means = {{0.1, 0.3, 0.333333333333333, 1700000001.0}}, double big = {{1.7e9}},
         double ten = {{10.0}}, double last = {{1700000001.0}}, double quarter = {{0.25}},
         float two = {{2.0}}, float half = {{0.5}}, int64[4] order = {{3, 1, 0, 2}}>
        {{ {body} }}""")
    halves = np.float16([0.1, 0.2, 3, 1000])
    model.graph.initializer.append(onnx.numpy_helper.from_array(halves, "halves"))
    onnx.save(model, folder / "model.onnx")
    return model, folder / "model.onnx"


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("w = Cast<to=11>(x) d = Sub(w, means) y = Cast<to=1>(d)", "float"),
        ("w = CastLike(x, big) d = Div(w, ten) y = CastLike(d, x)", "float"),
        ("d = Sub(means, big) c = Cast<to=1>(d) y = Mul(x, c)", "float"),
        ("c = Cast<to=1>(means) w = Cast<to=11>(c) d = Sub(w, means) y = Cast<to=1>(d)", "float"),
        ("r = Range(big, last, quarter) d = Sub(r, big) y = Cast<to=1>(d)", "float"),
        ("m = Mul(means, ten) c = Cast<to=7>(m) y = Add(t, c)", "int64"),
        ("c = Constant<value=double {1700000001.0}>() i = Cast<to=7>(c) y = Sub(t, i)", "int64"),
        ("g = Gather(halves, order) c = Cast<to=1>(g) y = Add(x, c)", "float"),
        ("h = CastLike(x, halves) y = Cast<to=1>(h)", "float"),
        ("d = Div(t, t) o = Add(order, d) y = Pow(o, two)", "int64"),
    ],
)
def test_onnx_gives_the_right_values(strop, tmp_path, body, result):
    model, path = onnx_model(body, result, tmp_path)
    inputs = [FLOATS.numpy(), TIMES.numpy()]
    [actual], [expected] = strop.infer(path, inputs), onnxruntime_outputs(model, inputs)
    np.testing.assert_allclose(actual, expected, 1e-6 if result == "float" else 0, strict=True)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("w = Cast<to=11>(t) d = Sub(w, big) y = Cast<to=1>(d)", "computes in float64"),
        ("w = Cast<to=11>(x) c = Clip(w, last) d = Sub(c, big) y = Cast<to=1>(d)", "float64"),
        ("w = CastLike(t, big) i = Cast<to=7>(w) y = Cast<to=1>(i)", "computes in float64"),
        ("w = Cast<to=11>(x) s = ReduceSum(w) y = Cast<to=1>(s)", "computes in float64"),
        ("h = Cast<to=16>(x) y = Cast<to=1>(h)", "computing in bfloat16"),
        ("p = Pow(t, half) y = Cast<to=1>(p)", "power of an integer"),
    ],
)
def test_onnx_refuses(strop, tmp_path, body, reason):
    _, path = onnx_model(body, "float", tmp_path)
    assert reason in strop.error("run", path)
