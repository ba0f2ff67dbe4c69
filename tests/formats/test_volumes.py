"""3-D convolution and pooling, against PyTorch, onnxruntime and LiteRT."""

import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from testing.closeness import assert_agree, decibels
from testing.command import seeds
from testing.everywhere import check_everywhere
from testing.litert import LiteRt
from testing.onnx_cases import Case, check_cases
from testing.printed_graph import nodes_after_passes
from testing.pytorch import Function, export
from testing.tflite_builder import Model, options
from torch import nn


def three(chance, least, most):
    return [chance.randint(least, most) for _ in range(3)]


def random_layer(chance, is_transposed):
    kernel = chance.choice([three(chance, 1, 3), [3, 3, 3], [1, 3, 3], [3, 1, 1]])
    stride = chance.choice([three(chance, 1, 2), [1, 1, 1]])
    settings = {
        "padding": [chance.randrange(size) for size in kernel],
        "dilation": chance.choice([three(chance, 1, 2), [1, 1, 1]]),
        "groups": chance.choice([1, 2, 4]),
        "bias": chance.random() < 0.7,
    }
    if not is_transposed:
        return nn.Conv3d(4, 4, kernel, stride, **settings)
    extra = [chance.randrange(step) for step in stride]
    return nn.ConvTranspose3d(4, 4, kernel, stride, output_padding=extra, **settings)


@pytest.mark.parametrize("seed", seeds(1, 12))
def test_pytorch(strop, tmp_path, seed):
    chance = random.Random(seed)
    torch.manual_seed(seed)
    layers = nn.ModuleList(random_layer(chance, i % 3 == 0) for i in range(7))

    def forward(model, x):
        return [
            *(layer(x) for layer in model.layers),
            F.max_pool3d(x, 3, 2, 1, ceil_mode=True),
            F.avg_pool3d(x, (2, 3, 2), 2, 1, count_include_pad=seed % 2 == 0),
            F.adaptive_avg_pool3d(x, (2, 3, 1)),
            F.interpolate(x[:, :1], scale_factor=(2, 1, 2)),
            F.interpolate(x[:, :1], scale_factor=1.5, mode="trilinear"),
        ]

    model = Function(forward, layers=layers).eval()
    x = torch.randn(chance.randint(1, 2), 4, *three(chance, 5, 6))
    path = export(model, [x], tmp_path / "model.pt2", decomposed=seed % 3 == 2)
    check_everywhere(strop, path, [x.numpy()], [y.detach().numpy() for y in model(x)])


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_onnx_pads_each_side(strop, tmp_path, seed):
    chance = random.Random(seed)
    cases = []
    for op in 8 * ["Conv", "ConvTranspose", "MaxPool", "AveragePool"]:
        kernel = three(chance, 1, 3)
        attributes = {"kernel_shape": kernel, "strides": three(chance, 1, 2)}
        attributes["pads"] = [chance.randrange(size) for size in 2 * kernel]
        weights = np.random.default_rng(seed).integers(1, 5, (2, 2, *kernel)).astype(np.float32)
        cases.append(Case(op, (1, 2, 4, 5, 4), attributes, [weights] if "Conv" in op else []))
    assert check_cases(strop, tmp_path, cases, 19) == len(cases)


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_tflite(strop, tmp_path, seed):
    chance, rng = random.Random(seed), np.random.default_rng(seed)
    model = Model()
    x = model.input((1, 5, 6, 7, 2), np.float32)
    for is_transposed, is_valid in np.ndindex(2, 2):
        kernel, strides = np.array(three(chance, 1, 3)), np.array(three(chance, 1, 2))
        dilations = np.array([1, 1, 1] if is_transposed else three(chance, 1, 2))
        fields = {"padding": is_valid, "fusedActivationFunction": chance.choice([0, 1])}
        for axis, stride, dilation in zip("DHW", strides, dilations, strict=True):
            fields |= {f"stride{axis}": stride, f"dilation{axis}Factor": dilation}
        sizes, lost = np.array(x.shape[1:4]), is_valid * (kernel - 1) * dilations
        bias = model.constant(rng.standard_normal(3, np.float32))
        if is_transposed:
            shape = (1, *(sizes * strides + lost), 3)
            weights = model.constant(rng.standard_normal((*kernel, 3, 2), np.float32))
            name, inputs = "CONV_3D_TRANSPOSE", [model.integers(shape), weights, x, bias]
        else:
            shape = (1, *-((lost - sizes) // strides), 3)
            weights = model.constant(rng.standard_normal((*kernel, 2, 3), np.float32))
            name, inputs = "CONV_3D", [x, weights, bias]
        model.add(name, inputs, model.output(shape, np.float32), options("Conv3D", **fields))
    path = model.save(tmp_path / "model.tflite")
    inputs = [rng.standard_normal(x.shape, np.float32)]
    assert_agree(strop.infer(path, inputs), LiteRt(path, reference=True)(inputs))


def test_a_calibrated_network_is_int8_and_holds_no_large_copy(strop, tmp_path):
    torch.manual_seed(0)
    first = [nn.Conv3d(8, 8, 3, padding=1), nn.BatchNorm3d(8), nn.ReLU()]
    model = nn.Sequential(*first, nn.Conv3d(8, 8, 3, padding=1, groups=8), nn.MaxPool3d(2)).eval()
    samples = torch.randn(2, 1, 8, 12, 10, 10)
    path = export(model, [samples[0]], tmp_path / "model.pt2")
    np.save(tmp_path / "samples.npy", samples.numpy())
    flags = ["--calibrate", tmp_path / "samples.npy"]

    operators = {node.operator for node in nodes_after_passes(strop, path)}
    assert not operators & {"Mul", "Add", "Clamp"}
    [output] = strop.infer(path, [samples[0].numpy()], *flags)
    assert decibels(output, model(samples[0]).detach().numpy()) > 25
    # The input, the output and the rows of three frames at once would be five volumes.
    limit = int(3.2 * samples[0].numel())
    strop("bench", path, *flags, "--target", "cortex-m4", "--max-ram", limit)
