"""Real networks: the right numbers, and nothing left that the passes should have removed."""

import math
import re
from collections import Counter

import pytest
from testing.networks import exported
from testing.printed_graph import between_windows, nodes_after_passes

CONVOLUTIONAL = [
    "convnext_tiny",
    "efficientnet_b0",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "resnet18",
]


def decomposed(folder):
    path = folder / "decomposed.pt2"
    if not path.exists():
        import torch

        partial = folder / "partial.pt2"
        torch.export.save(torch.export.load(folder / "model.pt2").run_decompositions(), partial)
        partial.rename(path)
    return path


@pytest.mark.full
@pytest.mark.parametrize("name", [*CONVOLUTIONAL, "vit_b_16"])
def test_torchvision_network_matches_pytorch_however_it_was_exported(strop, name):
    folder = exported(name)
    operators = []
    for model in [folder / "model.pt2", decomposed(folder)]:
        strop("run", model, "--input", folder / "input_0.npy", "--expect", folder / "output_0.npy")

        nodes = nodes_after_passes(strop, model)
        assert between_windows(nodes, {"Transpose", "Reshape"}) == []
        operators.append(Counter(node.operator for node in nodes))
        if name in CONVOLUTIONAL:
            assert operators[-1]["Transpose"] == 1, "only the input needs one"

    for operator in [
        "Conv",
        "FullyConnected",
        "Add",
        "Div",
        "Clamp",
        "Select",
        "HardSwish",
        "Silu",
    ]:
        assert operators[0][operator] == operators[1][operator], operator


def test_dead_channels_leave_visual_wake_words_a_sixth_of_its_weights(strop, shared):
    nodes = nodes_after_passes(strop, shared / "models/mlperf-tiny/vww.tflite")
    weights = macs = 0
    for node in nodes:
        if node.operator in ("Conv", "FullyConnected"):
            shapes = re.findall(r"int8\[([\d,]+)\]", node.line)
            filters, result = ([int(size) for size in shape.split(",")] for shape in shapes)
            weights += math.prod(filters)
            macs += math.prod(filters) * math.prod(result[:-1])

    assert 0 < weights < 36_500, "the file has 208,112"
    assert macs < 3_950_000, "the file has 7,489,664"
