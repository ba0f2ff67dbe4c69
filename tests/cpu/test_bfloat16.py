"""`--precision bf16`, against PyTorch's rounding."""

import copy
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from testing.command import SEED
from testing.pytorch import assert_matches, export
from torch import nn

BFLOAT16 = ["--precision", "bf16"]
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
    outputs = strop.infer(path, [x], *BFLOAT16, "--prefer", "native/gemm_bf16")
    assert_matches(outputs, narrow(rounded(x)))
    assert_matches(strop.infer(path, [x]), layer(x))


@needs_bfloat16
def test_the_report_shows_the_error(strop, tmp_path):
    torch.manual_seed(SEED)
    model = nn.Sequential(nn.Linear(256, 512), nn.GELU(), nn.Linear(512, 64))
    x = torch.randn(40, 256)
    path = export(model, [x], tmp_path / "model.pt2")
    np.save(tmp_path / "x.npy", x)
    expected = model(x).detach().numpy()
    error = np.abs(strop.infer(path, [x], *BFLOAT16)[0] - expected).max()

    text = " ".join(strop("bench", path, "--input", tmp_path / "x.npy", *BFLOAT16).stdout.split())
    shown = re.search(r"differ by up to (\S+), or (\S+)% of the largest", text)
    assert float(shown[1]) == pytest.approx(error, rel=0.01)
    assert float(shown[2]) == pytest.approx(100 * error / np.abs(expected).max(), rel=0.01)
    assert "Layers in bfloat16 round" in text
