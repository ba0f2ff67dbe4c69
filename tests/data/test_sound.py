"""WAV files, against what Python's wave module and SciPy wrote."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from testing.command import seeds
from testing.pytorch import export
from testing.recordings import write_wav

PCM = np.random.default_rng(0).integers(-(2**15), 2**15, (2000, 2))
MONO = PCM[:, 0]
UNIT = ("--range", "-1,1")


@pytest.mark.parametrize("bits", [8, 16, 24, 32])
def test_integers_are_scaled_as_the_user_says(strop, echo, fed, bits):
    loudest = 2 ** (bits - 1)
    samples = np.array([-loudest, loudest - 1, 0, 1, -1, 77])
    write_wav("a.wav", samples, bits=bits)
    assert "--range -1,1" in strop.error("run", echo([1, 6]), "--input", "a.wav")
    assert_array_equal(fed(echo([1, 6]), "a.wav", *UNIT)[0], (samples / loudest).astype("f"))
    assert_array_equal(fed(echo([1, 6]), "a.wav", "--range", "raw")[0], samples.astype("f"))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats(echo, fed, dtype):
    scipy.io.wavfile.write("a.wav", 8000, np.array([-1, 1, 0.25], dtype))
    assert fed(echo([3]), "a.wav").tolist() == [-1, 1, 0.25]
    assert fed(echo([3], np.int16), "a.wav").tolist() == [-32768, 32767, 8192]


def test_a_front_end_gets_overlapping_windows_of_the_files_integers(strop, echo, fed):
    model = echo([1, 480], np.int16)
    write_wav("a.wav", MONO)
    windows = sliding_window_view(MONO, 480)[::320, None]
    assert_array_equal(fed(model, "a.wav", "--hop", 320), windows.astype("i2"), strict=True)
    text = strop("run", model, "--input", "a.wav", "--hop", 320).stdout
    assert (
        "5 calls" in text and "16000 Hz" in text and "fill no call: 240" in " ".join(text.split())
    )


@pytest.mark.parametrize("seed", seeds(6, 100))
def test_windows(echo, fed, seed):
    random = np.random.default_rng(seed)
    size, hop, length = (int(n) for n in random.integers(3, [12, 16, 60]))
    is_planar, pads = seed % 2 == 1, seed % 3 == 0
    write_wav("a.wav", PCM[:length])
    starts = [0] + [
        start
        for start in range(hop, length, hop)
        if start + size <= length or (pads and start - hop + size < length)
    ]
    padded = np.pad(PCM[:length], [(0, size), (0, 0)]) / 2**15
    windows = np.array([padded[start : start + size] for start in starts])
    windows = windows.transpose(0, 2, 1) if is_planar else windows
    flags = [*UNIT, "--hop", hop, "--remainder", "pad" if pads else "drop"]
    given = fed(echo([1, *windows.shape[1:]]), "a.wav", *flags)
    assert_array_equal(given.reshape(windows.shape), windows)


def test_channels_are_never_chosen_for_the_user(strop, echo, fed):
    write_wav("a.wav", PCM[:4])
    assert "--channels mix" in strop.error("run", echo([1, 4]), "--input", "a.wav")
    assert_array_equal(
        fed(echo([1, 4]), "a.wav", *UNIT, "--channels", "mix")[0], PCM[:4].mean(1) / 2**15
    )
    assert_array_equal(fed(echo([1, 4]), "a.wav", *UNIT, "--channels", 2)[0], PCM[:4, 1] / 2**15)
    assert "--layout" in strop.error("run", echo([1, 2, 2]), "--input", "a.wav")


def test_a_model_that_takes_features_is_not_given_sound(strop, echo):
    write_wav("a.wav", MONO)
    assert "front end" in strop.error("run", echo([1, 49, 10, 1]), "--input", "a.wav")
    assert "--range" in strop.error("run", echo([1, 1960], np.int8, 0.1, -128), "--input", "a.wav")


def test_a_quantized_input_gets_real_values(echo, fed):
    write_wav("a.wav", [-32768, 256, 16384])
    assert fed(echo([3], np.int8, 1 / 128), "a.wav").tolist() == [-128, 1, 64]


def test_rates_must_agree(strop, classifier):
    model, _ = classifier([1, 8])
    write_wav("all/a.wav", MONO), write_wav("all/b.wav", MONO, 8000)
    for flags in (
        ["--input", "all"],
        ["--input", "all/b.wav", "--sample-rate", 16000],
        ["--input", "all/b.wav", "--calibrate", "all/a.wav"],
    ):
        message = strop.error("eval", model, *UNIT, *flags)
        assert "all/b.wav: its rate is 8000 Hz" in message and "does not resample" in message
    report = strop.json("bench", model, *UNIT, "--input", "all/a.wav", "--sample-rate", 16000)
    assert report["verified"] and report["data"][0]["sample_rate"] == 16000


def test_a_stream_takes_the_whole_recording(fed, tmp_path):
    torch.manual_seed(0)
    layer = torch.nn.Conv1d(1, 2, 3).eval()
    model = export(layer, (torch.zeros(1, 1, 32),), tmp_path / "conv.pt2")
    write_wav("a.wav", MONO[:101])
    expected = layer(torch.tensor(MONO[None, None, :100] / 2**15).float()).detach()
    assert_allclose(fed(model, "a.wav", *UNIT, "--stream", 4), expected, atol=1e-6)


def test_expected_sound(strop, echo):
    write_wav("a.wav", MONO), write_wav("b.wav", MONO // 2)
    strop("run", echo([1, 100]), "--input", "a.wav", *UNIT, "--expect", "a.wav")
    strop("run", echo([1, 100]), "--input", "a.wav", *UNIT, "--expect", "b.wav", status=1)


@pytest.mark.parametrize(
    ("length", "cause"), [(2000, "cut short"), (30, "damaged"), (3, "not a WAV")]
)
def test_a_truncated_file(strop, echo, length, cause):
    path = Path(write_wav("a.wav", MONO))
    path.write_bytes(path.read_bytes()[:length])
    message = strop.error("run", echo([1, 4]), "--input", path)
    assert "a.wav: " in message and cause in message
