"""Whole .pt2 files: those that must be read, and those that must be refused."""

import json
import pickle
import zipfile

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from testing.pytorch import Function, assert_matches, check_against_pytorch, export
from torch import nn


def test_shared_cases_match_pytorch(strop, shared):
    models = sorted((shared / "cases").glob("*/model.pt2"))
    assert models
    for model in models:
        inputs = [flag for x in sorted(model.parent.glob("input_*")) for flag in ("--input", x)]
        strop("run", model, *inputs, "--expect", model.parent / "output_0.npy")


class Stored(nn.Module):
    def __init__(self):
        super().__init__()
        storage = torch.randn(6, 8)
        self.whole = nn.Parameter(storage)
        self.register_buffer("transposed", torch.randn(4, 3).t())
        self.register_buffer("part", storage[2:5, 1::2])
        self.register_buffer("half_precision", torch.randn(4).half(), persistent=False)
        self.register_buffer("brain_float", torch.randn(4).bfloat16())
        self.plain = torch.randn(3, 1, dtype=torch.float64)

    def forward(self, x):
        narrow = self.half_precision.float() + self.brain_float.float()
        return x * self.transposed + self.part + self.whole[0, :4] + narrow + self.plain.float()


def test_stored_tensors_of_any_layout_and_precision(strop, tmp_path):
    check_against_pytorch(strop, tmp_path, Stored(), [torch.randn(3, 4)])


class Dynamic(nn.Module):
    def forward(self, audio, gain):
        batch, _, length = audio.shape
        kept = audio[..., : length // 2].reshape(batch, -1)
        return kept * gain / length


@pytest.fixture(scope="module")
def dynamic(tmp_path_factory):
    batch = torch.export.Dim("batch", max=8)
    shapes = {"audio": {0: batch, 2: torch.export.Dim.AUTO}, "gain": {0: batch}}
    path = tmp_path_factory.mktemp("dynamic") / "model.pt2"
    return export(Dynamic(), [torch.ones(2, 3, 10), torch.ones(2, 1)], path, dynamic_shapes=shapes)


def test_shape_and_const_pin_a_dynamic_model(strop, dynamic, tmp_path):
    audio, gain = torch.randn(5, 3, 15), torch.randn(5, 1)
    np.save(tmp_path / "gain.npy", gain)
    flags = ["--shape", "audio=5,3,15", "--const", f"gain={tmp_path / 'gain.npy'}"]
    assert_matches(strop.infer(dynamic, [audio], *flags), Dynamic()(audio, gain))


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        ([], "--shape audio=N,3,N"),
        (["audio=2,4,10", "gain=2,1"], "the model takes [any,3,any]"),
        (["audio=9,3,10", "gain=9,1"], "exported for at most 8"),
        (["audio=2,3,10", "gain=3,1"], "ties it to an axis of 2"),
    ],
)
def test_wrong_pins_are_refused(strop, dynamic, pins, message):
    assert message in strop.error("inspect", dynamic, *(f"--shape={pin}" for pin in pins))


def test_everything_unsupported_is_listed_at_once(strop, tmp_path):
    def forward(layers, x):
        pooled, indices = F.max_pool2d(x, 2, return_indices=True)
        peaks = x.cummax(1).values
        return layers.norm(x), peaks, pooled + indices, F.avg_pool2d(x, 2, divisor_override=3)

    model = Function(forward, norm=nn.BatchNorm2d(2))
    path = export(model, [torch.randn(2, 2, 4, 4)], tmp_path / "model.pt2")
    message = strop.error("run", path)
    for part in ["aten.cummax", "model.eval()", "result 2", "divisor_override"]:
        assert part in message


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.filterwarnings("ignore")
def test_pickles_are_never_opened(strop, tmp_path):
    trap = Trap(tmp_path / "sprung")
    torch.save(trap, tmp_path / "zipped.pt")
    (tmp_path / "bare.pth").write_bytes(pickle.dumps(trap))
    torch.jit.trace(nn.ReLU(), torch.ones(1)).save(tmp_path / "script.pt")
    with zipfile.ZipFile(tmp_path / "old.pt2", "w") as archive:
        archive.writestr("old/data/weights/model.pt", pickle.dumps(trap))

    for name in ["zipped.pt", "bare.pth", "script.pt", "old.pt2"]:
        message = strop.error("inspect", tmp_path / name)
        assert name in message
        assert "torch.export.save(" in message
    assert not trap.path.exists()


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    path = tmp_path_factory.mktemp("linear") / "model.pt2"
    return export(nn.Linear(4, 3), [torch.ones(1, 4)], path)


def repacked(source, target, suffix="", edit=lambda data: data):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name.endswith(suffix) else old.read(name))
    return target


def test_compressed_archive_gives_the_same(strop, linear, tmp_path):
    x = [torch.randn(1, 4)]
    compressed = repacked(linear, tmp_path / "model.pt2")
    np.testing.assert_array_equal(strop.infer(compressed, x), strop.infer(linear, x))


def newer_schema(data):
    return json.dumps(json.loads(data) | {"schema_version": {"major": 9, "minor": 0}})


@pytest.mark.parametrize(
    ("suffix", "edit", "message"),
    [
        ("weight_0", lambda data: data[:-4], "reach outside"),
        ("model.json", lambda data: data[:-9], "malformed"),
        ("model.json", lambda data: data.replace(b'"nodes"', b'"knots"'), "'nodes' is missing"),
        ("model.json", lambda _: b"[" * 100_000 + b"]" * 100_000, "nests more than"),
        ("model.json", lambda _: bytes(70 << 20), "times its size"),
        ("model.json", newer_schema, "version 9"),
        ("weights_config.json", lambda data: data.replace(b"false", b"true"), "never unpickled"),
    ],
)
def test_bad_entries_are_refused(strop, linear, tmp_path, suffix, edit, message):
    assert message in strop.error("run", repacked(linear, tmp_path / "bad.pt2", suffix, edit))


def test_damaged_bytes_are_refused(strop, linear, tmp_path):
    whole = linear.read_bytes()
    with zipfile.ZipFile(linear) as archive:
        weights = archive.read("model/data/weights/weight_0")
    for damaged in [whole[: len(whole) // 2], whole.replace(weights, weights[::-1])]:
        (tmp_path / "bad.pt2").write_bytes(damaged)
        assert "damaged or cut short" in strop.error("run", tmp_path / "bad.pt2")
