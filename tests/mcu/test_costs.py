"""Floors under what the generated code gains. Instructions are counted, so they repeat exactly."""

from statistics import geometric_mean

import numpy as np
import pytest
import tomllib
from testing.places import ROOT

# Times less than TFLite Micro with CMSIS-NN takes: the geometric means of RAM and of flash.
# test_cycles.py holds the cycles.
GAINS = [
    ("cortex-m4", "balanced", (2.5, 1.6)),
    ("cortex-m7", "balanced", (2.5, 1.6)),
    ("cortex-m33", "balanced", (2.5, 1.6)),
    ("cortex-m55", "balanced", (4, 1.6)),
    ("cortex-m0plus", "balanced", (2.5, 1.6)),
    ("cortex-m4", "ram", (3.5, 1)),
    ("cortex-m55", "ram", (3.5, 1)),
    ("cortex-m4", "flash", (1, 2)),
    ("cortex-m55", "flash", (1, 2)),
]


@pytest.mark.full
@pytest.mark.parametrize(("target", "goal", "means"), GAINS)
def test_mlperf_tiny_against_tflite_micro(strop, shared, target, goal, means):
    gains = []
    for name, peer in tomllib.loads((ROOT / "bench/tflite_micro.toml").read_text()).items():
        model = shared / f"models/mlperf-tiny/{name}.tflite"
        result = strop.json("bench", model, "--target", target, "--optimize", goal)
        assert result["verified"]
        assert result["instructions"] < peer[target]["instructions"], name
        gains.append(
            [peer[target][figure] / result[figure] for figure in ["ram_bytes", "flash_bytes"]]
        )
        assert min(gains[-1]) > 1, name
    for column, floor in zip(zip(*gains, strict=True), means, strict=True):
        assert geometric_mean(column) >= floor


def dilated_network(nn):
    layers = [nn.Conv1d(6, 32, 3, padding=1)]
    for dilation in (1, 2, 4, 8):
        layers += [nn.ReLU(), nn.Conv1d(32, 32, 3, padding=dilation, dilation=dilation)]
    return layers, (1, 6, 128)


def decoder(nn):
    layers = []
    for inputs, outputs in [(64, 32), (32, 16), (16, 8), (8, 1)]:
        layers += [nn.ConvTranspose1d(inputs, outputs, 4, stride=2, padding=1), nn.ReLU()]
    return layers[:-1], (1, 64, 32)


def instructions_per_mac(strop, model, calibration):
    result = strop.json("bench", model, "--calibrate", calibration, "--target", "cortex-m4")
    assert result["verified"]
    return result["instructions"] / result["macs"]


@pytest.mark.full
@pytest.mark.parametrize("network", [dilated_network, decoder])
def test_sequence_models_run_on_the_tuned_kernels(strop, tmp_path, network):
    torch = pytest.importorskip("torch")
    pytorch = pytest.importorskip("testing.pytorch")
    torch.manual_seed(0)
    layers, shape = network(torch.nn)
    model = torch.nn.Sequential(*layers).eval()
    path = pytorch.export(model, [torch.randn(shape)], tmp_path / "model.pt2")
    np.save(tmp_path / "samples.npy", torch.randn(8, *shape).numpy())
    assert instructions_per_mac(strop, path, tmp_path / "samples.npy") <= 1.2


@pytest.mark.full
def test_cifarnet_runs_on_the_tuned_kernels(strop, shared):
    folder = shared / "models/cifarnet"
    assert instructions_per_mac(strop, folder / "model.pt2", folder / "calibration.npy") <= 1.2


def test_rv32imc_takes_at_most_three_instructions_per_mac(strop, shared):
    models = sorted((shared / "models/mlperf-tiny").glob("*.tflite"))
    results = strop.json("bench", *models, "--target", "rv32imc")["results"]
    assert len(results) == 5
    assert geometric_mean(result["instructions"] / result["macs"] for result in results) <= 3.0
