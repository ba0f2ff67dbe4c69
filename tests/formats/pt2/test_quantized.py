"""Models that PyTorch has quantized keep their scales."""

import numpy as np
import pytest
import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from testing.pytorch import Function, check_against_pytorch, export
from torch import nn
from torchao.quantization.pt2e import move_exported_model_to_eval
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e, prepare_qat_pt2e


@pytest.mark.parametrize("flow", ["calibrated", pytest.param("qat", marks=pytest.mark.full)])
def test_pt2e_model_runs_in_int8_within_a_step_of_pytorch(strop, tmp_path, flow):
    torch.manual_seed(0)
    layers = [nn.Conv1d(3, 8, 3), nn.BatchNorm1d(8), nn.ReLU(), nn.Flatten(), nn.Linear(80, 16)]
    is_qat = flow == "qat"
    model = nn.Sequential(*layers).train(is_qat)
    x = torch.randn(4, 3, 12)

    config = get_symmetric_quantization_config(is_per_channel=True, is_qat=is_qat)
    prepare = prepare_qat_pt2e if is_qat else prepare_pt2e
    observed = prepare(
        torch.export.export(model, (x,)).module(), XNNPACKQuantizer().set_global(config)
    )
    observed(x)
    quantized = move_exported_model_to_eval(convert_pt2e(observed))
    path = export(quantized, [x], tmp_path / "model.pt2")

    step = list(quantized.graph.nodes)[-1].all_input_nodes[0].args[1]
    [output] = strop.infer(path, [x])
    assert np.abs(output - quantized(x).numpy()).max() <= 1.01 * step

    graph = strop("inspect", path, "--graph").stdout
    products = [line for line in graph.splitlines() if "Conv(" in line or "Connected(" in line]
    assert len(products) == 2
    assert all("-> int8" in line for line in products)
    assert f"scale {np.float32(step):.6g}" in products[-1]


def fake_quantization(_, x):
    scales, zero_points = torch.tensor([0.1, 0.02]), torch.tensor([3, -5], dtype=torch.int32)
    return {
        "uint8": torch.fake_quantize_per_tensor_affine(x, 0.013, 100, 0, 255),
        "4 bits": torch.fake_quantize_per_tensor_affine(x, 0.1, 1, -8, 7),
        "channels": torch.fake_quantize_per_channel_affine(x, scales, zero_points, 0, -128, 127),
    }


def test_fake_quantization_matches_pytorch(strop, tmp_path):
    torch.manual_seed(0)
    check_against_pytorch(strop, tmp_path, Function(fake_quantization), [torch.randn(2, 50)])
