"""The two 1-D networks of the host benchmark, with seeded weights."""

import torch
from torch import nn


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*layers)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.branch(x)


class CausalConv(nn.Module):
    def __init__(self, conv: nn.Conv1d, padding_mode: str) -> None:
        super().__init__()
        self.conv = conv
        self.padding_mode = padding_mode
        self.history = (conv.kernel_size[0] - 1) * conv.dilation[0] + 1 - conv.stride[0]

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.conv(nn.functional.pad(x, (self.history, 0), mode=self.padding_mode))


class CausalUpsample(nn.Module):
    def __init__(self, channels: int, ratio: int) -> None:
        super().__init__()
        self.conv = nn.ConvTranspose1d(channels, channels // 2, 2 * ratio, ratio)
        self.ratio = ratio

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.conv(x)[..., : -self.ratio]


def tcn() -> tuple[nn.Module, torch.Tensor]:
    """Eight residual blocks of 64 channels, with dilations from 1 to 128, over 2,048 steps."""

    def conv(dilation: int) -> nn.Module:
        return CausalConv(nn.Conv1d(64, 64, 3, dilation=dilation), "constant")

    layers: list[nn.Module] = [nn.Conv1d(16, 64, 1)]
    for level in range(8):
        layers += [Residual(conv(2**level), nn.ReLU(), conv(2**level), nn.ReLU()), nn.ReLU()]
    return nn.Sequential(*layers, nn.Conv1d(64, 10, 1)), torch.randn(1, 16, 2048)


def seanet() -> tuple[nn.Module, torch.Tensor]:
    """A codec's encoder and decoder, 320 samples to a frame, over one second at 24 kHz."""

    def conv(inputs: int, outputs: int, taps: int, stride: int = 1) -> nn.Module:
        return CausalConv(nn.Conv1d(inputs, outputs, taps, stride), "reflect")

    def block(width: int) -> nn.Module:
        narrow = width // 2
        return Residual(nn.ELU(), conv(width, narrow, 3), nn.ELU(), nn.Conv1d(narrow, width, 1))

    ratios = [2, 4, 5, 8]
    channels, latent = 32, 128
    layers = [conv(1, channels, 7)]
    for ratio in ratios:
        layers += [block(channels), nn.ELU(), conv(channels, 2 * channels, 2 * ratio, ratio)]
        channels *= 2
    layers += [nn.ELU(), conv(channels, latent, 7), conv(latent, channels, 7)]
    for ratio in reversed(ratios):
        layers += [nn.ELU(), CausalUpsample(channels, ratio), block(channels // 2)]
        channels //= 2
    return nn.Sequential(*layers, nn.ELU(), conv(channels, 1, 7)), torch.randn(1, 1, 24000)


NETWORKS = {"tcn": tcn, "seanet": seanet}
