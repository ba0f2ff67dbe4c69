"""What cannot stream is named, with the reason and the way out."""

import numpy as np
import pytest
import torch
from streaming import streams
from testing.examples import TORCH_MODEL
from testing.pytorch import Function, export
from torch import nn


class Acausal(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.InstanceNorm1d(4)
        self.excite = nn.AdaptiveAvgPool1d(1)
        self.both_ways = nn.GRU(4, 2, batch_first=True, bidirectional=True)
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True)
        self.last = nn.Linear(4, 2)

    def forward(self, x):
        x = self.norm(x)
        x = self.both_ways((x * self.excite(x).sigmoid()).transpose(1, 2))[0]
        return self.last(self.attention(x, x, x)[0])


@pytest.mark.parametrize("is_window", [False, True])
def test_all_obstacles_are_named_at_once(strop, tmp_path, is_window):
    model = Function(lambda m, x: m.net(x).mean(1) if is_window else m.net(x), net=Acausal())
    path = streams.exported(model, (1, 4, 12), tmp_path)
    message = strop.error("bench", path, "--stream", 2)
    assert f"{path}: 4 layers cannot stream along axis 2" in message
    assert "at 'net.norm': it normalizes over all of time" in message
    assert "at 'net.excite': it sums up all of time" in message
    assert "at 'net.both_ways': it runs backwards" in message
    assert "at 'net.attention': it relates each step to every other" in message
    assert "or leave out --stream" in message


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda _, x: x + torch.arange(12.0), "as a positional encoding does"),
        (lambda _, x: x * (torch.arange(12) // 4), "as a positional encoding does"),
        (lambda _, x: x.cumsum(-1), "it is a cumulative sum"),
        (lambda _, x: x.flip(-1), "it reverses time"),
        (lambda _, x: nn.functional.pad(x, (2, 0), "circular"), "cannot stream along axis 2"),
        (lambda _, x: (x.tanh(), x.mean(-1)), "is a sequence, but 'mean' is one result"),
    ],
)
def test_other_obstacles(strop, tmp_path, function, expected):
    path = streams.exported(Function(function), (1, 1, 12), tmp_path)
    assert expected in strop.error("run", path, "--stream", 2)


def test_a_cumulative_sum_is_found_among_changes_of_layout(strop, tmp_path):
    model = Function(lambda m, x: m.cell(x.cumsum(1))[0], cell=nn.GRU(3, 4, batch_first=True))
    path = streams.exported(model, (1, 16, 3), tmp_path)
    assert "it is a cumulative sum" in strop.error("run", path, "--stream", 2)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--stream", 6], "need a multiple of 4. Use --stream 4 or --stream 8"),
        (["--stream", 3], "need a multiple of 4. Use --stream 4\n"),
        (["--stream", 0], "a call takes at least one step"),
        (["--stream", 4, "--time-axis", 3], "--time-axis 3: the input 'input' is [1,3,128]"),
        (["--stream", 4, "--time-axis", 0], "name an axis that is longer than 1"),
        (["--stream", 2**30], "--stream 1073741824: "),
    ],
)
def test_options_that_do_not_suit(strop, options, expected):
    message = strop.error("run", TORCH_MODEL, *options)
    assert f"{TORCH_MODEL}: " in message and expected in message


def test_a_time_axis_needs_a_stream(strop):
    assert "Add --stream" in strop.error("run", TORCH_MODEL, "--time-axis", 2)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((1, 3, 130), "no multiple of --stream 4. Cut it to 128, or pad it to 132"),
        ((1, 3, 64), "but the first full window takes 128"),
        ((1, 2, 132), "with time on axis 2. Save it as [1,3,132]"),
        ((132,), "with time on axis 2"),
    ],
)
def test_signals_that_do_not_suit(strop, tmp_path, shape, expected):
    np.save(tmp_path / "x.npy", streams.noise(shape))
    message = strop.error("run", TORCH_MODEL, "--stream", 4, "--input", tmp_path / "x.npy")
    assert "x.npy: " in message and expected in message


def test_a_model_that_streams_by_hand(strop, tmp_path):
    model = Function(lambda _, x, last: (x - last, x.clone()))
    path = export(model, [torch.zeros(1, 4), torch.zeros(1, 4)], tmp_path / "model.pt2")
    report = strop.json("inspect", path)
    pair = f"{report['inputs'][1]['name']}={report['outputs'][1]['name']}"
    assert "it streams already" in strop.error("run", path, "--state", pair, "--stream", 1)


def test_a_loop_over_time_is_not_taken_for_a_window(strop, tmp_path):
    def loop(m, x):
        states = [torch.zeros(1, 16)]
        for step in x.unbind(1):
            states.append(m.cell(step, states[-1]))
        return torch.stack(states[1:], 1)

    model = Function(loop, cell=nn.GRUCell(3, 16))
    path = streams.exported(model, (1, 12, 3), tmp_path)
    assert "it stacks the steps of a loop over time" in strop.error("run", path, "--stream", 2)
