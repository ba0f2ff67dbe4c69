"""`grid_sample` and `GridSample`, in each mode and padding, against their own runtimes."""

import itertools

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
from testing.closeness import assert_agree, decibels
from testing.command import seeds
from testing.everywhere import check_everywhere
from testing.onnx_cases import Case, model_of_cases, onnxruntime_outputs
from testing.pytorch import Function, check_against_pytorch, export

PADDINGS = ["zeros", "border", "reflection"]


def every_way(x, grid):
    modes = ["bilinear", "nearest", "bicubic"][: 3 if x.ndim == 4 else 2]
    ways = itertools.product(modes, PADDINGS, [False, True])
    return {str(way): F.grid_sample(x, grid, *way) for way in ways}


@pytest.mark.parametrize("sizes", [(4, 6), (1, 2), (3, 2, 4)])
@pytest.mark.parametrize("seed", seeds(1, 5))
def test_pytorch(strop, tmp_path, sizes, seed):
    torch.manual_seed(seed)
    x = torch.randn(2, 3, *sizes)
    grid = torch.randn(2, *(5 for _ in sizes), len(sizes)) * 1.5
    grid[0, 0] = (grid[0, 0] * 2).round() / 2  # On the edges, and halfway between pixels.
    check_against_pytorch(strop, tmp_path, Function(lambda _, *a: every_way(*a)), [x, grid])


@pytest.mark.parametrize("seed", seeds(1, 5))
def test_onnx(strop, tmp_path, seed):
    grid = np.random.default_rng(seed).normal(0, 1.5, (2, 5, 5, 2)).astype(np.float32)
    ways = itertools.product(["linear", "nearest", "cubic"], PADDINGS, [0, 1])
    names = ["mode", "padding_mode", "align_corners"]
    cases = [
        Case("GridSample", (2, 2, 4, 5), dict(zip(names, w, strict=True)), [grid]) for w in ways
    ]
    model, inputs = model_of_cases(cases, 20)
    onnx.save(model, tmp_path / "model.onnx")
    assert_agree(strop.infer(tmp_path / "model.onnx", inputs), onnxruntime_outputs(model, inputs))


@pytest.mark.parametrize("decomposed", [False, pytest.param(True, marks=pytest.mark.full)])
def test_a_spatial_transformer_runs_everywhere(strop, tmp_path, decomposed):
    def forward(_, x, theta):
        ways = [("bilinear", "zeros", False), ("nearest", "reflection", True)]
        return [F.grid_sample(x, F.affine_grid(theta, (2, 3, 4, 5), w[2]), *w) for w in ways]

    torch.manual_seed(0)
    model, inputs = Function(forward), [torch.randn(2, 3, 6, 7), torch.randn(2, 2, 3)]
    path = export(model, inputs, tmp_path / "model.pt2", decomposed)
    check_everywhere(strop, path, [x.numpy() for x in inputs], [y.numpy() for y in model(*inputs)])


def test_it_can_be_calibrated(strop, tmp_path):
    torch.manual_seed(0)
    model = Function(
        lambda m, x, grid: m.last(F.grid_sample(m.first(x), grid, align_corners=False)),
        first=torch.nn.Conv2d(2, 4, 3),
        last=torch.nn.Conv2d(4, 2, 1),
    )
    inputs = [torch.randn(1, 2, 8, 8), torch.rand(1, 6, 6, 2) * 2.4 - 1.2]
    path, flags = export(model, inputs, tmp_path / "model.pt2"), []
    for index, x in enumerate(inputs):
        np.save(tmp_path / f"samples_{index}.npy", x[None])
        flags += ["--calibrate", tmp_path / f"samples_{index}.npy"]
    [output] = strop.infer(path, inputs, *flags, "--target", "cortex-m4")
    assert decibels(output, model(*inputs).detach().numpy()) > 20
