"""Attention as its exporters write it: one step, with PyTorch's and onnxruntime's results."""

import math
import re
import warnings

import onnxruntime
import pytest
import torch
from testing.command import SEED
from testing.pytorch import Function, assert_matches, export
from torch import nn
from torch.nn.functional import scaled_dot_product_attention as attend

BATCH, LENGTH, KEYS, HEADS, DEPTH = 2, 19, 37, 3, 10
WIDTH = HEADS * DEPTH


def split(x):
    return x.unflatten(-1, (-1, DEPTH)).transpose(1, 2)


def projected(core, shared_heads=HEADS):
    """Cross attention, with `core(q, k, v, *masks)` between the usual four layers."""

    def forward(m, x, memory, *masks):
        heads = core(split(m.q(x)), split(m.k(memory)), split(m.v(memory)), *masks)
        return m.out(heads.transpose(1, 2).flatten(2))

    widths = {"q": WIDTH, "k": shared_heads * DEPTH, "v": shared_heads * DEPTH, "out": WIDTH}
    layers = {name: nn.Linear(WIDTH, width) for name, width in widths.items()}
    return Function(forward, **layers), [sequence(LENGTH), sequence(KEYS)]


def sequence(length):
    return torch.randn(BATCH, length, WIDTH)


def visible(*shape):
    """The first row sees nothing."""
    mask = torch.rand(shape) < 0.7
    mask.view(-1, shape[-1])[0] = False
    return mask


def masked(core, mask):
    model, inputs = projected(core)
    return model, [*inputs, mask]


def bert(q, k, v, mask):
    return (q @ k.transpose(-1, -2) / math.sqrt(DEPTH) + mask).softmax(-1) @ v


def whisper(q, k, v):
    return ((q * DEPTH**-0.25) @ (k.transpose(-1, -2) * DEPTH**-0.25)).softmax(-1) @ v


def conformer(q, k, v, hidden):
    scores = (q @ k.transpose(-1, -2) * DEPTH**-0.5).masked_fill(hidden, -math.inf)
    return scores.softmax(-1).masked_fill(hidden, 0) @ v


def capped(q, k, v):
    return (torch.tanh(q @ k.transpose(-1, -2) / 5) * 5).softmax(-1) @ v


def grouped(q, k, v):
    if torch.jit.is_tracing():  # That exporter has no enable_gqa.
        return attend(q, k.expand(-1, HEADS, -1, -1), v.expand(-1, HEADS, -1, -1))
    return attend(q, k, v, enable_gqa=True)


def vision_transformer():
    def forward(m, x):
        q, k, v = m.qkv(x).unflatten(-1, (3, HEADS, DEPTH)).permute(2, 0, 3, 1, 4).unbind(0)
        return m.out(attend(q, k, v).transpose(1, 2).flatten(2))

    layers = {"qkv": nn.Linear(WIDTH, 3 * WIDTH), "out": nn.Linear(WIDTH, WIDTH)}
    return Function(forward, **layers), [sequence(LENGTH)]


def multihead(*masks, **options):
    def forward(m, x, *masks):
        return m.layer(x, x, x, *masks, **options)[0]

    layer = nn.MultiheadAttention(WIDTH, HEADS, batch_first=True)
    return Function(forward, layer=layer), [sequence(LENGTH), *masks]


KINDS = {
    "bert": lambda: masked(bert, ~visible(BATCH, 1, 1, KEYS) * torch.finfo().min),
    "whisper": lambda: projected(whisper),
    "conformer": lambda: masked(conformer, ~visible(BATCH, 1, 1, KEYS)),
    "capped": lambda: projected(capped),
    "unmasked": lambda: projected(attend),
    "causal": lambda: projected(lambda q, k, v: attend(q, k, v, is_causal=True)),
    "boolean": lambda: masked(attend, visible(BATCH, 1, LENGTH, KEYS)),
    "additive": lambda: masked(attend, torch.randn(HEADS, LENGTH, KEYS)),
    "shared_heads": lambda: projected(grouped, 1),
    "vision_transformer": vision_transformer,
    "multihead": lambda: multihead(need_weights=False),
    "multihead_with_weights": multihead,
    "multihead_padded": lambda: multihead(torch.rand(BATCH, LENGTH) < 0.3, need_weights=False),
}


def export_onnx(model, inputs, path, **options):
    """Returns onnxruntime's result."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(model, tuple(inputs), path, verbose=False, **options)
    session = onnxruntime.InferenceSession(path)
    feeds = {port.name: x.numpy() for port, x in zip(session.get_inputs(), inputs, strict=True)}
    return torch.from_numpy(session.run(None, feeds)[0])


FORMS = ["pt2", "decomposed", "traced_onnx", "onnx"]
QUICK = [("bert", "traced_onnx"), ("boolean", "pt2"), ("multihead", "pt2")]


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        pytest.param(kind, form, marks=[] if (kind, form) in QUICK else [pytest.mark.full])
        for kind in KINDS
        for form in FORMS
    ],
)
def test_attention_is_one_step(strop, tmp_path, kind, form):
    torch.manual_seed(SEED)
    model, inputs = KINDS[kind]()
    model.eval()
    if form.endswith("onnx"):
        path = tmp_path / "model.onnx"
        expected = export_onnx(model, inputs, path, dynamo=form == "onnx")
    else:
        path = export(model, inputs, tmp_path / "model.pt2", form == "decomposed")
        expected = model(*inputs)
    assert_matches(strop.infer(path, inputs), expected)

    steps = strop.json("inspect", path)["steps"]
    [attention] = [step for step in steps if step["implementation"] == "native/attention"]
    assert attention["kinds"].count("MatMul") == 2
    # MultiheadAttention itself turns its batch to the second axis, and back.
    if not kind.startswith("multihead"):
        others = {kind for step in steps if step is not attention for kind in step["kinds"]}
        assert not others & {"Transpose", "Slice"}


@pytest.mark.full
def test_bench_calls_attention_by_its_product(strop, tmp_path):
    model, inputs = KINDS["whisper"]()
    report = strop("bench", export(model.eval(), inputs, tmp_path / "model.pt2")).stdout
    assert re.search(r" MatMul\+\d+ ", report)
