"""In-place operators, writes through views, and buffers that change from call to call."""

import pytest
import torch
from testing.pytorch import Function, assert_matches, check_against_pytorch, export
from torch import nn

both_forms = pytest.mark.parametrize("decomposed", [False, True], ids=["plain", "decomposed"])


def writes(_, x):
    results = {}

    y = x + 1
    earlier_view = y.transpose(0, 2)[1:]
    earlier_copy = y.clone()
    y[:, :2].mul_(3)
    y[:, 3:, 1] = x[:, :1, 0]
    results |= {"base": y, "earlier view": earlier_view, "earlier copy": earlier_copy}

    y = x * 2
    y.permute(2, 0, 1)[::2, 1].relu_()
    y.view(-1)[5:17].zero_()
    y.chunk(2, 1)[1].add_(y[:, :2])
    results["chains"] = y

    y = x * 3
    outer = y[1].relu_()
    outer[::2].sub_(1).mul_(2)
    results["views of a written view"] = y

    y = x - 1
    y.transpose(0, 1).reshape(-1).fill_(9)
    y.transpose(0, 1).contiguous().neg_()
    y.to(torch.float32, copy=True).neg_()
    results["copies"] = y

    y = x.transpose(0, 1) / 2  # Laid out like its operand, so not row-major.
    y.flatten(0, 1).add_(5)
    y.transpose(0, 1).flatten(0, 1).mul_(2)
    y.float().detach().sub_(1)
    results["strides decide"] = y

    y = x.exp()
    with torch.no_grad():
        y[0].clamp_(max=1)
    with torch.autocast("cpu", enabled=False):
        y[1].add_(1)
    results["with blocks"] = y

    x[1].add_(1)
    results["input"] = x * 1
    return results


@both_forms
def test_writes_reach_exactly_the_tensors_that_share_memory(strop, tmp_path, decomposed):
    check_against_pytorch(strop, tmp_path, Function(writes), [torch.randn(2, 4, 6)], decomposed)


class Streaming(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(2, 3, 4)
        self.register_buffer("history", torch.randn(1, 2, 3))
        self.register_buffer("calls", torch.zeros(2), persistent=False)

    def forward(self, x):
        window = torch.cat([self.history, x], -1)
        self.history.copy_(window[..., -3:])
        self.calls[1:].add_(1)
        return self.conv(window) * self.calls.sum()


@both_forms
def test_buffers_that_change_are_state(strop, tmp_path, decomposed):
    model = Streaming().eval()
    frames = torch.randn(5, 1, 2, 2)
    path = export(model, [frames[0]], tmp_path / "model.pt2", decomposed)
    outputs = strop.infer(path, [frames], "--frames")
    assert_matches(outputs, torch.stack([model(frame) for frame in frames]))


def test_strided_writes_into_a_large_image_take_no_index_for_each_element(strop, tmp_path):
    def interleave(_, x):
        image = torch.zeros(1, 16, 2 * x.shape[2], 2 * x.shape[3])
        for row in range(2):
            for column in range(2):
                image[0, :, row::2, column::2] = x[0] * (2 * row + column + 1)
        image[:, 1::3][:, 1::2, None, 1, 2::3][..., 1::2] = 7
        return image

    check_against_pytorch(strop, tmp_path, Function(interleave), [torch.randn(1, 16, 5, 9)])
    large = export(Function(interleave), [torch.zeros(1, 16, 360, 640)], tmp_path / "large.pt2")
    assert strop.json("inspect", large)["weight_bytes"] < 1 << 20
