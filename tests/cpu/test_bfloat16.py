"""`--precision bf16`, against PyTorch's rounding."""

import copy
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from testing.command import SEED
from testing.examples import TORCH_MODEL
from testing.pytorch import assert_matches, export
from torch import nn

BFLOAT16 = ["--precision", "bf16"]
PREFERRED = ["--prefer", "native/gemm_bf16"]
needs_bfloat16 = pytest.mark.skipif(
    "avx512_bf16" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX-512 BF16"
)


def rounded(tensor):
    return tensor.bfloat16().float()


@needs_bfloat16
@pytest.mark.parametrize(
    ("make_layer", "shape"),
    [
        (lambda: nn.Linear(333, 70), (5, 333)),
        (lambda: nn.Conv2d(3, 20, 7, stride=2, padding=3), (1, 3, 33, 31)),
        (lambda: nn.ConvTranspose1d(35, 9, 8, stride=4), (2, 35, 50)),
    ],
    ids=["linear", "convolution", "transposed"],
)
def test_inputs_and_weights_are_rounded_and_nothing_else(strop, tmp_path, make_layer, shape):
    torch.manual_seed(SEED)
    layer, x = make_layer(), torch.randn(shape)
    path = export(layer, [x], tmp_path / "model.pt2")
    narrow = copy.deepcopy(layer)
    narrow.weight.data = rounded(layer.weight.data)
    outputs = strop.infer(path, [x], *BFLOAT16, *PREFERRED)
    assert_matches(outputs, narrow(rounded(x)))
    assert_matches(strop.infer(path, [x]), layer(x))


def report_on(strop, path, x, *flags):
    np.save(path.with_suffix(".npy"), x)
    process = strop("bench", path, "--input", path.with_suffix(".npy"), *BFLOAT16, *flags)
    return " ".join(process.stdout.split())


@needs_bfloat16
def test_the_report_shows_the_error(strop, tmp_path):
    torch.manual_seed(SEED)
    model = nn.Sequential(nn.Linear(256, 512), nn.GELU(), nn.Linear(512, 64))
    x = torch.randn(40, 256)
    path = export(model, [x], tmp_path / "model.pt2")
    expected = model(x).detach().numpy()
    error = np.abs(strop.infer(path, [x], *BFLOAT16, *PREFERRED)[0] - expected).max()

    text = report_on(strop, path, x, *PREFERRED)
    shown = re.search(r"differ by up to (\S+), or (\S+)% of the largest", text)
    assert float(shown[1]) == pytest.approx(error, rel=0.01)
    assert float(shown[2]) == pytest.approx(100 * error / np.abs(expected).max(), rel=0.01)
    assert "Layers in bfloat16 round" in text
    assert "changed nothing" not in text


@needs_bfloat16
def test_a_saturated_softmax_does_not_hide_the_error(strop, tmp_path):
    torch.manual_seed(SEED)
    layer, x = nn.Linear(64, 10, bias=False), 1e4 * torch.randn(1, 64)
    path = export(nn.Sequential(layer, nn.Softmax(-1)), [x], tmp_path / "model.pt2")
    logits = layer(x).detach()
    error = (rounded(x) @ rounded(layer.weight.data).T - logits).abs().max() / logits.abs().max()

    shown = re.search(r"by (\S+)% before the softmax", report_on(strop, path, x, *PREFERRED))
    assert float(shown[1]) == pytest.approx(100 * error.item(), rel=0.01)


@needs_bfloat16
def test_the_report_says_when_no_layer_took_it(strop, tmp_path):
    x = torch.ones(4, 8)
    path = export(nn.Tanh(), [x], tmp_path / "model.pt2")
    assert "--precision bf16 changed nothing" in report_on(strop, path, x)


@needs_bfloat16
def test_preferring_a_kernel_does_not_stand_in_for_the_flag(strop):
    assert "Add --precision bf16" in strop.error("bench", TORCH_MODEL, *PREFERRED)
