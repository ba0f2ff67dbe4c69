"""`strop convert` from PyTorch, against PyTorch, LiteRT and TFLite Micro."""

import numpy as np
import pytest
import torch
from testing.cases import CALIBRATED_CASES
from testing.closeness import assert_agree, decibels
from testing.command import seeds
from testing.litert import LiteRt
from testing.pytorch import export
from testing.tflite_builder import Micro
from torch import nn
from torch.nn import functional

REFERENCE = ["--prefer", "reference", "--force"]


class Branches(nn.Module):
    """Many layers side by side on one input, since each export takes a while."""

    def __init__(self, layers):
        super().__init__()
        self.layers = layers
        self.parameters_of = nn.ModuleList(x for x in layers if isinstance(x, nn.Module))

    def forward(self, x):
        return tuple(layer(x) for layer in self.layers)


def exported(network, samples, folder):
    """Saves the network and its calibration samples, and returns their paths."""
    np.save(folder / "calibration.npy", samples)
    model = export(network.eval(), [torch.tensor(samples[0])], folder / "model.pt2")
    return model, folder / "calibration.npy"


def check_float(strop, model, inputs, expected, folder):
    strop("convert", model, "-o", folder / "float.tflite")
    assert_agree(LiteRt(folder / "float.tflite")(inputs), expected)
    assert_agree(Micro(folder / "float.tflite")(inputs), expected)


def check_int8(strop, model, calibration, inputs, folder, *flags):
    """Holds the file to the bytes of our reference, and returns its results."""
    path = folder / "int8.tflite"
    calibrate = ["--calibrate", calibration]
    report = strop.json("convert", model, *calibrate, "--io", "float", "-o", path, *flags)
    assert report["notes"] == []
    results = Micro(path)(inputs)
    assert_agree(results, strop.infer(model, inputs, *calibrate, *REFERENCE), tolerance=1e-6)
    assert_agree(LiteRt(path)(inputs), results, tolerance=0.1)  # Its kernels round otherwise.
    return results


def check_layers(strop, layers, shape, folder, *flags):
    samples = torch.randn(8, *shape).numpy()
    network = Branches(layers)
    model, calibration = exported(network, samples, folder)
    with torch.no_grad():
        expected = [output.contiguous().numpy() for output in network(torch.tensor(samples[0]))]
    check_float(strop, model, [samples[0]], expected, folder)
    check_int8(strop, model, calibration, [samples[0]], folder, *flags)


@pytest.mark.parametrize("name", [*CALIBRATED_CASES, "conv1d_bmm", "conv1d_runtime_weights"])
def test_cases(strop, shared, tmp_path, name):
    case = shared / "cases" / name
    inputs = [np.load(path) for path in sorted(case.glob("input_*.npy"))]
    expected = np.load(case / "output_0.npy")
    check_float(strop, case / "model.pt2", inputs, [expected], tmp_path)
    if name in CALIBRATED_CASES:
        (int8,) = check_int8(strop, case / "model.pt2", case / "calibration.npy", inputs, tmp_path)
        assert decibels(int8, expected) >= 30


def random_convolution(rng, rank):
    def sizes(*choices):
        return tuple(int(size) for size in rng.choice(choices, rank))

    stride, dilation, padding = sizes(1, 2, 2, 3, 4), sizes(1, 1, 1, 2), sizes(0, 1, 2)
    shared = {
        "dilation": dilation,
        "groups": int(rng.choice([1, 1, 2, 6])),
        "bias": rng.random() < 0.8,
    }
    arguments = (6, int(rng.choice([6, 12])), sizes(1, 2, 3, 4), stride, padding)
    if rng.random() < 0.3:
        layer = [nn.Conv1d, nn.Conv2d][rank - 1](*arguments, **shared)
    else:
        extra = tuple(int(rng.integers(step)) for step in stride)
        layer = [nn.ConvTranspose1d, nn.ConvTranspose2d][rank - 1](*arguments, extra, **shared)
    return nn.Sequential(layer, rng.choice([nn.Identity(), nn.ReLU(), nn.Hardtanh(-0.2, 0.5)]))


@pytest.mark.parametrize("seed", seeds(quick=3, full=60))
def test_random_convolutions(strop, tmp_path, seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    rank = 1 + seed % 2
    npu = [[], ["--npu", "neutron"], ["--npu", "ethos-u55"]][seed % 3]
    layers = [random_convolution(rng, rank) for _ in range(12)]
    check_layers(strop, layers, (1, 6, 9, 8)[: rank + 2], tmp_path, *npu)


@pytest.mark.parametrize("layer", [nn.ConvTranspose1d, nn.ConvTranspose2d])
def test_a_loud_group_with_a_silent_input_leaves_the_others_precise(strop, tmp_path, layer):
    torch.manual_seed(0)
    network = layer(8, 6, 4, stride=2, padding=1, groups=2)
    samples = torch.randn(16, 1, 8, *[8] * len(network.stride))
    with torch.no_grad():
        network.weight[:4] *= 100
        samples[:, :, :4] = 0
        expected = network(samples[0]).numpy()
    model, calibration = exported(network, samples.numpy(), tmp_path)
    (int8,) = check_int8(strop, model, calibration, [samples[0].numpy()], tmp_path)
    assert decibels(int8, expected) >= 30


def test_functions(strop, tmp_path):
    torch.manual_seed(0)
    layers = [
        *[nn.GELU(), nn.GELU("tanh"), nn.SiLU(), nn.Softplus(), nn.Hardsigmoid(), nn.Hardswish()],
        *[nn.ELU(), nn.ELU(0.5), nn.LeakyReLU(0.2), nn.PReLU(4), nn.ReLU6(), nn.Hardtanh()],
        *[torch.erf, torch.exp, torch.neg, torch.abs, torch.sign, torch.tanh, torch.sigmoid],
        lambda x: (x * x + 0.1) ** 0.3,
        lambda x: torch.rsqrt(x * x + 1),
        lambda x: x / (x.abs() + 1),
        lambda x: torch.maximum(x, 0.3 * x.flip(1)),
        lambda x: torch.where(x > 0.2, x, x * 0.5),
    ]
    check_layers(strop, layers, (1, 4, 50), tmp_path)


def test_pooling_padding_and_rearranging(strop, tmp_path):
    torch.manual_seed(0)
    layers = [
        nn.MaxPool2d(3, 2, 1),
        nn.MaxPool2d(2, 1, 1, dilation=2),
        nn.AvgPool2d(3, 2, 1),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
        nn.Upsample(scale_factor=2),
        nn.Upsample(size=(11, 50)),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.Upsample(size=(9, 5), mode="bilinear", align_corners=True),
        nn.PixelShuffle(2),
        nn.Softmax(1),
        nn.Linear(8, 5),
        *[
            lambda x, mode=mode: functional.pad(x, (3, 1, 0, 2), mode)
            for mode in ["constant", "reflect", "replicate", "circular"]
        ],
        lambda x: x.mean((1, 2, 3)),
        lambda x: x.sum((1, 3), keepdim=True),
        lambda x: x.amax(2),
        lambda x: x[:, 1:, ::2, 1::3].flip(3),
        lambda x: x @ x.transpose(2, 3),
        lambda x: x[:, :1].expand(2, 3, 6, 8),
    ]
    check_layers(strop, layers, (1, 4, 6, 8), tmp_path)


@pytest.mark.parametrize("layer", [nn.LSTM, nn.GRU])
def test_recurrent_layers(strop, tmp_path, layer):
    torch.manual_seed(0)
    network = layer(5, 8, batch_first=True, bidirectional=True)
    samples = torch.randn(8, 1, 4, 5)
    model, calibration = exported(network, samples.numpy(), tmp_path)
    with torch.no_grad():
        outputs = torch.utils._pytree.tree_leaves(network(samples[0]))
    inputs = [samples[0].numpy()]
    check_float(strop, model, inputs, [output.contiguous().numpy() for output in outputs], tmp_path)
    check_int8(strop, model, calibration, inputs, tmp_path)


def test_what_has_no_exact_form_is_named(strop, tmp_path):
    torch.manual_seed(0)
    network = nn.Sequential()
    network.add_module("norm", nn.LayerNorm(16))
    samples = torch.randn(8, 3, 16).numpy()
    model, calibration = exported(network, samples, tmp_path)
    flags = ["--calibrate", calibration]
    path = tmp_path / "int8.tflite"
    (note,) = strop.json("convert", model, *flags, "--io", "float", "-o", path)["notes"]
    assert "no int8 form of LayerNorm 'norm'" in note
    assert_agree(Micro(path)([samples[0]]), strop.infer(model, [samples[0]], *flags), 0.02)
