"""Random audio and sensor models, exported by PyTorch, against PyTorch."""

import random

import numpy as np
import pytest
import torch
from testing.command import seeds
from testing.printed_graph import between_windows, nodes_after_passes
from torch import nn

ACTIVATIONS = [nn.ReLU, nn.ReLU6, nn.Tanh, nn.Sigmoid, nn.SiLU, nn.GELU, nn.Hardswish, nn.LeakyReLU]


class Function(nn.Module):
    """`function(x, *parts)`, where the parts are modules or parameters."""

    def __init__(self, function, *parts):
        super().__init__()
        self.function = function
        self.parts = nn.ParameterList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def grouped_sizes(rng, channels):
    groups = rng.choice([g for g in range(1, channels + 1) if channels % g == 0])
    return {"in_channels": channels, "out_channels": groups * rng.randint(1, 3), "groups": groups}


def sometimes_weight_norm(rng, layer):
    return nn.utils.parametrizations.weight_norm(layer) if rng.random() < 0.2 else layer


def convolution(rng, x):
    stride = rng.randint(1, 3)
    layer = nn.Conv1d(
        **grouped_sizes(rng, x.shape[-2]),
        kernel_size=rng.randint(1, 5),
        stride=stride,
        dilation=rng.randint(1, 3),
        padding=rng.choice([0, 1, 2, "valid"] + ["same"] * 2 * (stride == 1)),
        padding_mode=rng.choice(["zeros"] * 4 + ["reflect", "replicate", "circular"]),
        bias=rng.random() < 0.7,
    )
    return sometimes_weight_norm(rng, layer)


def transposed_convolution(rng, x):
    stride, dilation = rng.randint(1, 3), rng.randint(1, 2)
    layer = nn.ConvTranspose1d(
        **grouped_sizes(rng, x.shape[-2]),
        kernel_size=rng.randint(1, 5),
        stride=stride,
        dilation=dilation,
        padding=rng.randint(0, 2),
        output_padding=rng.randrange(max(stride, dilation)),
        bias=rng.random() < 0.7,
    )
    return sometimes_weight_norm(rng, layer)


def batch_norm(_rng, x):
    norm = nn.BatchNorm1d(x.shape[1])
    norm.weight.data.uniform_(0.5, 1.5)
    norm.bias.data.normal_()
    norm.running_mean.normal_(0, 0.3)
    norm.running_var.uniform_(0.5, 1.5)
    return norm


def activation(rng, _x):
    return rng.choice(ACTIVATIONS)()


def pool(rng, _x):
    kind = rng.choice([nn.MaxPool1d, nn.AvgPool1d])
    return kind(
        rng.randint(2, 3), rng.randint(1, 2), rng.randint(0, 1), ceil_mode=rng.random() < 0.3
    )


def causal_residual(rng, x):
    reach = rng.randint(1, 4)
    layer = nn.Conv1d(x.shape[-2], x.shape[-2], 2, dilation=reach, padding=reach)
    return Function(lambda x, layer: x + layer(x)[..., :-reach].relu(), layer)


def gated(_rng, x):
    return nn.Sequential(nn.Conv1d(x.shape[-2], 6, 3, padding=1), nn.GLU(dim=-2))


def squeeze_excite(_rng, x):
    layer = nn.Conv1d(x.shape[-2], x.shape[-2], 1)
    return Function(lambda x, layer: x * layer(x.mean(-1, keepdim=True)).sigmoid(), layer)


def skip_connection(_rng, x):
    return Function(lambda x, layer: torch.cat([x, layer(x)], -2), nn.Conv1d(x.shape[-2], 2, 1))


def channel_mixer(_rng, x):
    layers = nn.Sequential(nn.Linear(x.shape[-2], 6), nn.LayerNorm(6, eps=0.1))
    return Function(lambda x, layers: layers(x.transpose(-1, -2)).transpose(-1, -2), layers)


def classifier(_rng, x):
    return nn.Sequential(nn.Flatten(-2), nn.Linear(x.shape[-2] * x.shape[-1], 5))


def gram_matrix(_rng, _x):
    return Function(lambda x: x @ x.transpose(-1, -2))


WINDOWED = [convolution, convolution, transposed_convolution]
BLOCKS = [
    *WINDOWED,
    *[batch_norm, activation] * 2,
    pool,
    causal_residual,
    gated,
    squeeze_excite,
    skip_connection,
    channel_mixer,
]


class RandomModel(nn.Module):
    def __init__(self, rng):
        super().__init__()
        batch = rng.choice([(), (1,), (1,), (2,)])
        x = torch.randn(*batch, rng.choice([1, 2, 3, 4, 6]), rng.randint(8, 24))
        self.example = (x,)
        if rng.random() < 0.15:
            self.example += (torch.randn(rng.randint(1, 4), x.shape[-2], rng.randint(1, 3)),)
            x = torch.conv1d(*self.example)

        self.layers = nn.Sequential()
        x = self.grow(rng, WINDOWED, x)
        for _ in range(rng.randint(1, 6)):
            x = self.grow(rng, BLOCKS, x)
        if rng.random() < 0.3:
            self.grow(rng, [classifier, gram_matrix], x)

    def grow(self, rng, makers, x):
        """Appends a random layer that PyTorch accepts for `x`, and returns its result."""
        while True:
            layer = rng.choice(makers)(rng, x).eval()
            try:
                result = layer(x)
            except RuntimeError:
                continue
            if result.numel() > 0:
                self.layers.append(layer)
                return result

    def forward(self, x, weights=None):
        return self.layers(x if weights is None else torch.conv1d(x, weights))


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("seed", seeds(12, 320))
def test_matches_pytorch_with_nothing_left_between_layers(strop, tmp_path, seed):
    torch.manual_seed(seed)
    rng = random.Random(seed)
    with torch.no_grad():
        model = RandomModel(rng).eval()
        expected = model(*model.example).numpy()
    program = torch.export.export(model, model.example)
    if seed % 4 == 0:
        program = program.run_decompositions()
    path = tmp_path / "model.pt2"
    torch.export.save(program, path)

    (actual,) = strop.infer(path, [tensor.numpy() for tensor in model.example])

    assert actual.shape == expected.shape, model
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * np.abs(expected).max())
    assert between_windows(nodes_after_passes(strop, path), {"Transpose", "Reshape"}) == [], model
